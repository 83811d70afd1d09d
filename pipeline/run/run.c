/* The two host stages of the usual wiring: a source produces, and its labels judge. */
#include "kenyon/run.h"

#include <stdlib.h>

#include "base/sized.h"
#include "kenyon/checkpoints.h"
#include "kenyon/recording.h"
#include "pipeline/core/internal.h"
#include "pipeline/run/checkpointer.h"
#include "pipeline/run/driver.h"
#include "pipeline/run/leftovers.h"
#include "producers/source/source.h"

enum { IDLE_CALL_MS = 100, TAGGED_AT_ONCE = 2048 };

typedef struct run {
    kn_pipeline *pipeline;
    kn_source *source;
    kn_run_settings settings;
    bool learns;
    uint32_t class_of_label[KN_MAX_CLASSES];
    /* One more batch of origins than the pipeline has buffers, since a reading pipeline frees a
     * buffer while the judge still looks at its answers. */
    kn_origin *origins;
    kn_hint *hints; /* of the buffer that is being filled; NULL unless the source has a detector */
    size_t origin_batches, batch;
    size_t batch_sizes[KN_MAX_DEPTH + 1];
    size_t produced_batch;              /* where the next buffer's origins go */
    size_t judged_batch, judged_frames; /* where the next answer's origin is */
    kn_recorder *recorder;
    kn_checkpointer checkpointer;
    kn_driver driver;
    kn_reward rewards[KN_POLLED_AT_ONCE];
} run;

void kn_run_defaults(kn_run_settings *settings, size_t size) {
    kn_run_settings defaults = {.checkpoint_ms = 60000};
    kn_settings_give(settings, size, &defaults, sizeof defaults);
}

typedef struct tagging {
    uint64_t *tags;
    const kn_origin *origins;
} tagging;

static size_t tag_range(void *context, size_t first, size_t end) {
    const tagging *self = context;
    for (size_t i = first; i < end; i++)
        self->tags[i] = self->origins[i].index;
    return end;
}

static kn_status produce(void *context, kn_filler *filler, kn_error *error) {
    run *self = context;
    kn_origin *origins = self->origins + self->produced_batch * self->batch;
    KN_TRY(kn_filler_reserve(filler, false, KN_FOREVER, error));
    KN_TRY(kn_source_read(self->source, filler->buffer.frames, origins, self->batch,
                          &filler->filled, error));
    kn_workers_spread(self->source->context.workers, KN_WORK_READ, filler->filled, TAGGED_AT_ONCE,
                      tag_range, &(tagging){filler->buffer.tags, origins});
    for (size_t i = 0; self->hints && i < filler->filled; i++)
        self->hints[i] = origins[i].hint;
    filler->hints = self->hints;
    self->batch_sizes[self->produced_batch] = filler->filled;
    self->produced_batch = (self->produced_batch + 1) % self->origin_batches;
    return kn_filler_submit(filler, error);
}

static void interrupt(void *context) {
    run *self = context;
    kn_source_interrupt(self->source);
}

static const kn_origin *next_origins(run *self, size_t count) {
    const kn_origin *origins =
        self->origins + self->judged_batch * self->batch + self->judged_frames;
    self->judged_frames += count;
    if (count > 0 && self->judged_frames == self->batch_sizes[self->judged_batch]) {
        self->judged_batch = (self->judged_batch + 1) % self->origin_batches;
        self->judged_frames = 0;
    }
    return origins;
}

static kn_status reward(run *self, const kn_answer *answers, const kn_origin *origins, size_t count,
                        kn_error *error) {
    for (size_t i = 0; i < count; i++) {
        int32_t label = origins[i].label;
        int32_t truth = label == KN_NO_LABEL ? KN_NO_LABEL : (int32_t)self->class_of_label[label];
        self->rewards[i] = kn_judge_by_class(answers[i], truth, self->settings.teach);
    }
    return kn_pipeline_reward(self->pipeline, self->rewards, count, error);
}

