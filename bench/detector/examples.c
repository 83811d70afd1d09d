#include "bench/detector/examples.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "bench/detector/scenes.h"
#include "producers/numbers/candidates.h"

enum { MOST_A_SCENE = 512, SCENES_AT_ONCE = 256 };

/* One thread's scene, and its examples. */
typedef struct studio {
    canvas drawn;
    kn_scene scene;
    kn_glyphs glyphs;
    examples found;
} studio;

/* --- What is in a window --- */

/* How far a box may be from a thing and still show it: in pixels of the window, and as logarithms
 * of ratios. Up to `unclear` times as far, it teaches nothing. */
typedef struct tolerance {
    float across, down, height, width, unclear;
} tolerance;

static const tolerance digit_tolerances[KN_ROLES] = {
    [KN_PROPOSER] = {4.3F, 4.3F, 0.26F, INFINITY, 1.55F},
    [KN_ALIGNER] = {4.5F, 4.2F, 0.36F, 0.55F, 1.3F},
    [KN_CLASSIFIER] = {2.5F, 2.5F, 0.2F, 0.28F, 1.7F}};
static const tolerance point_tolerance = {2.4F, 3.5F, 0.3F, 0.8F, 1.8F};
static const tolerance minus_tolerance = {4, 3.5F, 0.3F, 0.8F, 1.9F};
static const tolerance letter_tolerance = {8, 6, 0.55F, INFINITY, 1.25F};

static float mismatch(const kn_glyph_box *box, const kn_glyph_box *thing, const tolerance *within) {
    float across = fabsf(kn_offset_across(box, thing)) / kn_step_across(box) / within->across;
    float down = fabsf(thing->y - box->y) / kn_step_down(box) / within->down;
    if (box->is_light != thing->is_light || across > 2 || down > 2)
        return INFINITY;
    float height = fabsf(logf(thing->height / box->height)) / within->height;
    float width = fabsf(logf(kn_step_across(thing) / kn_step_across(box))) / within->width;
    return fmaxf(fmaxf(across, down), fmaxf(height, width));
}

static const tolerance *tolerance_for(uint32_t output, kn_window_role role) {
    if (output < KN_POINT || output == UNCLEAR)
        return &digit_tolerances[role];
    if (role != KN_CLASSIFIER)
        return NULL;
    return output == KN_POINT   ? &point_tolerance
           : output == KN_MINUS ? &minus_tolerance
                                : &letter_tolerance;
}

typedef struct content {
    uint32_t output;
    const truth *shown;
} content;

/* Digits count before marks, and marks before letters. */
static content content_of(const canvas *drawn, const kn_glyph_box *box, kn_window_role role) {
    content best = {KN_NOTHING, NULL};
    float best_rank = INFINITY;
    for (const truth *known = drawn->truths; known < drawn->truths + drawn->truth_count; known++) {
        const tolerance *within = tolerance_for(known->output, role);
        float off = within ? mismatch(box, &known->box, within) : INFINITY;
        if (!within || off > within->unclear)
            continue;
        bool is_mark = known->output == KN_POINT || known->output == KN_MINUS;
        float rank = known->output == KN_LETTER ? 4 + off
                     : is_mark && off <= 1      ? 1
                                                : off + (float)is_mark;
        if (rank < best_rank) {
            best_rank = rank;
            best = (content){off <= 1 ? known->output : UNCLEAR, known};
        }
    }
    return best;
}

/* --- Keeping examples --- */

static uint8_t *next_window(examples *found) {
    return found->windows + found->count * found->pixels;
}

static answer answer_for(const kn_glyph_box *box, content seen, kn_window_role role) {
    answer right = {.kind = (uint8_t)seen.output, .weight = 1};
    if (role == KN_CLASSIFIER || seen.output == KN_NOTHING)
        return right;
    kn_moves_toward(box, &seen.shown->box, right.moves);
    bool is_second = role == KN_PROPOSER && box->is_light;
    right.kind = role == KN_PROPOSER ? KN_DARK_DIGIT + is_second : KN_ANY_DIGIT;
    right.first_move =
        role == KN_PROPOSER ? KN_PROPOSER_KINDS + is_second * KN_MOVES : KN_ALIGNER_KINDS;
    return right;
}

static void keep(studio *self, kn_glyph_box box, kn_window_role role) {
    examples *found = &self->found;
    content seen = content_of(&self->drawn, &box, role);
    if (seen.output == UNCLEAR || found->count == found->capacity)
        return;
    kn_cut_window(&self->scene.pyramid, &box, next_window(found));
    found->answers[found->count++] = answer_for(&box, seen, role);
}

/* --- For the proposer --- */

