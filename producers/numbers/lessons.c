#include "producers/numbers/lessons.h"

#include <math.h>

#include "base/error.h"
#include "producers/finder/candidate.h"
#include "producers/numbers/marks.h"

enum { MOST_FALSE_FINDS = 16, VIEWS_A_DIGIT = 8, READING_STEP = 3 * KN_STEP_UNIT / 2 };

/* Pixels of a window, within which a box still shows a digit. */
#define SAME_DIGIT 4.5F

/* Log-odds: from the first two on a find is worth denying, and from the third it may be real. */
#define TEMPTING (-2.0F)
#define TEMPTING_IN_A_FIELD (-5.0F)
#define MAY_BE_REAL 3.0F
#define UNLIKE_A_MARK (-6.0F)

kn_status kn_lessons_append(kn_lessons *lessons, const kn_alignment *alignment, kn_error *error) {
    KN_TRY(kn_reserve(&lessons->at, &lessons->capacity,
                      lessons->count + alignment->lesson_count + 1, sizeof *lessons->at, error));
    for (size_t i = 0; i < alignment->lesson_count; i++)
        lessons->at[lessons->count++] = alignment->lessons[i];
    return KN_OK;
}

static kn_status add_lesson(kn_lessons *lessons, kn_window_role role, uint32_t output,
                            kn_window_lesson **added, kn_error *error) {
    KN_TRY(kn_reserve(&lessons->at, &lessons->capacity, lessons->count + 1, sizeof *lessons->at,
                      error));
    *added = &lessons->at[lessons->count++];
    **added = (kn_window_lesson){.network = (uint8_t)role, .output = (uint8_t)output};
    return KN_OK;
}

static kn_status add_window(const kn_scan *scan, const kn_glyph_box *box, kn_window_role role,
                            uint32_t output, kn_lessons *lessons, kn_error *error) {
    kn_window_lesson *lesson;
    KN_TRY(add_lesson(lessons, role, output, &lesson, error));
    kn_cut_window(&scan->scene.pyramid, box, lesson->window);
    return KN_OK;
}

/* From -1 to 1. */
static float draw(uint64_t key, uint32_t index) {
    return (float)(int32_t)kn_draw(key, index) / 0x1p31F;
}

/* About as far as a search's boxes stray. The first is the box itself. */
static kn_glyph_box shaken(kn_glyph_box box, size_t view, size_t place) {
    uint64_t key = kn_key(place, KN_FOR_AUGMENT, view);
    float amount = view ? 0.7F : 0;
    box.x += 1.5F * amount * draw(key, 0) * kn_step_across(&box);
    box.y += 1.3F * amount * draw(key, 1) * kn_step_down(&box);
    box.width *= 1 + 0.15F * amount * draw(key, 2);
    box.height *= 1 + 0.1F * amount * draw(key, 3);
    box.slant += 0.1F * amount * draw(key, 4);
    return box;
}

/* The grid's window that is nearest to a digit. */
static kn_status add_proposal(kn_scan *scan, const kn_glyph_box *box, kn_lessons *lessons,
                              kn_error *error) {
    const kn_pyramid *pyramid = &scan->scene.pyramid;
    kn_grid *grid = &scan->scene.grid;
    uint32_t level = 0;
    while (level + 1 < pyramid->count &&
           box->height > 1.2F * KN_GRID_GLYPH * pyramid->scales[level])
        level++;
    if (kn_likeness(box->height, KN_GRID_GLYPH * pyramid->scales[level]) < 0.75F)
        return KN_OK;
    KN_TRY(kn_grid_lay(grid, pyramid, level, error));
    int32_t x = kn_clamp((int32_t)(box->x / grid->scale / KN_TILE), 0, grid->darkest.width - 1);
    int32_t y = kn_clamp((int32_t)(box->y / grid->scale / KN_TILE), 0, grid->darkest.height - 1);
    kn_window_lesson *lesson;
    KN_TRY(add_lesson(lessons, KN_PROPOSER, box->is_light ? KN_LIGHT_DIGIT : KN_DARK_DIGIT, &lesson,
                      error));
    kn_grid_cut(grid, (size_t)y * (size_t)grid->darkest.width + (size_t)x, lesson->window);
    return KN_OK;
}

