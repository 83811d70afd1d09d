#include "producers/fields/cutout.h"

#include <string.h>

#include "base/error.h"

#define MARGIN 0.1 /* on each side, of the cutout's shorter one */

/* A larger field is shrunk, and a smaller one is enlarged. */
#define MOST_PIXELS 60000.0
#define LEAST_SIDE 32.0
#define LONGEST_SIDE 4096.0

/* Of the cutout's height: a smaller mark is dirt, and a larger one is a form's ruled box. */
#define LEAST_MARK 0.2F
#define MOST_MARK 0.7F

kn_status kn_cut_field(const kn_grey *picture, const kn_field *field, const kn_homography *pose,
                       kn_plane *cutout, kn_plane *spare, kn_homography *map, kn_error *error) {
    kn_point at[4];
    for (int i = 0; i < 4; i++)
        at[i] = kn_project(pose, field->corners[i]);
    double width = (kn_distance(at[0], at[1]) + kn_distance(at[3], at[2])) / 2;
    double height = (kn_distance(at[0], at[3]) + kn_distance(at[1], at[2])) / 2;
    double scale =
        fmax(fmin(sqrt(MOST_PIXELS / (width * height)), 1), LEAST_SIDE / fmin(width, height));
    scale = fmin(scale, LONGEST_SIDE / fmax(width, height));
    width = fmax(round(width * scale), 1);
    height = fmax(round(height * scale), 1);
    double margin = round(fmin(width, height) * MARGIN / (1 - 2 * MARGIN));
    KN_TRY(kn_plane_resize(cutout, (int32_t)(width + 2 * margin), (int32_t)(height + 2 * margin),
                           error));
    *map = kn_compose(kn_homography_onto(at),
                      kn_scaling(1 / width, 1 / height, -margin / width, -margin / height));
    return kn_warp(picture, map, cutout, spare, error);
}

/* Whether a thin dark line runs along the cutout, within `reach` of the row `y`. */
static bool has_line(const kn_grey *cutout, float y, float reach) {
    enum { SAMPLES = 32, LEAST_CONTRAST = 40 };
    float clear = fmaxf(reach / 2, 3);
    int32_t on_line = 0;
    for (int32_t i = 0; i < SAMPLES; i++) {
        float x = reach + ((float)cutout->width - 2 * reach) * ((float)i + 0.5F) / SAMPLES;
        bool is_on_line = false;
        for (int32_t step = -(int32_t)reach; step <= (int32_t)reach; step++) {
            float at = y + (float)step;
            int32_t ground =
                KN_MIN(kn_grey_at(cutout, x, at - clear), kn_grey_at(cutout, x, at + clear));
            is_on_line |= ground - kn_grey_at(cutout, x, at) >= LEAST_CONTRAST;
        }
        on_line += is_on_line;
    }
    return 10 * on_line >= 9 * SAMPLES;
}

void kn_confine_scan(kn_scan *scan, const kn_grey *cutout) {
    float margin = cutout ? (float)(MARGIN * KN_MIN(cutout->width, cutout->height)) : 0;
    scan->margin = margin;
    scan->is_ruled = cutout && (has_line(cutout, margin, margin) ||
                                has_line(cutout, (float)cutout->height - margin, margin));
}

/* --- Reading --- */

typedef struct reading {
    kn_search *search;
    const kn_grey *cutout;
    kn_digit_list *list;
    kn_search_result result;
} reading;

static bool is_inside(const reading *self, const kn_box *box) {
    kn_glyph_box glyph = kn_glyph_box_of(box, false);
    return kn_is_within_margin(&glyph, self->cutout, self->search->scan.margin);
}

static kn_status add_digit(const reading *self, const kn_found *found, size_t place, kn_hint hint,
                           kn_error *error) {
    kn_digit_list *list = self->list;
    size_t pixels = (size_t)self->search->width * self->search->height, count = list->count + 1;
    if (count > KN_MAX_FOUND)
        return KN_FAIL(error, KN_ERR_LIMIT, "the fields have over %d marks that look like digits",
                       KN_MAX_FOUND);
    KN_TRY(kn_reserve(&list->frames, &list->frame_capacity, count, pixels, error));
    KN_TRY(kn_reserve(&list->boxes, &list->box_capacity, count, sizeof(kn_box), error));
    KN_TRY(kn_reserve(&list->hints, &list->hint_capacity, count, sizeof hint, error));
    memcpy(list->frames + list->count * pixels, found->frames + place * pixels, pixels);
    list->boxes[list->count] = found->boxes[place];
    list->hints[list->count++] = hint;
    return KN_OK;
}