/* So many of a scene's digits are used, so that dense print does not crowd out displays. */
static float share_of_digits(const canvas *drawn) {
    float digits = 1;
    for (const truth *known = drawn->truths; known < drawn->truths + drawn->truth_count; known++)
        digits += (float)(known->output < KN_POINT);
    return fminf(12 / digits, 1);
}

/* Windows without digits are so many that each counts for less. */
#define NOTHING_WEIGHT 0.25F

static void keep_tile(studio *self, size_t tile, const kn_scores *scores, float digit_share) {
    examples *found = &self->found;
    kn_glyph_box box = kn_grid_box(&self->scene.grid, tile);
    box.is_light = self->drawn.truth_count && self->drawn.truths[0].box.is_light;
    content seen = content_of(&self->drawn, &box, KN_PROPOSER);
    float share = seen.output == KN_NOTHING ? 0.012F : digit_share;
    if (scores && seen.output == KN_NOTHING) {
        int32_t lead =
            KN_MAX(scores->of[KN_DARK_DIGIT], scores->of[KN_LIGHT_DIGIT]) - scores->of[KN_NOTHING];
        share = fminf(0.004F + 0.5F * expf((float)lead / KN_SCORE_UNIT), NOTHING_WEIGHT);
    }
    if (seen.output == UNCLEAR || found->count == found->capacity ||
        !chance(&self->drawn.random, share))
        return;
    uint8_t *window = next_window(found);
    kn_grid_cut(&self->scene.grid, tile, window);
    /* Either ink is as likely as the other. */
    bool is_reversed = chance(&self->drawn.random, 0.4F);
    for (size_t at = 0; is_reversed && at < found->pixels; at++)
        window[at] = (uint8_t)~window[at];
    box.is_light ^= is_reversed;
    answer right = answer_for(&box, seen, KN_PROPOSER);
    right.weight = seen.output == KN_NOTHING ? fminf(NOTHING_WEIGHT / share, scores ? 60 : 4) : 1;
    found->answers[found->count++] = right;
}

static kn_status gather_on_grid(studio *self, bool is_trained, kn_error *error) {
    kn_scene *scene = &self->scene;
    float digit_share = share_of_digits(&self->drawn);
    size_t tiles[KN_WINDOW_BATCH], count = 0;
    size_t end = (size_t)scene->grid.darkest.width * (size_t)scene->grid.darkest.height;
    for (size_t tile = 0; tile < end; tile++) {
        if (!kn_grid_is_flat(&scene->grid, tile))
            tiles[count++] = tile;
        if (count < KN_WINDOW_BATCH && tile + 1 < end)
            continue;
        for (size_t i = 0; is_trained && i < count; i++)
            kn_grid_cut(&scene->grid, tiles[i], scene->windows + i * self->found.pixels);
        if (is_trained)
            KN_TRY(kn_scene_score(scene, KN_PROPOSER, count, error));
        for (size_t i = 0; i < count; i++)
            keep_tile(self, tiles[i], is_trained ? &scene->scores[i] : NULL, digit_share);
        count = 0;
    }
    return KN_OK;
}

/* --- For the aligner and the classifier --- */

static kn_glyph_box shaken(dice *random, kn_glyph_box box, float amount) {
    float across = kn_step_across(&box), down = kn_step_down(&box);
    box.x += around(random, 2.4F * amount) * across;
    box.y += around(random, 2.4F * amount) * down;
    box.height *= expf(around(random, 0.18F * amount));
    box.width = KN_GLYPH_WIDTH * across * expf(around(random, 0.26F * amount));
    box.slant += around(random, 0.2F * amount) * across / down;
    return box;
}

/* Where a search looks for marks and neighbours. */
static kn_glyph_box beside(dice *random, kn_glyph_box box) {
    box.x += either_sign(random) * (box.width / 2 + between(random, -0.05F, 0.9F) * box.height);
    return shaken(random, box, 0.7F);
}

static void keep_around_truths(studio *self, kn_window_role role) {
    canvas *drawn = &self->drawn;
    dice *random = &drawn->random;
    float digit_share = share_of_digits(drawn);
    for (const truth *known = drawn->truths; known < drawn->truths + drawn->truth_count; known++) {
        bool is_digit = known->output < KN_POINT, is_letter = known->output == KN_LETTER;
        if (!chance(random, is_digit ? digit_share : is_letter ? 0.1F : role == KN_CLASSIFIER))
            continue;
        keep(self, shaken(random, known->box, role == KN_ALIGNER ? between(random, 0.5F, 2) : 1),
             role);
        if (!is_digit)
            keep(self, shaken(random, known->box, 1.3F), role);
        else if (chance(random, 0.7F))
            keep(self, beside(random, known->box), role);
        if (is_digit && chance(random, role == KN_ALIGNER ? 1 : 0.3F))
            keep(self, shaken(random, known->box, role == KN_ALIGNER ? 1 : 3.5F), role);
    }
}