static kn_status judge(void *context, const kn_answer *answers, size_t count, kn_error *error) {
    run *self = context;
    const kn_run_settings *settings = &self->settings;
    const kn_origin *origins = next_origins(self, count);
    if (self->learns)
        KN_TRY(reward(self, answers, origins, count, error));
    if (settings->observer) {
        kn_status status = settings->observer(settings->context, answers, origins, count, error);
        if (status > KN_ENDED)
            return status;
    }
    /* The run then winds up as usual, and closing the recorder gives the cause. */
    if (self->recorder && kn_recorder_check(self->recorder, NULL) != KN_OK)
        interrupt(self);
    /* Not in the background, since the observer may sync. */
    kn_checkpointer *checkpointer = &self->checkpointer;
    return kn_checkpointer_is_due(checkpointer) ? kn_checkpointer_save(checkpointer, error) : KN_OK;
}

static kn_status match_source(run *self, kn_error *error) {
    const kn_plan *plan = &kn_pipeline_model(self->pipeline)->plan;
    kn_source_info info;
    kn_source_describe(self->source, &info, sizeof info);
    if (info.width != plan->width || info.height != plan->height)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "the source's frames are %ux%u, but the model is for %ux%u", info.width,
                       info.height, plan->width, plan->height);
    for (uint32_t label = 0; self->learns && label < info.labels; label++)
        KN_TRY(kn_pipeline_class(self->pipeline, kn_source_label_name(self->source, label),
                                 &self->class_of_label[label], error));
    return KN_OK;
}

static kn_status prepare_files(run *self, kn_error *error) {
    const kn_run_settings *settings = &self->settings;
    kn_checkpointer_open(&self->checkpointer, self->pipeline, settings->checkpoint,
                         settings->checkpoint_ms);
    self->checkpointer.most_dated = (uint32_t)settings->dated_checkpoints;
    if (settings->dated_checkpoints > KN_MAX_CHECKPOINTS)
        return KN_FAIL(error, KN_ERR_LIMIT, "dated_checkpoints must be at most %d",
                       KN_MAX_CHECKPOINTS);
    if (self->checkpointer.path)
        KN_TRY(kn_model_check_path(settings->checkpoint, error));
    if (!settings->record)
        return KN_OK;
    return kn_recorder_attach(self->pipeline, settings->record, &self->recorder, error);
}

static kn_status set_up(run *self, const kn_run_settings *asked, kn_error *error) {
    const kn_pipeline_settings *shape = kn_pipeline_settings_of(self->pipeline);
    self->learns = kn_pipeline_mode(self->pipeline)->learns;
    self->batch = shape->batch;
    self->origin_batches = (size_t)shape->depth + 1;
    if (!(self->origins = calloc(self->origin_batches * self->batch, sizeof *self->origins)))
        return KN_FAIL_MEMORY(error, "a run");
    kn_run_defaults(&self->settings, sizeof self->settings);
    KN_TRY(kn_settings_take(&self->settings, sizeof self->settings, asked, error));
    if (self->source->settings.detector && self->source->info.has_pictures &&
        !(self->hints = calloc(self->batch, sizeof *self->hints)))
        return KN_FAIL_MEMORY(error, "a run");
    KN_TRY(match_source(self, error));
    return prepare_files(self, error);
}

static kn_status teach_detector(void *pipeline, const kn_window_lesson *lessons, size_t count,
                                kn_error *error) {
    return kn_pipeline_teach_detector(pipeline, lessons, count, error);
}

static kn_status run_stages(run *self, kn_error *error) {
    kn_context *context = &self->source->context;
    kn_host_stages stages = {produce, judge, interrupt, self, IDLE_CALL_MS};
    KN_TRY(kn_clear_leftovers(self->pipeline, error));
    context->teach = self->learns ? teach_detector : NULL;
    context->pupil = self->pipeline;
    kn_status status = kn_drive(&self->driver, self->pipeline, stages, error);
    context->teach = NULL;
    return status == KN_OK ? kn_pipeline_sync(self->pipeline, error) : status;
}

kn_status kn_run(kn_pipeline *pipeline, kn_source *source, const kn_run_settings *settings,
                 kn_error *error) {
    run *self = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, "a run");
    self->pipeline = pipeline;
    self->source = source;
    kn_status status = set_up(self, settings, error);
    if (status == KN_OK)
        status = run_stages(self, error);
    kn_status closed = kn_recorder_close(self->recorder, status == KN_OK ? error : NULL);
    free(self->origins);
    free(self->hints);
    free(self);
    return status == KN_OK ? closed : status;
}
