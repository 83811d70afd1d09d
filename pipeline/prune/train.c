#include "pipeline/prune/train.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/system.h"
#include "pipeline/run/driver.h"

/* Long enough to keep any back end busy. */
enum { LAG = 4096 };

#define TOO_SURE 0.9F

typedef struct training {
    const kn_trainer *trainer;
    const kn_model *model;
    kn_dataset lessons;
    uint64_t drawn, frames;
    uint32_t threads;
    kn_driver driver;
    kn_reward rewards[KN_POLLED_AT_ONCE];
} training;

/* A frame's tag is its class. */
static kn_status produce(void *context, kn_filler *filler, kn_error *error) {
    training *self = context;
    if (self->drawn == self->frames ||
        (self->trainer->is_stopped && self->trainer->is_stopped(self->trainer->context)))
        return KN_ENDED;
    KN_TRY(kn_filler_reserve(filler, false, KN_FOREVER, error));
    size_t count = KN_MIN(filler->buffer.capacity, self->frames - self->drawn);
#ifdef _OPENMP
#pragma omp parallel for schedule(dynamic, 32) num_threads(self->threads)
#endif
    for (size_t i = 0; i < count; i++)
        filler->buffer.tags[i] =
            (uint64_t)self->lessons.draw(self->lessons.context, self->drawn + i,
                                         filler->buffer.frames + i * self->model->plan.pixels);
    self->drawn += filler->filled = count;
    return kn_filler_submit(filler, error);
}

/* Naming any other class takes from the winner's lead, and leaves the weights' sum as it was. */
static kn_reward doubt(const kn_model *model, kn_answer answer) {
    uint32_t classes = model->classes.count;
    uint64_t key = kn_key(model->plan.seed, KN_FOR_PRUNING, answer.sequence);
    uint32_t other = (answer.class_index + 1 + kn_draw_below(key, 0, classes - 1)) % classes;
    return (kn_reward){answer.sequence, answer.confidence > TOO_SURE ? KN_LABEL : KN_NONE, other};
}

static kn_status judge(void *context, const kn_answer *answers, size_t count, kn_error *error) {
    training *self = context;
    for (size_t i = 0; i < count; i++)
        self->rewards[i] = (int32_t)answers[i].tag == KN_NO_CLASS
                               ? doubt(self->model, answers[i])
                               : kn_judge_by_class(answers[i], (int32_t)answers[i].tag, true);
    return kn_pipeline_reward(self->driver.pipeline, self->rewards, count, error);
}

static kn_status run(training *self, kn_pipeline *pipeline, kn_error *error) {
    kn_host_stages stages = {produce, judge, .context = self, .idle_ms = KN_FOREVER};
    KN_TRY(kn_drive(&self->driver, pipeline, stages, error));
    return self->drawn < self->frames ? KN_ENDED : kn_pipeline_sync(pipeline, error);
}

kn_status kn_train(const kn_trainer *trainer, kn_model *model, kn_dataset lessons, uint64_t frames,
                   kn_error *error) {
    training *self = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, "training");
    kn_pipeline_settings settings = trainer->pipeline;
    settings.learn = 1;
    settings.live = 0;
    settings.lag = LAG;
    settings.expected_frames = (frames + KN_TICK - 1) / KN_TICK * KN_TICK;
    self->trainer = trainer;
    self->model = model;
    self->lessons = lessons;
    self->frames = settings.expected_frames;
    self->threads = settings.threads ? settings.threads : kn_default_threads();
    kn_pipeline *pipeline;
    kn_status status = kn_pipeline_open(model, &settings, &pipeline, error);
    if (status == KN_OK)
        status = run(self, pipeline, error);
    kn_pipeline_close(pipeline);
    free(self);
    return status;
}