static bool is_digit(const reading *self, size_t place) {
    return !(self->result.hints[place].flags & KN_HINT_MAY_BE_SYMBOL) &&
           is_inside(self, &self->result.found.boxes[place]);
}

static double weight_of_row(const reading *self, uint32_t row) {
    double weight = 0;
    for (size_t i = 0; i < self->result.found.count; i++) {
        const kn_box *box = &self->result.found.boxes[i];
        const kn_hint *hint = &self->result.hints[i];
        if (box->row == row && is_digit(self, i))
            weight += (double)box->height * box->height *
                      (hint->flags & KN_HINT_READ ? hint->confidence : 1);
    }
    return weight;
}

/* The most prominent row is the number. It is in doubt if it has a gap, or a rival. */
static kn_status add_best_row(const reading *self, bool is_in_doubt, kn_error *error) {
    const kn_found *found = &self->result.found;
    uint32_t best = 0;
    double most = 0, second = 0;
    for (uint32_t row = 0; found->count && row <= found->boxes[found->count - 1].row; row++) {
        double weight = weight_of_row(self, row);
        second = fmax(second, fmin(weight, most));
        best = weight > most ? row : best;
        most = fmax(most, weight);
    }
    size_t first = self->list->count;
    for (size_t i = 0; i < found->count; i++) {
        kn_hint hint = self->result.hints[i];
        if (found->boxes[i].row != best || !is_digit(self, i))
            continue;
        bool is_first = self->list->count == first;
        is_in_doubt |= !is_first && hint.flags & KN_HINT_STARTS_NUMBER;
        hint.flags = is_first ? hint.flags | KN_HINT_STARTS_NUMBER
                              : hint.flags & ~(KN_HINT_STARTS_NUMBER | KN_HINT_AFTER_MINUS);
        KN_TRY(add_digit(self, found, i, hint, error));
    }
    if (self->list->count > first && (is_in_doubt || 4 * second > most))
        self->list->hints[first].flags |= KN_HINT_IN_DOUBT;
    return KN_OK;
}

/* The model may know a lone mark. Two say only that the field is not quite empty. */
static kn_status add_marks(const reading *self, kn_error *error) {
    const kn_found *cuts = &self->search->scan.cuts.found;
    size_t first = self->list->count;
    for (size_t i = 0; i < cuts->count && self->list->count < first + 2; i++) {
        kn_hint hint = {.flags = KN_HINT_MAY_BE_SYMBOL | KN_HINT_STARTS_NUMBER | KN_HINT_IN_DOUBT};
        float share = (float)cuts->boxes[i].height / (float)self->cutout->height;
        if (is_inside(self, &cuts->boxes[i]) &&
            !kn_is_unlit(&self->search->scan, &cuts->boxes[i]) && share > LEAST_MARK &&
            share < MOST_MARK)
            KN_TRY(add_digit(self, cuts, i, hint, error));
    }
    return KN_OK;
}

static kn_status read_with_detector(reading *self, kn_search_settings settings, kn_error *error) {
    size_t first = self->list->count;
    self->search->scan.scene.detector = settings.detector;
    settings.keep_upright = 1;
    settings.knows_symbols = 0;
    KN_TRY(kn_search_with_detector(self->search, self->cutout, &settings, &self->result, error));
    /* What does not fit the pattern is still a better guess than a blank. */
    bool misfits = settings.pattern && !self->result.found.count;
    settings.pattern = NULL;
    if (misfits)
        KN_TRY(
            kn_search_with_detector(self->search, self->cutout, &settings, &self->result, error));
    KN_TRY(add_best_row(self, misfits, error));
    return self->list->count > first ? KN_OK : add_marks(self, error);
}

static kn_status read_with_finder(reading *self, kn_error *error) {
    KN_TRY(kn_search_with_finder(self->search, self->cutout, &self->result, error));
    return add_best_row(self, false, error);
}

kn_status kn_read_cutout(kn_search *search, const kn_grey *cutout,
                         const kn_search_settings *settings, kn_digit_list *list, kn_error *error) {
    reading self = {search, cutout, .list = list};
    kn_confine_scan(&search->scan, cutout);
    kn_status status = settings->detector ? read_with_detector(&self, *settings, error)
                                          : read_with_finder(&self, error);
    kn_confine_scan(&search->scan, NULL);
    return status;
}
