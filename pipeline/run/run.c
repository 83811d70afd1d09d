/* The two host stages of the usual wiring: a producer thread, and a judge with the labels. */
#include "kenyon/run.h"

#include <stdlib.h>

#include "base/sized.h"
#include "kenyon/recording.h"
#include "pipeline/core/pipeline.h"
#include "pipeline/run/driver.h"

enum { IDLE_CALL_MS = 100, JUDGED_AT_ONCE = 4096 };

typedef struct run {
    kn_pipeline *pipeline;
    kn_source *source;
    kn_run_settings settings;
    uint32_t class_of_label[KN_MAX_CLASSES];
    /* One more batch of origins than the pipeline has buffers, since a reading pipeline frees a
     * buffer while the judge still looks at its answers. */
    kn_origin *origins;
    size_t origin_batches;
    size_t batch_sizes[KN_MAX_DEPTH + 1];
    size_t judged_batch, judged_frames; /* where the next answer's origin is */
    kn_recorder *recorder;
    uint64_t checkpoint_at, checkpoint_rewards; /* of the last checkpoint */
    kn_error producer_error;
    kn_answer answers[JUDGED_AT_ONCE];
    kn_reward rewards[JUDGED_AT_ONCE];
} run;

void kn_run_defaults(kn_run_settings *settings, size_t size) {
    kn_run_settings defaults = {.checkpoint_ms = 60000};
    kn_settings_give(settings, size, &defaults, sizeof defaults);
}

static kn_status produce_batch(run *self, uint64_t number, kn_error *error) {
    kn_buffer buffer;
    size_t count;
    KN_TRY(kn_pipeline_acquire(self->pipeline, &buffer, KN_FOREVER, error));
    size_t place = number % self->origin_batches * buffer.capacity;
    KN_TRY(kn_source_read(self->source, buffer.frames, self->origins + place, buffer.capacity,
                          &count, error));
    for (size_t i = 0; i < count; i++)
        buffer.tags[i] = self->origins[place + i].index;
    self->batch_sizes[number % self->origin_batches] = count;
    return kn_pipeline_submit(self->pipeline, count, error);
}

static void *produce(void *argument) {
    run *self = argument;
    for (uint64_t number = 0; produce_batch(self, number, &self->producer_error) == KN_OK;)
        number++;
    kn_pipeline_finish(self->pipeline);
    return NULL;
}

static kn_reward judge(const run *self, kn_answer answer, int32_t label) {
    int32_t truth = label == KN_NO_LABEL ? KN_NO_LABEL : (int32_t)self->class_of_label[label];
    return kn_judge_by_class(answer, truth, self->settings.teach);
}

/* One poll's answers are from one buffer. */
static const kn_origin *next_origins(run *self, size_t count) {
    const kn_origin *origins =
        self->origins + self->judged_batch * self->pipeline->settings.batch + self->judged_frames;
    self->judged_frames += count;
    if (count > 0 && self->judged_frames == self->batch_sizes[self->judged_batch]) {
        self->judged_batch = (self->judged_batch + 1) % self->origin_batches;
        self->judged_frames = 0;
    }
    return origins;
}

static kn_status judge_answers(run *self, kn_error *error) {
    size_t count;
    kn_status status = kn_pipeline_poll(self->pipeline, self->answers, JUDGED_AT_ONCE, &count,
                                        IDLE_CALL_MS, error);
    if (status != KN_AGAIN)
        KN_TRY(status);
    const kn_origin *origins = next_origins(self, count);
    if (self->pipeline->settings.learn) {
        for (size_t i = 0; i < count; i++)
            self->rewards[i] = judge(self, self->answers[i], origins[i].label);
        KN_TRY(kn_pipeline_reward(self->pipeline, self->rewards, count, error));
    }
    if (!self->settings.observer)
        return KN_OK;
    status = self->settings.observer(self->settings.context, self->answers, origins, count, error);
    return status > KN_ENDED ? status : KN_OK;
}

