#include "producers/numbers/cuts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum { SIDE = KN_WINDOW_SIDE, MOST_SAMPLED = 64 };

void kn_cuts_free(kn_cuts *cuts) {
    kn_finder_close(cuts->finder);
    free(cuts->glyphs.at);
}

static void copy_frame(const uint8_t *frame, bool upside_down, uint8_t *window) {
    for (size_t at = 0; at < KN_WINDOW_PIXELS; at++)
        window[at] = frame[upside_down ? KN_WINDOW_PIXELS - 1 - at : at];
}

kn_grey_range kn_range_in(const kn_grey *picture, const kn_box *box) {
    uint8_t darkest = UINT8_MAX, brightest = 0;
    size_t end = KN_MIN(box->x + box->width, picture->width);
    for (size_t y = box->y; y < KN_MIN(box->y + box->height, picture->height); y += 2)
        for (const uint8_t *row = picture->pixels + y * picture->stride, *at = row + box->x;
             at < row + end; at++) {
            darkest = KN_MIN(darkest, *at);
            brightest = KN_MAX(brightest, *at);
        }
    return (kn_grey_range){darkest, brightest};
}

static kn_status classify_cuts(kn_cuts *cuts, kn_scene *scene, const kn_grey *picture, size_t first,
                               size_t count, kn_error *error) {
    memcpy(scene->windows, cuts->found.frames + first * KN_WINDOW_PIXELS, count * KN_WINDOW_PIXELS);
    KN_TRY(kn_scene_score(scene, KN_CLASSIFIER, count, error));
    for (size_t i = 0; i < count; i++) {
        const kn_box *box = &cuts->found.boxes[first + i];
        kn_glyph glyph = {.box = kn_glyph_box_of(box, cuts->writing.is_light),
                          .range = kn_range_in(picture, box),
                          .is_final = true};
        kn_glyph_take_scores(&glyph, &scene->scores[i]);
        KN_TRY(kn_glyphs_add(&cuts->glyphs, &glyph, error));
    }
    return KN_OK;
}

kn_status kn_take_cuts(kn_cuts *cuts, kn_scene *scene, const kn_grey *picture, kn_error *error) {
    if (!cuts->finder)
        KN_TRY(kn_finder_open(SIDE, SIDE, &cuts->finder, error));
    kn_status status = kn_finder_find(cuts->finder, picture, &cuts->found, error);
    if (status != KN_OK && status != KN_ERR_LIMIT)
        return status;
    cuts->writing = kn_finder_writing(cuts->finder);
    cuts->glyphs.count = 0;
    for (size_t first = 0; first < cuts->found.count; first += KN_WINDOW_BATCH)
        KN_TRY(classify_cuts(cuts, scene, picture, first,
                             KN_MIN(cuts->found.count - first, KN_WINDOW_BATCH), error));
    return KN_OK;
}

kn_status kn_cut_evidence(const kn_cuts *cuts, kn_scene *scene, bool upside_down, float *evidence,
                          kn_error *error) {
    size_t all = cuts->found.count, count = KN_MIN(all, MOST_SAMPLED);
    for (size_t i = 0; i < count; i++)
        copy_frame(cuts->found.frames + i * all / count * KN_WINDOW_PIXELS, upside_down,
                   scene->windows + i * KN_WINDOW_PIXELS);
    KN_TRY(kn_scene_score(scene, KN_CLASSIFIER, count, error));
    *evidence = 0;
    for (size_t i = 0; i < count; i++) {
        kn_glyph glyph;
        kn_glyph_take_scores(&glyph, &scene->scores[i]);
        *evidence += kn_upright_evidence(&glyph) * (float)all / (float)count;
    }
    return KN_OK;
}

kn_sheet kn_sheet_of(const kn_cuts *cuts) {
    size_t digits = 0, letters = 0, count = cuts->glyphs.count;
    float faintest = UINT8_MAX;
    for (size_t i = 0; i < count; i++) {
        const kn_glyph *cut = &cuts->glyphs.at[i];
        digits += cut->odds > 0;
        letters += cut->outputs[KN_LETTER] > KN_LIKELY_LETTER;
        faintest = fminf(faintest, cut->range.brightest - cut->range.darkest);
    }
    bool has_only_digits = digits >= 3 && 4 * digits > 3 * count;
    bool is_clean = cuts->writing.is_tidy && 3 * letters <= count;
    return (kn_sheet){has_only_digits, is_clean,
                      has_only_digits && is_clean ? (int32_t)(0.4F * faintest) : 0};
}

kn_glyph_box kn_upright_box(const kn_glyph_box *box) {
    kn_glyph_box upright = *box;
    float lean = box->slant * box->height;
    upright.width = sqrtf(box->width * box->width + 0.8F * lean * lean);
    upright.slant = 0;
    return upright;
}

const kn_glyph *kn_cut_at(const kn_cuts *cuts, const kn_glyph_box *box) {
    kn_glyph_box own = kn_upright_box(box);
    for (const kn_glyph *cut = cuts->glyphs.at; cut < KN_END(cuts->glyphs.at, cuts->glyphs.count);
         cut++) {
        float size = fmaxf(own.height, own.width);
        if (fabsf(cut->box.x - own.x) < 0.2F * size && fabsf(cut->box.y - own.y) < 0.2F * size &&
            fabsf(cut->box.height - own.height) < 0.3F * size &&
            fabsf(cut->box.width - own.width) < 0.4F * size && cut->box.is_light == own.is_light)
            return cut;
    }
    return NULL;
}