/* The thresholds are looser than a search's. */
static kn_status keep_candidates(studio *self, kn_window_role role, kn_error *error) {
    enum { MOST_FALSE = 40 };
    kn_glyphs *glyphs = &self->glyphs;
    kn_drop_repeats(glyphs, 2.5F, 200);
    for (int pass = 0; role == KN_CLASSIFIER && pass < 2; pass++) {
        KN_TRY(kn_align(&self->scene, -3.5F, glyphs, error));
        kn_drop_repeats(glyphs, 1.5F, 200);
    }
    float digit_share = share_of_digits(&self->drawn);
    size_t false_ones = 0;
    for (const kn_glyph *glyph = glyphs->at; glyph < glyphs->at + glyphs->count; glyph++) {
        uint32_t output = content_of(&self->drawn, &glyph->box, role).output;
        bool is_digit = output >= KN_ZERO && output < KN_POINT;
        if (is_digit ? chance(&self->drawn.random, digit_share) : false_ones++ < MOST_FALSE)
            keep(self, glyph->box, role);
    }
    return KN_OK;
}

static kn_status gather_scene(studio *self, kn_window_role role, bool is_trained, kn_error *error) {
    kn_scene *scene = &self->scene;
    self->found.count = self->glyphs.count = 0;
    KN_TRY(kn_pyramid_build(&scene->pyramid, &self->drawn.picture, error));
    /* Half of the scenes are not searched, which is most of the work. */
    bool is_searched = role == KN_PROPOSER || chance(&self->drawn.random, 0.6F);
    for (uint32_t level = 0; is_searched && level < scene->pyramid.count; level++) {
        KN_TRY(kn_grid_lay(&scene->grid, &scene->pyramid, level, error));
        KN_TRY(role == KN_PROPOSER ? gather_on_grid(self, is_trained, error)
                                   : kn_propose(scene, -2.5F, &self->glyphs, error));
    }
    if (role == KN_PROPOSER)
        return KN_OK;
    keep_around_truths(self, role);
    return keep_candidates(self, role, error);
}

/* --- Many scenes, on all cores, in a fixed order --- */

static bool make_room(examples *room, size_t pixels, size_t capacity) {
    *room = (examples){pixels, 0, capacity, malloc(capacity * pixels),
                       malloc(capacity * sizeof(answer))};
    return room->windows && room->answers;
}

void examples_free(examples *gathered) {
    free(gathered->windows);
    free(gathered->answers);
    *gathered = (examples){0};
}

static void append(examples *to, const examples *from) {
    size_t count = KN_MIN(from->count, to->capacity - to->count);
    memcpy(next_window(to), from->windows, count * to->pixels);
    memcpy(to->answers + to->count, from->answers, count * sizeof(answer));
    to->count += count;
}

/* What the threads share. */
typedef struct gathering {
    const shapes *glyphs;
    const kn_detector *detector;
    kn_window_role role;
    bool is_trained;
    uint64_t stream;
    examples *all, of_scenes[SCENES_AT_ONCE];
    atomic_bool has_failed;
} gathering;

/* Every thread of a team calls this. Only memory can run out. */
static void gather_in_team(gathering *job, studio *self) {
    for (uint64_t first = 0; job->all->count < job->all->capacity; first += SCENES_AT_ONCE) {
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < SCENES_AT_ONCE; i++) {
            draw_scene(&self->drawn, job->stream, first + i);
            self->found = job->of_scenes[i];
            if (gather_scene(self, job->role, job->is_trained, NULL) != KN_OK)
                job->has_failed = true;
            job->of_scenes[i] = self->found;
        }
#pragma omp single
        for (size_t i = 0; i < SCENES_AT_ONCE; i++)
            append(job->all, &job->of_scenes[i]);
    }
}

kn_status gather_examples(const shapes *glyphs, const kn_detector *detector, kn_window_role role,
                          bool is_trained, uint64_t stream, size_t count, examples *gathered,
                          kn_error *error) {
    gathering job = {glyphs, detector, role, is_trained, stream, .all = gathered};
    size_t pixels = detector->networks[role].plan.pixels;
    examples_free(gathered);
    bool has_room = make_room(gathered, pixels, count);
    for (size_t i = 0; i < SCENES_AT_ONCE; i++)
        has_room &= make_room(&job.of_scenes[i], pixels, MOST_A_SCENE);
#pragma omp parallel if (has_room)
    if (has_room) {
        studio self = {.drawn.shapes = glyphs, .scene.detector = detector};
        gather_in_team(&job, &self);
        kn_scene_free(&self.scene);
        free(self.glyphs.at);
    }
    for (size_t i = 0; i < SCENES_AT_ONCE; i++)
        examples_free(&job.of_scenes[i]);
    return has_room && !job.has_failed ? KN_OK : KN_FAIL_MEMORY(error, "the examples");
}
