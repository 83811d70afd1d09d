#include "producers/numbers/candidates.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

/* Drawn scenes have more letters that look like digits than real ones have. */
#define LETTER_DISCOUNT 1.0F

kn_status kn_glyphs_add(kn_glyphs *glyphs, const kn_glyph *glyph, kn_error *error) {
    kn_glyph copy = *glyph; /* it may lie in the array */
    KN_TRY(kn_reserve(&glyphs->at, &glyphs->capacity, glyphs->count + 1, sizeof copy, error));
    glyphs->at[glyphs->count++] = copy;
    return KN_OK;
}

void kn_scene_free(kn_scene *scene) {
    kn_pyramid_free(&scene->pyramid);
    kn_grid_free(&scene->grid);
    kn_window_scratch_free(&scene->scratch);
}

kn_status kn_scene_score(kn_scene *scene, kn_window_role role, size_t count, kn_error *error) {
    return kn_detector_score(scene->detector, role, scene->windows, count, scene->scores,
                             &scene->scratch, error);
}

static float odds_of(const kn_scores *scores, size_t output) {
    return (float)(scores->of[output] - scores->of[KN_NOTHING]) / KN_SCORE_UNIT;
}

/* --- Proposing --- */

static kn_status propose_tiles(kn_scene *scene, const size_t *tiles, size_t count, float least,
                               kn_glyphs *glyphs, kn_error *error) {
    KN_TRY(kn_scene_score(scene, KN_PROPOSER, count, error));
    for (size_t i = 0; i < count; i++)
        for (size_t is_light = 0; is_light < 2; is_light++) {
            const kn_scores *scores = &scene->scores[i];
            float odds = odds_of(scores, KN_DARK_DIGIT + is_light);
            if (odds <= least)
                continue;
            kn_glyph_box box = kn_grid_box(&scene->grid, tiles[i]);
            box.is_light = is_light;
            box = kn_moved(&box, scores->of + KN_PROPOSER_KINDS + is_light * KN_MOVES);
            KN_TRY(kn_glyphs_add(glyphs, &(kn_glyph){.box = box, .odds = odds}, error));
        }
    return KN_OK;
}

kn_status kn_propose(kn_scene *scene, float least, kn_glyphs *glyphs, kn_error *error) {
    const kn_grid *grid = &scene->grid;
    size_t tiles[KN_WINDOW_BATCH], count = 0;
    size_t end = (size_t)grid->darkest.width * (size_t)grid->darkest.height;
    for (size_t tile = 0; tile < end; tile++) {
        if (kn_grid_is_flat(grid, tile))
            continue;
        kn_grid_cut(grid, tile, scene->windows + count * KN_GRID_WIDTH * KN_GRID_HEIGHT);
        tiles[count++] = tile;
        if (count == KN_WINDOW_BATCH) {
            KN_TRY(propose_tiles(scene, tiles, count, least, glyphs, error));
            count = 0;
        }
    }
    return propose_tiles(scene, tiles, count, least, glyphs, error);
}

/* --- Aligning and classifying --- */

static kn_status look_at(kn_scene *scene, kn_window_role role, kn_glyph *glyphs, size_t count,
                         kn_error *error) {
    for (size_t i = 0; i < count; i++)
        glyphs[i].range =
            kn_cut_window(&scene->pyramid, &glyphs[i].box, scene->windows + i * KN_WINDOW_PIXELS);
    return kn_scene_score(scene, role, count, error);
}

/* Below this, strokes run together. */
#define LEAST_HEIGHT 6.5F

static bool is_in_sight(const kn_scene *scene, const kn_glyph_box *box) {
    const kn_grey *picture = &scene->pyramid.levels[0];
    return box->height >= LEAST_HEIGHT && box->height < 1.3F * (float)picture->height &&
           box->x > 0 && box->x < (float)picture->width && box->y > 0 &&
           box->y < (float)picture->height;
}

kn_status kn_align(kn_scene *scene, float least, kn_glyphs *glyphs, kn_error *error) {
    size_t kept = 0;
    for (size_t first = 0, count; first < glyphs->count; first += count) {
        count = KN_MIN(glyphs->count - first, KN_WINDOW_BATCH);
        KN_TRY(look_at(scene, KN_ALIGNER, glyphs->at + first, count, error));
        for (size_t i = 0; i < count; i++) {
            kn_glyph glyph = glyphs->at[first + i];
            glyph.odds = odds_of(&scene->scores[i], KN_ANY_DIGIT);
            glyph.box = kn_moved(&glyph.box, scene->scores[i].of + KN_ALIGNER_KINDS);
            if (glyph.odds > least && is_in_sight(scene, &glyph.box))
                glyphs->at[kept++] = glyph;
        }
    }
    glyphs->count = kept;
    return KN_OK;
}

