/* A pipeline's life: opening, syncing, reverting, failing and closing, and the ids of its run. */
#include "pipeline/core/pipeline.h"

#include <stdlib.h>

#include "base/sized.h"
#include "pipeline/backend/auto.h"
#include "pipeline/backend/detector.h"
#include "queue/workers.h"

static const kn_mode_ops *const modes[] = {[KN_MODE_READING] = &kn_reading_mode,
                                           [KN_MODE_EXACT] = &kn_exact_mode,
                                           [KN_MODE_LIVE] = &kn_live_mode};

/* A run starts from the model's weights and sequence. */
static kn_status start_run(kn_pipeline *pipeline, kn_error *error) {
    kn_flow *flow = &pipeline->flow;
    kn_detector_release(flow->detector);
    KN_TRY(kn_detector_as_chosen(flow->model->detector, &pipeline->asked, &flow->detector, error));
    kn_flow_restart(flow);
    pipeline->finished = false;
    pipeline->ended_at = 0;
    pipeline->deadline = (kn_reward_deadline){0};
    pipeline->answer_times.count = 0;
    kn_collapse_guard_free(pipeline->guard);
    pipeline->guard = NULL;
    pipeline->run_number = kn_unique_number();
    return pipeline->mode->load(flow, error);
}

/* The GPU's engine has one thread unless it is told otherwise, but the workers have all cores. */
static kn_status adopt_workers(kn_pipeline *pipeline, kn_error *error) {
    const kn_pipeline_settings *asked = &pipeline->asked.settings;
    kn_workers **workers = &pipeline->flow.workers;
    if (!(*workers = kn_workers_share(asked->workers)))
        KN_TRY(kn_workers_open(asked->threads, workers, error));
    kn_workers_attach_trace(*workers, pipeline->backend.trace);
    return KN_OK;
}

static kn_status set_up(kn_pipeline *pipeline, kn_model *model,
                        const kn_pipeline_settings *settings, kn_error *error) {
    KN_TRY(kn_backend_open(&pipeline->backend, model, settings, error));
    KN_TRY(kn_flow_open(&pipeline->flow, model, &pipeline->backend, error));
    KN_TRY(kn_choices_take(settings, &pipeline->asked, error));
    KN_TRY(adopt_workers(pipeline, error));
    kn_judge_table_open(&pipeline->judges);
    pipeline->mode = modes[pipeline->backend.mode->kind];
    if (pipeline->mode->open)
        KN_TRY(pipeline->mode->open(&pipeline->flow, error));
    return start_run(pipeline, error);
}

kn_status kn_pipeline_open(kn_model *model, const kn_pipeline_settings *settings,
                           kn_pipeline **opened, kn_error *error) {
    *opened = NULL;
    kn_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        return KN_FAIL_MEMORY(error, "a pipeline");
    pthread_mutex_init(&pipeline->mutex, NULL);
    kn_condition_init(&pipeline->slot_freed);
    kn_condition_init(&pipeline->span_asked);
    kn_status status = set_up(pipeline, model, settings, error);
    if (status == KN_OK)
        *opened = pipeline;
    else
        kn_pipeline_close(pipeline);
    return status;
}

void kn_pipeline_close(kn_pipeline *pipeline) {
    if (!pipeline)
        return;
    kn_notifier_close(&pipeline->notifier);
    kn_rehearser_close(&pipeline->rehearser);
    kn_collapse_guard_free(pipeline->guard);
    if (pipeline->flow.mode_state)
        pipeline->mode->close(pipeline->flow.mode_state);
    if (pipeline->flow.workers)
        kn_workers_detach_trace(pipeline->flow.workers, pipeline->backend.trace);
    kn_workers_close(pipeline->flow.workers);
    kn_backend_close(&pipeline->backend);
    kn_flow_close(&pipeline->flow);
    pthread_cond_destroy(&pipeline->slot_freed);
    pthread_cond_destroy(&pipeline->span_asked);
    pthread_mutex_destroy(&pipeline->mutex);
    free(pipeline);
}

kn_model *kn_pipeline_model(const kn_pipeline *pipeline) {
    return pipeline->flow.model;
}

const kn_pipeline_settings *kn_pipeline_settings_of(const kn_pipeline *pipeline) {
    return &pipeline->backend.settings;
}

const kn_mode_traits *kn_pipeline_mode(const kn_pipeline *pipeline) {
    return pipeline->backend.mode;
}

kn_workers *kn_pipeline_workers(const kn_pipeline *pipeline) {
    return pipeline->flow.workers;
}

void kn_pipeline_describe(const kn_pipeline *pipeline, kn_pipeline_settings *settings,
                          size_t size) {
    kn_settings_give(settings, size, &pipeline->backend.settings, sizeof *settings);
}

const char *kn_pipeline_fallback(const kn_pipeline *pipeline) {
    return pipeline->backend.fallback.message;
}

