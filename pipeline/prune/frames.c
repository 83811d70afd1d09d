/* Pruning with the caller's frames, of which some are held out. */
#include <stdlib.h>

#include "base/sized.h"
#include "pipeline/prune/prune.h"
#include "producers/source/augment.h"

enum { LEAST_ROUND_FRAMES = 1 << 17, USUAL_EARLY_CELLS = 1024, NOISE_ONE_IN = 50 };
enum { HELD_OUT_ONE_IN = 6, MOST_HELD_OUT = 10000, SPOILED_ONE_IN = 5000 };
enum { DRAW_FRAME, DRAW_NOISE };

typedef struct split {
    const kn_plan *plan;
    const uint8_t *frames;
    const int32_t *classes;
    uint32_t count, held_out;
    bool augments;
    uint32_t *order; /* shuffled; the first are held out */
    uint8_t *held_frames;
    int32_t *held_classes;
} split;

void kn_prune_defaults(kn_prune_settings *settings, size_t size) {
    kn_prune_settings defaults = {
        .main_cells = KN_PRUNE_AUTO, .early_cells = KN_PRUNE_AUTO, .passes = 1};
    kn_settings_give(settings, size, &defaults, sizeof defaults);
}

static kn_status take_settings(const kn_model *model, const kn_prune_settings *asked,
                               kn_prune_settings *ours, kn_error *error) {
    kn_prune_defaults(ours, sizeof *ours);
    KN_TRY(kn_settings_take(ours, sizeof *ours, asked, error));
    if (ours->main_cells == KN_PRUNE_AUTO)
        ours->main_cells = kn_ceil_div(model->plan.cells - model->plan.early_cells, 4);
    if (ours->early_cells == KN_PRUNE_AUTO)
        ours->early_cells = ours->main_cells >= 4 * USUAL_EARLY_CELLS ? USUAL_EARLY_CELLS : 0;
    KN_TRY(kn_pipeline_check(ours->pipeline, error));
    return kn_prune_check_sizes(model, ours->main_cells, ours->early_cells, error);
}

kn_status kn_prune_check(const kn_model *model, const kn_prune_settings *settings,
                         kn_error *error) {
    kn_prune_settings ours;
    return take_settings(model, settings, &ours, error);
}

static int32_t copy_frame(const split *self, size_t place, uint8_t *frame) {
    size_t index = self->order[place];
    memcpy(frame, self->frames + index * self->plan->pixels, self->plan->pixels);
    return self->classes[index];
}

static int32_t draw_lesson(const void *context, uint64_t index, uint8_t *frame) {
    const split *self = context;
    const kn_plan *plan = self->plan;
    uint32_t chosen = kn_draw_below(kn_key(plan->seed, KN_FOR_SHUFFLE, index), DRAW_FRAME,
                                    self->count - self->held_out);
    int32_t class_index = copy_frame(self, self->held_out + chosen, frame);
    if (self->augments)
        kn_augment(plan->seed, index, plan->width, plan->height, frame);
    return class_index;
}

static int32_t draw_early_lesson(const void *context, uint64_t index, uint8_t *frame) {
    const kn_plan *plan = ((const split *)context)->plan;
    if (kn_draw_below(kn_key(plan->seed, KN_FOR_SHUFFLE, index), DRAW_NOISE, NOISE_ONE_IN))
        return draw_lesson(context, index, frame);
    kn_draw_noise(kn_key(plan->seed, KN_FOR_PRUNING, index), plan->width, plan->height, frame);
    return KN_NO_CLASS;
}

static kn_status hold_out(split *self, kn_error *error) {
    self->held_out = KN_MIN(self->count / HELD_OUT_ONE_IN, MOST_HELD_OUT);
    self->order = calloc(self->count, sizeof *self->order);
    self->held_frames = calloc(self->held_out, self->plan->pixels);
    self->held_classes = calloc(self->held_out, sizeof *self->held_classes);
    if (!self->order || !self->held_frames || !self->held_classes)
        return KN_FAIL_MEMORY(error, "the frames that are held out");
    uint64_t key = kn_key(self->plan->seed, KN_FOR_PRUNING, UINT64_MAX);
    for (uint32_t i = 0; i < self->count; i++) {
        uint32_t place = kn_draw_below(key, i, i + 1);
        self->order[i] = self->order[place];
        self->order[place] = i;
    }
    for (size_t i = 0; i < self->held_out; i++)
        self->held_classes[i] = copy_frame(self, i, self->held_frames + i * self->plan->pixels);
    return KN_OK;
}

static kn_status check_classes(const split *self, const kn_classes *known, kn_error *error) {
    bool is_taught[KN_MAX_CLASSES] = {0};
    for (size_t place = 0; place < self->count; place++) {
        int32_t class_index = self->classes[self->order[place]];
        if ((uint32_t)class_index >= known->count)
            return KN_FAIL(error, KN_ERR_ARGUMENT,
                           "frame %u has the class %d, but the model has %u", self->order[place],
                           class_index, known->count);
        is_taught[class_index] |= place >= self->held_out;
    }
    for (uint32_t i = 0; i < known->count; i++)
        if (!is_taught[i])
            return KN_FAIL(error, KN_ERR_ARGUMENT,
                           "too few frames have the label '%s': the smaller model learns from "
                           "these frames alone, and would lose that class",
                           known->names[i]);
    return KN_OK;
}

static kn_status prune_split(kn_model *model, split *frames, const kn_prune_settings *settings,
                             kn_model **pruned, kn_error *error) {
    KN_TRY(hold_out(frames, error));
    KN_TRY(check_classes(frames, &model->classes, error));
    uint64_t taught = (uint64_t)settings->passes * (frames->count - frames->held_out);
    kn_pruning how = {
        .main_cells = settings->main_cells,
        .early_cells = settings->early_cells,
        .trainer = {.is_stopped = settings->is_stopped, .context = settings->context},
        .lessons = {draw_lesson, frames},
        .early_lessons = {draw_early_lesson, frames},
        .round_frames = KN_MAX(taught, LEAST_ROUND_FRAMES),
        .final_frames = 2 * KN_MAX(taught, LEAST_ROUND_FRAMES),
        .held_out = {frames->held_frames, frames->held_classes, frames->held_out,
                     frames->held_out / SPOILED_ONE_IN},
        .on_step = settings->on_step,
    };
    kn_pipeline_settings *pipeline = &how.trainer.pipeline;
    kn_pipeline_defaults(pipeline, sizeof *pipeline);
    KN_TRY(kn_settings_take(pipeline, sizeof *pipeline, settings->pipeline, error));
    return kn_prune(model, &how, pruned, error);
}

kn_status kn_model_prune(kn_model *model, const uint8_t *frames, const int32_t *classes,
                         size_t count, const kn_prune_settings *settings, kn_model **pruned,
                         kn_error *error) {
    kn_prune_settings ours;
    *pruned = NULL;
    KN_TRY(take_settings(model, settings, &ours, error));
    if (count < KN_FEWEST_PRUNING_FRAMES || count > INT32_MAX)
        return KN_FAIL(error, KN_ERR_LIMIT, "pruning takes %d to %d labelled frames, not %zu",
                       KN_FEWEST_PRUNING_FRAMES, INT32_MAX, count);
    split self = {&model->plan, frames, classes, (uint32_t)count, .augments = ours.augment != 0};
    kn_status status = prune_split(model, &self, &ours, pruned, error);
    free(self.order);
    free(self.held_frames);
    free(self.held_classes);
    return status;
}