/* --- False finds --- */

/* Near enough to a true digit to show it, or to be unclear. */
static bool shows_a_digit(const kn_glyph_box *box, const kn_glyphs *digits) {
    for (const kn_glyph *digit = digits->at; digit < KN_END(digits->at, digits->count); digit++)
        if (kn_boxes_agree(&digit->box, box, SAME_DIGIT))
            return true;
    return false;
}

static bool is_in_line(const kn_glyph_box *box, const kn_glyphs *digits) {
    for (const kn_glyph *digit = digits->at; digit < KN_END(digits->at, digits->count); digit++)
        if (fabsf(digit->box.y - box->y) < 0.6F * digit->box.height &&
            fabsf(kn_offset_across(&digit->box, box)) <
                2.5F * fmaxf(digit->box.height, digit->box.width))
            return true;
    return false;
}

/* A field holds one number, so all else in it is false. Elsewhere a sure digit away from the
 * reading may be of another number, such as a meter's serial number. */
static bool is_false_find(const kn_scan *scan, const kn_glyph *glyph, const kn_glyphs *digits) {
    if (shows_a_digit(&glyph->box, digits))
        return false;
    if (scan->margin > 0)
        return glyph->odds > TEMPTING_IN_A_FIELD;
    return glyph->odds > TEMPTING &&
           (glyph->odds < MAY_BE_REAL || (is_in_line(&glyph->box, digits) && digits->count > 1));
}

static kn_status add_false_finds(const kn_scan *scan, const kn_glyphs *digits, kn_lessons *lessons,
                                 kn_error *error) {
    const kn_glyphs *candidates = &scan->candidates.classified;
    size_t most = lessons->count + MOST_FALSE_FINDS;
    for (size_t i = 0; i < candidates->count && lessons->count < most; i++)
        if (is_false_find(scan, &candidates->at[i], digits))
            KN_TRY(add_window(scan, &candidates->at[i].box, KN_CLASSIFIER, KN_NOTHING, lessons,
                              error));
    return KN_OK;
}

/* The side of an unfamiliar digit may pass for a 1. */
static kn_status add_sides(const kn_scan *scan, const kn_glyph *digit, kn_lessons *lessons,
                           kn_error *error) {
    bool has_sides = digit->digit != 1 && digit->box.width > 0.45F * digit->box.height;
    for (int side = -1; has_sides && side <= 1; side += 2) {
        kn_glyph_box box = digit->box;
        box.width = 0.25F * box.height;
        box.x += (float)side * (digit->box.width - box.width) / 2;
        box = shaken(box, 1 + lessons->round, lessons->count);
        KN_TRY(add_window(scan, &box, KN_CLASSIFIER, KN_NOTHING, lessons, error));
    }
    return KN_OK;
}

/* --- Marks --- */

/* A mark that the text has is taught where it is likeliest, unless nothing there is like it: a
 * meter's point is often only implied. One that the text lacks is denied. */
static kn_status add_mark(const kn_scan *scan, const kn_glyph *digit, uint32_t output,
                          kn_lessons *lessons, kn_error *error) {
    const kn_glyphs *probes = &scan->probes;
    const kn_glyph *best = NULL;
    bool is_there = digit->marks & (output == KN_MINUS ? KN_HINT_AFTER_MINUS : KN_HINT_AFTER_POINT);
    for (const kn_glyph *probe = probes->at; probe < KN_END(probes->at, probes->count); probe++)
        if (kn_has_ink_of_mark(probe, output, digit) &&
            kn_mark_odds(probe, output) > (best ? kn_mark_odds(best, output) : UNLIKE_A_MARK))
            best = probe;
    for (size_t view = 0; best && view < 3; view++) {
        kn_glyph_box box = shaken(best->box, view, lessons->count);
        KN_TRY(add_window(scan, &box, KN_CLASSIFIER, output, lessons, error));
        lessons->at[lessons->count - 1].is_denial = !is_there;
    }
    return KN_OK;
}

