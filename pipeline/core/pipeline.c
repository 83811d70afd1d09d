/* A pipeline's life: opening, failing, closing, and the ids of its run. */
#include <stdlib.h>

#include "base/sized.h"
#include "pipeline/core/pipeline.h"

static kn_status set_up(kn_pipeline *pipeline, const kn_pipeline_settings *settings,
                        kn_error *error) {
    KN_TRY(kn_pipeline_open_engine(pipeline, settings, error));
    for (uint32_t slot = 0; slot < pipeline->settings.depth; slot++) {
        kn_batch *batch = &pipeline->batches[slot];
        batch->tags = calloc(pipeline->settings.batch, sizeof *batch->tags);
        batch->has_reward = calloc(pipeline->settings.batch, sizeof *batch->has_reward);
        if (!batch->tags || !batch->has_reward)
            return KN_FAIL_MEMORY(error, "the buffers");
    }
    if (pipeline->settings.live)
        KN_TRY(kn_live_open(pipeline, error));
    return kn_pipeline_load(pipeline, error);
}

kn_status kn_pipeline_open(kn_model *model, const kn_pipeline_settings *settings,
                           kn_pipeline **opened, kn_error *error) {
    *opened = NULL;
    kn_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        return KN_FAIL_MEMORY(error, "a pipeline");
    pipeline->model = model;
    pthread_mutex_init(&pipeline->mutex, NULL);
    kn_condition_init(&pipeline->slot_freed);
    kn_condition_init(&pipeline->span_asked);
    kn_status status = set_up(pipeline, settings, error);
    if (status == KN_OK)
        *opened = pipeline;
    else
        kn_pipeline_close(pipeline);
    return status;
}

void kn_pipeline_close(kn_pipeline *pipeline) {
    if (!pipeline)
        return;
    kn_notifier_close(pipeline);
    kn_live_close(&pipeline->live);
    if (pipeline->engine)
        pipeline->engine->close(pipeline->engine);
    kn_trace_close(pipeline->trace);
    for (size_t slot = 0; slot < KN_MAX_DEPTH; slot++) {
        free(pipeline->batches[slot].tags);
        free(pipeline->batches[slot].has_reward);
    }
    pthread_cond_destroy(&pipeline->slot_freed);
    pthread_cond_destroy(&pipeline->span_asked);
    pthread_mutex_destroy(&pipeline->mutex);
    free(pipeline);
}

void kn_pipeline_describe(const kn_pipeline *pipeline, kn_pipeline_settings *settings,
                          size_t size) {
    kn_settings_give(settings, size, &pipeline->settings, sizeof pipeline->settings);
}

const char *kn_pipeline_fallback(const kn_pipeline *pipeline) {
    return pipeline->fallback.message;
}

const char *kn_pipeline_reasoning(const kn_pipeline *pipeline) {
    return pipeline->reasoning;
}

static void discount(kn_stopwatch *watch, uint64_t waited) {
    if (watch->since && pthread_equal(watch->thread, pthread_self()))
        watch->since += waited;
}

/* Under `lockstep` the other thread holds the lock for whole tasks, and that wait is not work. */
static void lock_off_the_clock(kn_pipeline *pipeline) {
    uint64_t asked_at = kn_now();
    pthread_mutex_lock(&pipeline->mutex);
    uint64_t waited = kn_now() - asked_at;
    discount(&pipeline->producing, waited);
    discount(&pipeline->judging, waited);
}

kn_status kn_pipeline_enter(kn_pipeline *pipeline, kn_error *error) {
    if (pthread_mutex_trylock(&pipeline->mutex) != 0)
        lock_off_the_clock(pipeline);
    if (pipeline->failure.status == KN_OK)
        return KN_OK;
    return kn_pipeline_leave(pipeline, kn_error_copy(error, &pipeline->failure));
}

kn_status kn_pipeline_leave(kn_pipeline *pipeline, kn_status status) {
    pthread_mutex_unlock(&pipeline->mutex);
    return status;
}

kn_status kn_pipeline_stick(kn_pipeline *pipeline, kn_status status, const kn_error *cause,
                            kn_error *error) {
    if (status <= KN_ENDED)
        return status;
    if (pipeline->failure.status == KN_OK)
        pipeline->failure = *cause;
    pthread_cond_broadcast(&pipeline->slot_freed);
    pthread_cond_broadcast(&pipeline->span_asked);
    kn_notifier_wake(&pipeline->notifier);
    return kn_error_copy(error, &pipeline->failure);
}

enum { RUN_DIGITS = 16 };

/* An id is the run's number in hex, a dash, and the sequence. By hand, as one goes with each line
 * of answers. */
void kn_pipeline_id(const kn_pipeline *pipeline, uint64_t sequence, char id[KN_ID_SIZE]) {
    for (int digit = 0; digit < RUN_DIGITS; digit++)
        id[digit] = "0123456789abcdef"[pipeline->run_number >> (60 - 4 * digit) & 15];
    id[RUN_DIGITS] = '-';
    char *end = id + RUN_DIGITS + 2;
    for (uint64_t rest = sequence; rest >= 10; rest /= 10)
        end++;
    for (*end = '\0'; end > id + RUN_DIGITS + 1; sequence /= 10)
        *--end = (char)('0' + sequence % 10);
}

kn_status kn_pipeline_sequence(const kn_pipeline *pipeline, const char *id, uint64_t *sequence,
                               kn_error *error) {
    char ours[KN_ID_SIZE];
    *sequence = strlen(id) > RUN_DIGITS ? strtoull(id + RUN_DIGITS + 1, NULL, 10) : 0;
    kn_pipeline_id(pipeline, *sequence, ours);
    if (strcmp(id, ours) != 0)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the id '%.64s' is not from this run", id);
    return KN_OK;
}
