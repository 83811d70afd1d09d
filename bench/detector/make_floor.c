/* Teaches a model's network "nothing here", for scripts/make-bundled-model. The new output's
 * weights are taken from every digit's, so each answer stays what it was, and the output costs no
 * time: its score is always 0. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "bench/detector/canvas.h"
#include "kenyon/finder.h"
#include "pipeline/model/format.h"
#include "pipeline/prune/prune.h"
#include "producers/pen/pen.h"
#include "producers/source/augment.h"
#include "stages/model.h"
#include "stages/rules.h"

enum { SIDE = MNIST_SIDE, PIXELS = MNIST_PIXELS, DIGITS = 10, STREAM = 200 };
enum { EXAMPLES = 400000, PASSES = 4, DRAWN_SIDE = 72 };

typedef struct example {
    bool is_digit, is_noise;
    int32_t best[2]; /* for each tier */
    uint32_t active[2];
} example;

typedef struct job {
    mnist digits;
    shapes glyphs;
    kn_model *model;
    kn_ops ops;
    kn_window_network cells; /* the model's */
    example *examples;
    uint32_t *activity;
    float *nothing;
} job;

/* --- Frames --- */

/* Digits come this way too, or the output would learn the fonts' style. */
static const shape *choose_glyph(const shapes *all, dice *random, bool is_digit) {
    static const char no_twin[] = "ACEFHKMNPRUVWXYacdefhkmnprtuvwxyDJLT";
    if (chance(random, is_digit ? 0.5F : 0.3F))
        return any_of(random, !is_digit              ? &all->penned_letters
                              : chance(random, 0.7F) ? &all->written
                                                     : &all->penned);
    const shape *font = any_font(random, all, chance(random, 0.7F) ? HANDWRITTEN : PRINTED);
    return &font[is_digit ? (int)below(random, DIGITS)
                          : character_index(no_twin[below(random, sizeof no_twin - 1)])];
}

static kn_status draw_glyph(canvas *on, kn_finder *finder, bool is_digit, uint8_t *frame) {
    dice *random = &on->random;
    const shape *glyph = choose_glyph(on->shapes, random, is_digit);
    float size = fmaxf(fmaxf(glyph->bottom - glyph->top, glyph->right - glyph->left), 8),
          down = 40 / size;
    placement at = {(DRAWN_SIDE - CANVAS_WIDTH) / 2.0F, (DRAWN_SIDE - CANVAS_HEIGHT) / 2.0F,
                    down * expf(around(random, 0.4F)), down, 0.1F + around(random, 0.55F)};
    for (int at_pixel = 0; at_pixel < DRAWN_SIDE * CANVAS_WIDTH; at_pixel++)
        on->tones[at_pixel] = 1;
    paint_shape(on, at, glyph, fmaxf(between(random, 0.02F, 0.08F) * size - glyph->depth, 0),
                no_slot, full_ink);
    for (int at_pixel = 0; at_pixel < DRAWN_SIDE * CANVAS_WIDTH; at_pixel++)
        on->pixels[at_pixel] = (uint8_t)(255 * on->tones[at_pixel]);
    return kn_finder_normalise(finder, &(kn_grey){on->pixels, DRAWN_SIDE, DRAWN_SIDE, CANVAS_WIDTH},
                               frame, NULL);
}

/* Specks of several sizes, or every pixel at random. */
static void draw_noise(dice *random, uint8_t *frame) {
    kn_draw_noise(kn_mix(random->key), SIDE, SIDE, frame);
    for (size_t at = chance(random, 0.25F) ? 0 : PIXELS; at < PIXELS; at++)
        frame[at] = (uint8_t)below(random, 256);
}

static kn_status draw_frame(const job *self, canvas *on, kn_finder *finder, size_t index,
                            uint8_t *frame) {
    dice *random = &on->random;
    *random = dice_for(STREAM, index);
    bool is_digit = self->examples[index].is_digit = chance(random, 0.55F);
    if (!is_digit && chance(random, 0.08F)) {
        self->examples[index].is_noise = true;
        draw_noise(random, frame);
        return KN_OK;
    }
    if (!is_digit || chance(random, 0.2F))
        KN_TRY(draw_glyph(on, finder, is_digit, frame));
    else if (chance(random, 0.15F))
        (chance(random, 0.3F) ? kn_pen_draw : kn_pen_draw_rare)(STREAM, index, SIDE, SIDE, frame);
    else
        memcpy(frame,
               self->digits.frames + (size_t)below(random, (uint32_t)self->digits.count) * PIXELS,
               PIXELS);
    if (chance(random, is_digit ? 0.5F : 0.8F))
        kn_augment(STREAM, index, SIDE, SIDE, frame);
    return KN_OK;
}