/* The log-odds of one digit against all that is no digit. */
static float odds_of_digit(const kn_glyph *glyph, uint32_t digit) {
    const float *outputs = glyph->outputs;
    float other = KN_MAX(KN_MAX(outputs[KN_NOTHING], outputs[KN_LETTER] - LETTER_DISCOUNT),
                         KN_MAX(outputs[KN_POINT], outputs[KN_MINUS]));
    return outputs[KN_ZERO + digit] - other;
}

float kn_glyph_spelling_odds(const kn_glyph *glyph, uint32_t digit) {
    return (glyph->odds + odds_of_digit(glyph, digit)) / 2;
}

void kn_glyph_decide(kn_glyph *glyph) {
    float *outputs = glyph->outputs, most = outputs[0], sum = 0;
    for (size_t i = 1; i < KN_CLASSIFIER_KINDS; i++)
        most = KN_MAX(most, outputs[i]);
    for (size_t i = 0; i < KN_CLASSIFIER_KINDS; i++)
        sum += expf(outputs[i] - most);
    most += logf(sum);
    for (size_t i = 0; i < KN_CLASSIFIER_KINDS; i++)
        outputs[i] -= most;
    glyph->digit = 0;
    for (uint8_t digit = 1; digit < 10; digit++)
        if (outputs[KN_ZERO + digit] > outputs[KN_ZERO + glyph->digit])
            glyph->digit = digit;
    glyph->odds = odds_of_digit(glyph, glyph->digit);
}

void kn_glyph_take_scores(kn_glyph *glyph, const kn_scores *scores) {
    for (size_t output = 0; output < KN_CLASSIFIER_KINDS; output++)
        glyph->outputs[output] = odds_of(scores, output);
    kn_glyph_decide(glyph);
}

float kn_upright_evidence(const kn_glyph *glyph) {
    return fminf(fmaxf(glyph->odds - 1, 0), glyph->digit == 1 ? 2 : 6);
}

kn_status kn_classify(kn_scene *scene, kn_glyph *glyphs, size_t count, kn_error *error) {
    for (size_t first = 0, taken; first < count; first += taken) {
        taken = KN_MIN(count - first, KN_WINDOW_BATCH);
        KN_TRY(look_at(scene, KN_CLASSIFIER, glyphs + first, taken, error));
        for (size_t i = 0; i < taken; i++)
            kn_glyph_take_scores(&glyphs[first + i], &scene->scores[i]);
    }
    return KN_OK;
}

/* --- Repeats --- */

bool kn_boxes_agree(const kn_glyph_box *a, const kn_glyph_box *b, float pixels) {
    float across = kn_step_across(a), down = kn_step_down(a);
    return fabsf(a->y - b->y) < pixels * down && a->is_light == b->is_light &&
           fabsf(kn_offset_across(a, b)) < pixels * across &&
           fabsf(a->height - b->height) < 1.5F * pixels * down &&
           fabsf(across - kn_step_across(b)) * KN_GLYPH_WIDTH < 1.5F * pixels * across;
}

static int by_odds(const void *first, const void *second) {
    const kn_glyph *a = first, *b = second;
    if (a->odds != b->odds)
        return a->odds > b->odds ? -1 : 1;
    if (a->box.x != b->box.x)
        return a->box.x < b->box.x ? -1 : 1;
    return (a->box.y > b->box.y) - (a->box.y < b->box.y);
}

void kn_drop_repeats(kn_glyphs *glyphs, float pixels, size_t most) {
    size_t kept = 0;
    if (glyphs->count)
        qsort(glyphs->at, glyphs->count, sizeof *glyphs->at, by_odds);
    for (size_t i = 0; i < glyphs->count && kept < most; i++) {
        size_t other = 0;
        while (other < kept && !kn_boxes_agree(&glyphs->at[other].box, &glyphs->at[i].box, pixels))
            other++;
        if (other == kept)
            glyphs->at[kept++] = glyphs->at[i];
    }
    glyphs->count = kept;
}
