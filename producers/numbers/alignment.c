/* Finds where a picture shows a true reading. What is not clear is refused, since a wrong lesson
 * costs more than a missed one. */
#include <math.h>

#include "base/error.h"
#include "producers/numbers/search.h"
#include "producers/numbers/truth.h"

/* Log-odds: under the first, nothing there is like a digit; over the second, the reading is sure.
 */
#define NO_DIGIT (-6.0F)
#define SURE 6.0F

/* Of a chain's score, for each digit. */
#define LEAST_FIT (-2.0F)

typedef struct aligning {
    kn_search *search;
    const char *text;
    const kn_box *near;
    kn_truth truth;
} aligning;

static bool overlap(const kn_box *a, const kn_box *b) {
    return a->x < b->x + b->width && b->x < a->x + a->width && a->y < b->y + b->height &&
           b->y < a->y + a->height;
}

/* The box's row, for a few digits further on each side. */
static bool is_near(const aligning *self, const kn_glyph_box *glyph) {
    kn_glyph_box reach = *glyph;
    reach.width += 6 * fmaxf(glyph->height, glyph->width);
    reach.height /= 2;
    kn_box box = kn_view_locate(&self->search->view, &reach);
    return !self->near || overlap(&box, self->near);
}

static kn_status refuse(const aligning *self, const char *cause, kn_error *error) {
    return KN_FAIL(error, KN_ERR_FORMAT, "the reading '%.64s' cannot be aligned: %s", self->text,
                   cause);
}

/* Leaves the candidates that no earlier number of the text has taken, in the scan's probes. */
static kn_status gather_free(aligning *self, kn_error *error) {
    kn_scan *scan = &self->search->scan;
    const kn_glyphs *all = &scan->candidates.classified;
    scan->probes.count = 0;
    for (const kn_glyph *glyph = all->at; glyph < KN_END(all->at, all->count); glyph++)
        if (glyph->odds > NO_DIGIT && is_near(self, &glyph->box) &&
            !kn_clashes_with_any(&glyph->box, &self->search->aligned))
            KN_TRY(kn_glyphs_add(&scan->probes, glyph, error));
    return KN_OK;
}

/* A sure digit within the chain or close beside it, that the text leaves out. */
static bool leaves_out_a_digit(const kn_glyphs *others, const kn_glyphs *chain, bool is_alone) {
    const kn_glyph *first = chain->at, *last = first + chain->count - 1;
    for (const kn_glyph *other = others->at; other < KN_END(others->at, others->count); other++) {
        const kn_glyph *end = other->box.x < first->box.x ? first : last;
        bool is_within = other->box.x > first->box.x && other->box.x < last->box.x;
        float gap = end == first ? kn_gap_between(&other->box, &end->box)
                                 : kn_gap_between(&end->box, &other->box);
        if (other->odds > SURE && other->box.is_light == end->box.is_light &&
            fabsf(other->box.y - end->box.y) < 0.25F * end->box.height &&
            fabsf(other->box.height - end->box.height) < 0.2F * end->box.height &&
            (is_within || (is_alone && gap < 0.6F * end->box.height)) &&
            !kn_clashes_with_any(&other->box, chain))
            return true;
    }
    return false;
}

static kn_status check_chain(const aligning *self, const kn_wanted *wanted, bool is_alone,
                             kn_error *error) {
    const kn_scan *scan = &self->search->scan;
    const kn_glyphs *chain = &scan->chains.digits;
    size_t contradicted = 0;
    if (!scan->chains.count || scan->chains.at->score < LEAST_FIT * (float)(chain->count + 2))
        return refuse(self, "the picture has no row of that many digits", error);
    for (size_t i = 0; i < chain->count; i++)
        contradicted +=
            chain->at[i].odds > SURE && chain->at[i].outputs[KN_ZERO + wanted->digits[i]] < -SURE;
    if (contradicted > 1 && 2 * contradicted > chain->count)
        return refuse(self, "the picture clearly shows another number", error);
    if (leaves_out_a_digit(&scan->probes, chain, is_alone))
        return refuse(self, "the picture's number has more digits", error);
    return KN_OK;
}

static kn_status align_number(aligning *self, size_t first, size_t end, bool is_alone,
                              kn_error *error) {
    kn_search *search = self->search;
    kn_scan *scan = &search->scan;
    kn_wanted wanted = {(uint32_t)(end - first), (uint32_t)(end - first),
                        self->truth.digits + first};
    KN_TRY(gather_free(self, error));
    KN_TRY(kn_find_best_chain(&scan->probes, &wanted, &search->view.grey, &scan->chains, error));
    KN_TRY(check_chain(self, &wanted, is_alone, error));
    for (size_t i = first; i < end; i++) {
        kn_glyph digit = scan->chains.digits.at[i - first];
        digit.digit = self->truth.digits[i];
        digit.marks = self->truth.marks[i];
        KN_TRY(kn_glyphs_add(&search->aligned, &digit, error));
    }
    return KN_OK;
}

static kn_status align(aligning *self, const kn_search_settings *settings, kn_error *error) {
    kn_search *search = self->search;
    const kn_truth *truth = &self->truth;
    search->aligned.count = 0;
    KN_TRY(kn_scan_thoroughly(&search->scan, &search->view.grey, error));
    for (size_t first = 0, end = 1; first < truth->count; first = end++) {
        while (end < truth->count && !(truth->marks[end] & KN_HINT_STARTS_NUMBER))
            end++;
        /* A pattern may take part of a number, as a crop of one wheel does. */
        KN_TRY(align_number(self, first, end,
                            end - first == truth->count && !settings->pattern && end > 1, error));
    }
    return kn_make_lessons(&search->scan, &search->aligned, !settings->pattern, &search->lessons,
                           error);
}

kn_status kn_search_align(kn_search *search, const kn_grey *picture,
                          const kn_search_settings *settings, const char *text, const kn_box *near,
                          kn_alignment *alignment, kn_error *error) {
    kn_search_settings taken;
    aligning self = {search, text, .near = near};
    *alignment = (kn_alignment){0};
    KN_TRY(kn_search_check(search, picture, settings, &taken, error));
    if (!taken.detector)
        return kn_fail_without_detector("learning from a whole reading", error);
    KN_TRY(kn_truth_parse(text, taken.pattern, &self.truth, error));
    KN_TRY(kn_view_open(&search->view, picture, error));
    KN_TRY(kn_view_turn(&search->view, kn_quarter_turn(taken.turn), error));
    KN_TRY(align(&self, &taken, error));
    KN_TRY(kn_search_make_room(search, self.truth.count, error));
    for (size_t i = 0; i < self.truth.count; i++) {
        search->boxes[i] = kn_view_locate(&search->view, &search->aligned.at[i].box);
        search->frames[i] = self.truth.digits[i];
    }
    *alignment = (kn_alignment){self.truth.count, search->boxes, search->frames,
                                search->lessons.count, search->lessons.at};
    return KN_OK;
}

static bool holds_centre(const kn_box *box, const kn_box *other) {
    uint32_t x = other->x + other->width / 2, y = other->y + other->height / 2;
    return x >= box->x && x < box->x + box->width && y >= box->y && y < box->y + box->height;
}

int32_t kn_aligned_digit(const kn_alignment *alignment, const kn_box *box) {
    int32_t digit = -1, matches = 0;
    for (size_t i = 0; alignment->boxes && i < alignment->count; i++)
        if (holds_centre(box, &alignment->boxes[i]) && holds_centre(&alignment->boxes[i], box)) {
            digit = alignment->digits[i];
            matches++;
        }
    return matches == 1 ? digit : -1;
}