/* --- Examples --- */

enum { AT_ONCE = 32 };

static void score(const job *self, size_t index) {
    const kn_model *model = self->model;
    example *known = &self->examples[index];
    for (uint32_t tier = 0; tier < 2; tier++) {
        int32_t scores[KN_CLASS_GROUP];
        known->active[tier] = self->ops.score(&model->plan, kn_tier_at(&model->plan, tier),
                                              self->activity + index * model->plan.words,
                                              model->weights, DIGITS, scores);
        known->best[tier] = scores[0];
        for (size_t digit = 1; digit < DIGITS; digit++)
            known->best[tier] = KN_MAX(known->best[tier], scores[digit]);
    }
}

static kn_status gather_run(const job *self, canvas *on, kn_finder *finder, size_t first,
                            kn_window_scratch *scratch) {
    uint8_t frames[AT_ONCE * PIXELS];
    const uint32_t *fired;
    size_t words = self->model->plan.words;
    for (size_t i = 0; i < AT_ONCE; i++)
        KN_TRY(draw_frame(self, on, finder, first + i, frames + i * PIXELS));
    KN_TRY(
        kn_window_network_fire(&self->cells, &self->ops, frames, AT_ONCE, scratch, &fired, NULL));
    memcpy(self->activity + first * words, fired, AT_ONCE * words * sizeof *fired);
    for (size_t i = 0; i < AT_ONCE; i++)
        score(self, first + i);
    return KN_OK;
}

static kn_status gather(const job *self, kn_error *error) {
    int failures = 0;
#pragma omp parallel reduction(+ : failures)
    {
        canvas on = {.shapes = &self->glyphs, .cosine = 1};
        kn_window_scratch scratch = {0};
        kn_finder *finder = NULL;
        failures += kn_finder_open(SIDE, SIDE, &finder, NULL) != KN_OK;
#pragma omp for schedule(dynamic)
        for (size_t first = 0; first < EXAMPLES; first += AT_ONCE)
            failures += failures || gather_run(self, &on, finder, first, &scratch) != KN_OK;
        kn_finder_close(finder);
        kn_window_scratch_free(&scratch);
    }
    return failures ? KN_FAIL_MEMORY(error, "the examples") : KN_OK;
}

/* --- Logistic regression --- */

/* Leads for each active cell. At `middle` a frame is as likely a digit as not. Each digit that the
 * early cells pass on costs much time, so they give digits more weight. */
static const struct {
    float middle, softness, digit_weight, rate;
} aims[2] = {[KN_MAIN_TIER] = {0.7F, 1.5F, 0.3F, 0.05F}, [KN_EARLY_TIER] = {3.4F, 2, 0.9F, 0.1F}};

/* The main cells put noise further from the digits than letters can be. The early ones pass it on
 * in any case. */
#define NOISE_MARGIN 3.0F
#define NOISE_WEIGHT 6.0F

static void learn_example(job *self, uint32_t tier, size_t index, float rate) {
    const kn_plan *plan = &self->model->plan;
    const example *known = &self->examples[index];
    const uint32_t *activity = self->activity + index * plan->words;
    kn_tier range = kn_tier_at(plan, tier);
    float lead = (float)known->best[tier];
    for (size_t word = range.first / 32; word < range.end / 32; word++)
        for (uint32_t bits = activity[word]; bits; bits &= bits - 1)
            lead -= self->nothing[32 * word + (size_t)__builtin_ctz(bits)];
    uint32_t active = known->active[tier];
    lead /= (float)(tier == KN_EARLY_TIER ? active + plan->early_cells / 16
                                          : KN_MAX(active, kn_least_active(plan, false)));
    bool is_noise = known->is_noise && tier == KN_MAIN_TIER;
    lead += is_noise ? NOISE_MARGIN : 0;
    rate *= is_noise ? NOISE_WEIGHT : 1;
    float as_digit = 1 / (1 + expf((aims[tier].middle - lead) / aims[tier].softness));
    float step = rate * (known->is_digit ? aims[tier].digit_weight * (as_digit - 1) : as_digit);
    for (size_t word = range.first / 32; word < range.end / 32 && fabsf(step) > 0.001F * rate;
         word++)
        for (uint32_t bits = activity[word]; bits; bits &= bits - 1)
            self->nothing[32 * word + (size_t)__builtin_ctz(bits)] += step;
}