const char *kn_pipeline_reasoning(const kn_pipeline *pipeline) {
    return pipeline->backend.reasoning;
}

/* --- What every call goes through --- */

void kn_stopwatch_start(kn_stopwatch *watch) {
    watch->thread = pthread_self();
    if (!watch->since)
        watch->since = kn_now();
}

void kn_stopwatch_stop(kn_pipeline *pipeline, kn_stage stage) {
    kn_stopwatch *watch = stage == KN_STAGE_PRODUCER ? &pipeline->producing : &pipeline->judging;
    if (!watch->since)
        return;
    watch->total += kn_now() - watch->since;
    kn_trace_end(pipeline->backend.trace,
                 (kn_trace_event){watch->since, .amount = watch->batch, .lane = (uint8_t)stage,
                                  .kind = KN_TRACED_CALLER});
    watch->since = watch->batch = 0;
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

kn_status kn_pipeline_step(kn_pipeline *pipeline, kn_mode_step *step, kn_error *error) {
    kn_flow *flow = &pipeline->flow;
    uint64_t freed_batches = flow->freed_batches, asked_spans = flow->asked_spans;
    kn_error cause;
    kn_status status = step(flow, &cause);
    if (flow->freed_batches != freed_batches)
        pthread_cond_signal(&pipeline->slot_freed);
    if (flow->asked_spans != asked_spans) {
        pthread_cond_signal(&pipeline->span_asked);
        kn_notifier_wake(&pipeline->notifier);
    }
    return kn_pipeline_stick(pipeline, status, &cause, error);
}

/* --- Syncing and reverting --- */

static kn_status await_learning(kn_flow *flow, kn_error *error) {
    return kn_flow_await_learning(flow, KN_NEVER, error);
}

static kn_status sync_model(kn_pipeline *pipeline, kn_error *error) {
    kn_flow *flow = &pipeline->flow;
    KN_TRY(kn_pipeline_step(pipeline, pipeline->mode->drain, error));
    KN_TRY(kn_pipeline_step(pipeline, await_learning, error));
    if (pipeline->ended_at && flow->model->sequence != flow->taught)
        pipeline->ended_at = kn_now();
    kn_error cause;
    kn_status status = pipeline->mode->store(flow, &cause);
    /* Running short of memory changes nothing, and the caller may try again. */
    if (status == KN_ERR_MEMORY)
        return kn_error_copy(error, &cause);
    KN_TRY(kn_pipeline_stick(pipeline, status, &cause, error));
    KN_TELL(flow->taps, synced, flow->model);
    return KN_OK;
}

kn_status kn_pipeline_sync(kn_pipeline *pipeline, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline,
                             pipeline->backend.mode->learns ? sync_model(pipeline, error) : KN_OK);
}

static kn_status revert(kn_pipeline *pipeline, kn_error *error) {
    if (pipeline->flow.freed_batches != pipeline->flow.submitted_batches)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "cannot revert while frames are in flight");
    if (pipeline->flow.taps)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "cannot revert while a recorder is attached");
    KN_TRY(kn_pipeline_step(pipeline, await_learning, error));
    kn_error cause;
    kn_status status = start_run(pipeline, &cause);
    kn_notifier_clear(&pipeline->notifier);
    return kn_pipeline_stick(pipeline, status, &cause, error);
}

kn_status kn_pipeline_revert(kn_pipeline *pipeline, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, revert(pipeline, error));
}

/* --- Taps --- */

static kn_status attach(kn_pipeline *pipeline, kn_tap *tap, kn_error *error) {
    kn_flow *flow = &pipeline->flow;
    for (const kn_tap *other = flow->taps; other; other = other->next)
        if (other->start == tap->start)
            return KN_FAIL(error, KN_ERR_ARGUMENT, "the pipeline has a recorder already");
    if (flow->submitted != flow->judgements.first)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a recording must start before the first frame");
    KN_TRY(tap->start(tap, error));
    tap->next = flow->taps;
    flow->taps = tap;
    for (uint32_t i = flow->model->classes.count; i < flow->classes.count; i++)
        tap->class_added(tap, flow->classes.names[i]);
    return KN_OK;
}

kn_status kn_pipeline_attach(kn_pipeline *pipeline, kn_tap *tap, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, attach(pipeline, tap, error));
}

void kn_pipeline_detach(kn_pipeline *pipeline, kn_tap *tap) {
    pthread_mutex_lock(&pipeline->mutex);
    kn_tap **link = &pipeline->flow.taps;
    while (*link != tap)
        link = &(*link)->next;
    *link = tap->next;
    pthread_mutex_unlock(&pipeline->mutex);
}

/* --- Ids --- */

enum { RUN_DIGITS = 16 };

uint64_t kn_pipeline_run_number(const kn_pipeline *pipeline) {
    return pipeline->run_number;
}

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