static kn_status checkpoint_if_due(run *self, kn_error *error) {
    if (!self->settings.checkpoint ||
        (kn_now() - self->checkpoint_at) / KN_MILLISECOND < self->settings.checkpoint_ms)
        return KN_OK;
    kn_statistics counts;
    kn_pipeline_statistics(self->pipeline, &counts, sizeof counts);
    if (counts.rewarded == self->checkpoint_rewards)
        return KN_OK;
    KN_TRY(kn_pipeline_sync(self->pipeline, error));
    KN_TRY(kn_model_save(self->pipeline->model, self->settings.checkpoint, error));
    self->checkpoint_rewards = counts.rewarded;
    self->checkpoint_at = kn_now();
    return KN_OK;
}

static kn_status take_turn(run *self, kn_error *error) {
    KN_TRY(judge_answers(self, error));
    /* The run then winds up as usual, and closing the recorder gives the cause. */
    if (self->recorder && kn_recorder_check(self->recorder, NULL) != KN_OK)
        kn_source_interrupt(self->source);
    return checkpoint_if_due(self, error);
}

static kn_status match_source(run *self, kn_error *error) {
    const kn_plan *plan = &self->pipeline->model->plan;
    kn_source_info info;
    kn_source_describe(self->source, &info, sizeof info);
    if (info.width != plan->width || info.height != plan->height)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "the source's frames are %ux%u, but the model is for %ux%u", info.width,
                       info.height, plan->width, plan->height);
    for (uint32_t label = 0; self->pipeline->settings.learn && label < info.labels; label++)
        KN_TRY(kn_pipeline_class(self->pipeline, kn_source_label_name(self->source, label),
                                 &self->class_of_label[label], error));
    return KN_OK;
}

static kn_status prepare_files(run *self, kn_error *error) {
    self->checkpoint_at = kn_now();
    if (self->settings.checkpoint && self->pipeline->settings.learn)
        KN_TRY(kn_model_check_path(self->settings.checkpoint, error));
    if (!self->settings.record)
        return KN_OK;
    return kn_recorder_attach(self->pipeline, self->settings.record, &self->recorder, error);
}

static kn_status run_stages(run *self, kn_error *error) {
    pthread_t producer;
    KN_TRY(match_source(self, error));
    KN_TRY(prepare_files(self, error));
    KN_TRY(kn_thread_start(&producer, produce, self, error));
    kn_status status = KN_OK;
    while (status == KN_OK)
        status = take_turn(self, error);
    if (status != KN_ENDED) {
        kn_source_interrupt(self->source);
        kn_pipeline_finish(self->pipeline);
    }
    pthread_join(producer, NULL);
    if (status != KN_ENDED)
        return status;
    if (self->producer_error.status > KN_ENDED)
        return kn_error_copy(error, &self->producer_error);
    return kn_pipeline_sync(self->pipeline, error);
}

static kn_status run_and_end_recording(run *self, kn_error *error) {
    kn_status status = run_stages(self, error);
    kn_status closed = kn_recorder_close(self->recorder, status == KN_OK ? error : NULL);
    return status == KN_OK ? closed : status;
}

kn_status kn_run(kn_pipeline *pipeline, kn_source *source, const kn_run_settings *settings,
                 kn_error *error) {
    size_t origin_batches = (size_t)pipeline->settings.depth + 1;
    run *self = calloc(1, sizeof *self);
    kn_origin *origins = calloc(origin_batches * pipeline->settings.batch, sizeof *origins);
    kn_status status = self && origins ? KN_OK : KN_FAIL_MEMORY(error, "a run");
    if (status == KN_OK) {
        self->pipeline = pipeline;
        self->source = source;
        self->origins = origins;
        self->origin_batches = origin_batches;
        kn_run_defaults(&self->settings, sizeof self->settings);
        status = kn_settings_take(&self->settings, sizeof self->settings, settings, error);
    }
    if (status == KN_OK)
        status = run_and_end_recording(self, error);
    free(origins);
    free(self);
    return status;
}