/* The nearest weight for the output that leaves every digit's within the clip. */
static float within_clip(const kn_model *model, uint32_t cell, float weight) {
    for (uint32_t digit = 0; digit < DIGITS; digit++) {
        float own = model->weights[kn_weight_at(&model->plan, digit, cell)],
              clip = (float)model->plan.clip;
        weight = fminf(fmaxf(weight, own - clip), own + clip);
    }
    return weight;
}

static void learn(job *self) {
    enum { BETWEEN_CLIPS = 4096, STEPS = PASSES * EXAMPLES };
#pragma omp parallel for
    for (uint32_t tier = 0; tier < 2; tier++) {
        kn_tier range = kn_tier_at(&self->model->plan, tier);
        for (size_t step = 1; step <= STEPS; step++) {
            learn_example(self, tier, step % EXAMPLES,
                          aims[tier].rate * (float)(STEPS - step) / STEPS);
            for (uint32_t cell = range.first;
                 (STEPS - step) % BETWEEN_CLIPS == 0 && cell < range.end; cell++)
                self->nothing[cell] = within_clip(self->model, cell, self->nothing[cell]);
        }
    }
}

static void subtract(const job *self) {
    kn_model *model = self->model;
    for (uint32_t cell = 0; cell < model->plan.cells; cell++)
        for (uint32_t digit = 0; digit < DIGITS; digit++) {
            size_t at = kn_weight_at(&model->plan, digit, cell);
            model->weights[at] = (int16_t)(model->weights[at] - lroundf(self->nothing[cell]));
            model->average[at] = model->weights[at] * 65536;
        }
}

static kn_status prepare(job *self, kn_error *error) {
    const kn_plan *plan = &self->model->plan;
    kn_network untiered = self->model->network;
    if (plan->pixels != PIXELS || !plan->early_cells || self->model->classes.count != DIGITS ||
        plan->floored_classes)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the model must be as make_model writes it");
    untiered.early_cells = 0;
    self->model->network.floored_classes = self->model->plan.floored_classes = DIGITS;
    KN_TRY(kn_ops_vector(&self->ops, "auto", error));
    KN_TRY(kn_window_network_create(&self->cells, &untiered, error));
    memcpy(self->cells.cells.taps, self->model->cells.taps,
           sizeof(uint16_t) * plan->cells * (plan->on + plan->off));
    self->examples = calloc(EXAMPLES, sizeof *self->examples);
    self->activity = calloc(EXAMPLES, plan->words * sizeof *self->activity);
    self->nothing = calloc(plan->padded_cells, sizeof *self->nothing);
    if (!self->examples || !self->activity || !self->nothing)
        return KN_FAIL_MEMORY(error, "the examples");
    return kn_window_network_prepare(&self->cells, &self->ops, error);
}

static kn_status make(job *self, char **words, kn_error *error) {
    KN_TRY(kn_model_check_path(words[5], error));
    KN_TRY(kn_model_load(words[4], &self->model, error));
    KN_TRY(prepare(self, error));
    KN_TRY(mnist_load(&self->digits, words[1], words[2], error));
    KN_TRY(shapes_load(&self->glyphs, words[3], &self->digits, error));
    KN_TRY(gather(self, error));
    learn(self);
    subtract(self);
    KN_TRY(kn_model_save_small(self->model, words[5], error));
    printf("%s: model_hash %016" PRIx64 "\n", words[5], kn_model_hash(self->model));
    return KN_OK;
}

int main(int count, char **words) {
    if (count != 6) {
        fprintf(stderr, "Usage: %s IMAGES LABELS GLYPHS MODEL NEW_MODEL\n", words[0]);
        return 2;
    }
    job self = {0};
    kn_error error;
    kn_status status = make(&self, words, &error);
    if (status != KN_OK)
        fprintf(stderr, "%s: %s\n", words[0], error.message);
    free(self.examples);
    free(self.activity);
    free(self.nothing);
    kn_window_network_free(&self.cells);
    shapes_free(&self.glyphs);
    mnist_free(&self.digits);
    kn_model_free(self.model);
    return status != KN_OK;
}
