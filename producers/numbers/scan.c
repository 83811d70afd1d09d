#include "producers/numbers/scan.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "producers/finder/candidate.h"
#include "producers/numbers/marks.h"
#include "producers/numbers/unlit.h"

/* A picture of so few pixels is searched eagerly, which costs little. */
#define SMALL_PICTURE 40000

/* Log-odds: of a cut-out that is worth aligning, and what a cut-out is trusted less by. */
#define LEAST_CUT (-8.0F)
#define TIDY_CUT_DOUBT 1.0F
#define CUT_DOUBT 4.0F

/* The scores of a chain that is kept for now, that is worth extending, and that speaks for others.
 */
#define LEAST_CHAIN (-4.0F)
#define GROWING_CHAIN 5.0F
#define SURE_CHAIN 7.0F

#define MOST_EXTENSIONS 2

void kn_scan_free(kn_scan *scan) {
    kn_scene_free(&scan->scene);
    kn_cuts_free(&scan->cuts);
    kn_cuts_free(&scan->other_cuts);
    kn_candidates_free(&scan->candidates);
    kn_chains_free(&scan->chains);
    free(scan->probes.at);
    free(scan->unlit.at);
}

static kn_status start(kn_scan *scan, const kn_grey *picture, kn_error *error) {
    kn_candidates *candidates = &scan->candidates;
    const kn_glyphs *cuts = &scan->cuts.glyphs;
    candidates->pending.count = candidates->classified.count = scan->unlit.count = 0;
    KN_TRY(kn_pyramid_build(&scan->scene.pyramid, picture, error));
    KN_TRY(kn_take_cuts(&scan->cuts, &scan->scene, picture, error));
    for (const kn_glyph *cut = cuts->at; cut < KN_END(cuts->at, cuts->count); cut++)
        if (cut->odds > LEAST_CUT)
            KN_TRY(kn_glyphs_add(&candidates->pending, &(kn_glyph){.box = cut->box}, error));
    return KN_OK;
}

/* A cut-out may be a piece of a digit, or two, so a window onto the same glyph is trusted more. */
static kn_status add_cuts(kn_scan *scan, kn_error *error) {
    const kn_cuts *cuts = &scan->cuts;
    for (size_t i = 0; i < cuts->glyphs.count; i++) {
        kn_glyph cut = cuts->glyphs.at[i];
        cut.odds -= cuts->writing.is_tidy ? TIDY_CUT_DOUBT : CUT_DOUBT;
        KN_TRY(kn_glyphs_add(&scan->candidates.classified, &cut, error));
    }
    return KN_OK;
}

static const kn_grey *picture_of(const kn_scan *scan) {
    return &scan->scene.pyramid.levels[0];
}

/* --- Guesses, where the proposer may have missed a faint digit --- */

static kn_status guess(kn_scan *scan, kn_glyph_box box, kn_error *error) {
    return kn_glyphs_add(&scan->candidates.pending, &(kn_glyph){.box = box}, error);
}

/* The picture may be a crop of one digit. */
static kn_status guess_in_middle(kn_scan *scan, kn_error *error) {
    static const float heights[] = {0.45F, 0.6F, 0.8F, 1};
    float width = (float)picture_of(scan)->width, height = (float)picture_of(scan)->height;
    for (size_t i = 0; i < 2 * KN_COUNT(heights) && width < 2 * height; i++) {
        float high = heights[i / 2] * height;
        KN_TRY(guess(
            scan, (kn_glyph_box){width / 2, height / 2, fminf(0.6F * high, width), high, 0, i % 2},
            error));
    }
    return KN_OK;
}

/* From a digit's edge, for up to `room`. */
static kn_status guess_beside(kn_scan *scan, kn_glyph_box box, float width, float side, float room,
                              kn_error *error) {
    float edge = box.x + side * box.width / 2, unit = fmaxf(width, 0.6F * box.height);
    box.width = width;
    for (int step = 0; step < 3; step++) {
        float away = (0.45F + 0.4F * (float)step) * unit;
        box.x = edge + side * away;
        if (away + 0.15F * box.height < room)
            KN_TRY(guess(scan, box, error));
    }
    return KN_OK;
}