static kn_status add_marks_before(kn_scan *scan, const kn_glyph *digit, kn_lessons *lessons,
                                  kn_error *error) {
    bool is_first = digit->marks & KN_HINT_STARTS_NUMBER;
    scan->probes.count = 0;
    KN_TRY(kn_add_probes(is_first ? NULL : digit - 1, digit, &scan->probes, error));
    KN_TRY(kn_classify(&scan->scene, scan->probes.at, scan->probes.count, error));
    return add_mark(scan, digit, is_first ? KN_MINUS : KN_POINT, lessons, error);
}

/* A run of lessons of one kind would pull the weights its way. */
static void shuffle(kn_window_lesson *lessons, size_t count) {
    uint64_t key = kn_key(0, KN_FOR_SHUFFLE, count);
    for (uint32_t i = 1; i < count; i++) {
        kn_window_lesson *other = &lessons[kn_draw_below(key, i, i + 1)], own = lessons[i];
        lessons[i] = *other;
        *other = own;
    }
}

kn_status kn_make_lessons(kn_scan *scan, const kn_glyphs *digits, bool knows_marks,
                          kn_lessons *lessons, kn_error *error) {
    lessons->count = 0;
    for (size_t i = 0; i < digits->count; i++)
        KN_TRY(add_proposal(scan, &digits->at[i].box, lessons, error));
    for (size_t i = 0; i < digits->count; i++)
        KN_TRY(add_window(scan, &digits->at[i].box, KN_ALIGNER, KN_ANY_DIGIT, lessons, error));
    size_t first = lessons->count;
    for (size_t i = 0; knows_marks && i < digits->count; i++)
        KN_TRY(add_marks_before(scan, &digits->at[i], lessons, error));
    for (size_t view = 0; view < VIEWS_A_DIGIT; view++)
        for (size_t i = 0; i < digits->count; i++) {
            kn_glyph_box box = shaken(digits->at[i].box, view, i + lessons->round * digits->count);
            KN_TRY(add_window(scan, &box, KN_CLASSIFIER, KN_ZERO + digits->at[i].digit, lessons,
                              error));
        }
    for (size_t i = 0; lessons->denies_sides && i < digits->count; i++)
        KN_TRY(add_sides(scan, &digits->at[i], lessons, error));
    KN_TRY(add_false_finds(scan, digits, lessons, error));
    if (lessons->count > first)
        shuffle(lessons->at + first, lessons->count - first);
    /* A display's digits are so alike that each lesson moves them all, so they share one step. */
    for (size_t i = 0; i < lessons->count; i++)
        lessons->at[i].step =
            (uint8_t)KN_MAX(READING_STEP / (2 * digits->count - 1), READING_STEP / 16);
    return KN_OK;
}

kn_status kn_make_blank_lessons(const kn_scan *scan, kn_lessons *lessons, kn_error *error) {
    const kn_glyphs *found = &scan->chains.digits;
    lessons->count = 0;
    KN_TRY(add_false_finds(scan, &(kn_glyphs){0}, lessons, error));
    for (size_t view = 0; view < VIEWS_A_DIGIT; view++)
        for (size_t i = 0; i < KN_MIN(found->count, MOST_FALSE_FINDS); i++) {
            kn_glyph_box box = shaken(found->at[i].box, view, i + lessons->round * found->count);
            KN_TRY(add_window(scan, &box, KN_CLASSIFIER, KN_NOTHING, lessons, error));
        }
    for (size_t i = 0; i < lessons->count; i++)
        lessons->at[i].step = READING_STEP;
    return KN_OK;
}