/* One place on from `end`, as on a counter, whose wheels stand far apart. */
static kn_status guess_next_place(kn_scan *scan, const kn_glyph_box *inner, kn_glyph_box end,
                                  float width, kn_error *error) {
    end.x += end.x - inner->x;
    end.y += (end.y - inner->y) / 2;
    end.width = width;
    return guess(scan, end, error);
}

static kn_status guess_along(kn_scan *scan, const kn_chain *chain, kn_error *error) {
    const kn_glyph *digits = scan->chains.digits.at + chain->first;
    float width = fmaxf(kn_usual_width(digits, chain->count), 0.5F * digits->box.height);
    KN_TRY(guess_beside(scan, digits->box, width, -1, INFINITY, error));
    for (size_t i = 0; i < chain->count; i++) {
        float room =
            i + 1 < chain->count ? kn_gap_between(&digits[i].box, &digits[i + 1].box) : INFINITY;
        KN_TRY(guess_beside(scan, digits[i].box, width, 1, room, error));
    }
    if (chain->count < 2)
        return KN_OK;
    KN_TRY(guess_next_place(scan, &digits[1].box, digits->box, width, error));
    return guess_next_place(scan, &digits[chain->count - 2].box, digits[chain->count - 1].box,
                            width, error);
}

static bool is_ruling(const kn_scan *scan, const kn_glyph *glyph) {
    return scan->is_ruled && glyph->digit == 1 &&
           glyph->box.height > (float)picture_of(scan)->height - 2 * scan->margin;
}

static void drop_outside_field(kn_scan *scan) {
    kn_glyphs *all = &scan->candidates.classified;
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++)
        if (scan->margin == 0 ||
            (kn_is_within_margin(&all->at[i].box, picture_of(scan), scan->margin) &&
             !is_ruling(scan, &all->at[i])))
            all->at[kept++] = all->at[i];
    all->count = kept;
}

/* Chains the candidates, and looks for more beside the chains, until those stop growing. */
static kn_status grow_chains(kn_scan *scan, bool is_eager, kn_error *error) {
    kn_candidates *candidates = &scan->candidates;
    kn_chains *chains = &scan->chains;
    for (size_t round = 0, before = 0;; round++) {
        drop_outside_field(scan);
        KN_TRY(kn_look_again(&scan->scene, is_eager, candidates, error));
        KN_TRY(kn_find_chains(&candidates->classified, LEAST_CHAIN, chains, error));
        if (round == MOST_EXTENSIONS || chains->digits.count <= before)
            return KN_OK;
        before = chains->digits.count;
        for (const kn_chain *chain = chains->at; chain < KN_END(chains->at, chains->count); chain++)
            if (chain->score > GROWING_CHAIN && (chain->count > 1 || chains->count < 8))
                KN_TRY(guess_along(scan, chain, error));
        KN_TRY(kn_settle_pending(&scan->scene, true, candidates, error));
    }
}

/* --- Which chains are numbers --- */

/* The score that a chain needs: once, for each further digit, and for each factor e of places. */
#define NEEDED 1.0F
#define NEEDED_A_DIGIT 1.0F
#define NEEDED_BY_PLACES 0.7F

/* What the other chains add to its score, or take from it. */
#define LIKE_OTHERS 1.5F
#define FAINTER_THAN_OTHERS 8.0F
#define UNLIKE_OTHERS 1.0F

/* What the finder adds: on a sheet of digits, and for each digit that it cut out too. */
#define ON_SHEET 1.5F
#define CLEANLY_CUT 7.0F
#define CUT 2.0F

/* A small digit has had more places in which to turn up by chance. */
static float score_needed(const kn_grey *picture, const kn_glyph *first) {
    float places =
        (float)picture->width * (float)picture->height / (first->box.height * first->box.height);
    return NEEDED + NEEDED_BY_PLACES * logf(fmaxf(places, 1));
}

static bool is_like(const kn_glyph *a, const kn_glyph *b) {
    return a->box.is_light == b->box.is_light && kn_likeness(a->box.height, b->box.height) > 0.8F &&
           kn_ink_likeness(a, b) > 0.55F;
}

/* Sure digits speak for others of their size and ink, as in a table. Far fainter marks of that size
 * are unlit segments, or show through from the back of the page. */
static float support_for(const kn_chains *chains, const kn_chain *own) {
    const kn_glyph *first = &chains->digits.at[own->first];
    float alike = 0, bolder = 0, best = 0;
    for (const kn_chain *chain = chains->at; chain < KN_END(chains->at, chains->count); chain++) {
        const kn_glyph *other = &chains->digits.at[chain->first];
        best = fmaxf(best, chain->score);
        if (chain == own || chain->score < SURE_CHAIN)
            continue;
        alike += (float)is_like(first, other);
        bolder += kn_ink_likeness(first, other) < 0.25F &&
                  first->range.brightest - first->range.darkest <
                      other->range.brightest - other->range.darkest;
    }
    return LIKE_OTHERS * logf(1 + alike) -
           (bolder > 2 * alike ? FAINTER_THAN_OTHERS * (float)own->count : 0) -
           (alike == 0 && best > 2 * own->score ? UNLIKE_OTHERS : 0);
}

/* The finder's rules are a second witness, and on clean paper a good one. */
static float backing_for(const kn_scan *scan, const kn_chain *chain, kn_sheet kind) {
    const kn_glyph *digits = scan->chains.digits.at + chain->first;
    float backing = kind.has_only_digits ? ON_SHEET : 0;
    for (size_t i = 0; i < chain->count; i++) {
        const kn_glyph *cut = kn_cut_at(&scan->cuts, &digits[i].box);
        if (cut && cut->outputs[KN_LETTER] < KN_LIKELY_LETTER)
            backing +=
                kind.is_clean || (kind.has_only_digits && cut->odds > -2) ? CLEANLY_CUT : CUT;
    }
    return backing;
}

static void drop_chance_finds(kn_scan *scan) {
    kn_chains *chains = &scan->chains;
    kn_sheet kind = kn_sheet_of(&scan->cuts);
    for (kn_chain *chain = chains->at; chain < KN_END(chains->at, chains->count); chain++) {
        float needed = score_needed(picture_of(scan), &chains->digits.at[chain->first]);
        if (chain->score - NEEDED_A_DIGIT * (float)(chain->count - 1) + support_for(chains, chain) +
                backing_for(scan, chain, kind) <
            needed)
            chain->count = 0;
    }
    kn_chains_sweep(chains);
}

/* Below this for each digit, the best match is no match. A field may well be empty. */
#define LEAST_MATCH (-6.0F)
#define LEAST_FIELD_MATCH 0.0F

static kn_status gather(kn_scan *scan, const kn_grey *picture, bool is_eager, kn_error *error) {
    KN_TRY(start(scan, picture, error));
    KN_TRY(guess_in_middle(scan, error));
    int32_t least_range = is_eager ? 0 : kn_sheet_of(&scan->cuts).least_range;
    KN_TRY(kn_survey_scene(&scan->scene, is_eager, least_range, &scan->candidates, error));
    KN_TRY(add_cuts(scan, error));
    KN_TRY(grow_chains(scan, is_eager, error));
    KN_TRY(
        kn_drop_unlit(picture, &scan->chains, &scan->candidates.classified, &scan->unlit, error));
    if (!scan->unlit.count)
        return KN_OK;
    return kn_find_chains(&scan->candidates.classified, LEAST_CHAIN, &scan->chains, error);
}

kn_status kn_scan_thoroughly(kn_scan *scan, const kn_grey *picture, kn_error *error) {
    return gather(scan, picture, true, error);
}

kn_status kn_scan_picture(kn_scan *scan, const kn_grey *picture, const kn_wanted *wanted,
                          kn_error *error) {
    kn_chains *chains = &scan->chains;
    KN_TRY(gather(scan, picture, (size_t)picture->width * picture->height < SMALL_PICTURE, error));
    if (wanted)
        KN_TRY(kn_find_best_chain(&scan->candidates.classified, wanted, picture, chains, error));
    float least = scan->margin > 0 ? LEAST_FIELD_MATCH : LEAST_MATCH;
    if (wanted && chains->count && chains->at->score < least * (float)chains->at->count)
        chains->count = chains->digits.count = 0;
    if (!wanted)
        drop_chance_finds(scan);
    KN_TRY(kn_read_marks(&scan->scene, chains, &scan->probes, error));
    if (!wanted)
        drop_chance_finds(scan);
    return KN_OK;
}
