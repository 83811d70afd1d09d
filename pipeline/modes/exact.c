/* Turns the cursors into work for the engine. This is where the lag is kept: window n is answered
 * from the table that learning left at the end of window n - 2. */
#include "base/error.h"
#include "pipeline/core/pipeline.h"
#include "pipeline/modes/exact.h"

static kn_span span_from(kn_pipeline *pipeline, uint64_t batch_number, uint64_t sequence,
                         uint64_t end) {
    return (kn_span){.sequence = sequence,
                     .slot = (uint32_t)(batch_number % pipeline->settings.depth),
                     .first = (uint32_t)(sequence - kn_batch_at(pipeline, batch_number)->first),
                     .count = (uint32_t)(end - sequence)};
}

/* While learning, no span crosses a buffer's, a window's or a tick's end. */
static uint64_t span_end(const kn_batch *batch, uint64_t sequence, uint64_t window_end) {
    uint64_t tick_end = (sequence / KN_TICK + 1) * KN_TICK;
    return KN_MIN(batch->end, KN_MIN(window_end, tick_end));
}

static uint32_t table_of_window(const kn_pipeline *pipeline, uint64_t window) {
    return kn_kept_lag(pipeline) > 0 ? (uint32_t)(window % 2) : KN_TABLE_NOW;
}

static bool is_class_pending(const kn_pipeline *pipeline) {
    return pipeline->learner_classes < pipeline->classes.count;
}

static kn_status grow_classes(kn_pipeline *pipeline, kn_error *error) {
    while (is_class_pending(pipeline) &&
           pipeline->class_starts[pipeline->learner_classes] == pipeline->taught) {
        kn_span span = {.classes = ++pipeline->learner_classes};
        KN_TRY(pipeline->engine->grow(pipeline->engine, span, pipeline->last_learning,
                                      pipeline->last_output, &pipeline->last_learning, error));
        pipeline->tables[KN_TABLE_NOW].ready = pipeline->last_learning;
    }
    return KN_OK;
}

/* KN_AGAIN when the next span still lacks a reward. */
static kn_status teach_span(kn_pipeline *pipeline, bool flush, kn_error *error) {
    kn_batch *batch = kn_batch_at(pipeline, pipeline->freed_batches);
    uint64_t window_end = kn_window_end(pipeline->taught, pipeline->settings.lag);
    uint64_t end = span_end(batch, pipeline->taught, window_end);
    KN_TRY(grow_classes(pipeline, error));
    if (is_class_pending(pipeline))
        end = KN_MIN(end, pipeline->class_starts[pipeline->learner_classes]);
    if (end > pipeline->rewarded && !flush)
        return KN_AGAIN;
    end = KN_MIN(end, pipeline->rewarded);
    kn_span span = span_from(pipeline, pipeline->freed_batches, pipeline->taught, end);
    span.classes = pipeline->learner_classes;
    span.table =
        end == window_end ? table_of_window(pipeline, pipeline->taught_window) : KN_TABLE_NOW;
    KN_TRY(pipeline->engine->learn(pipeline->engine, span, pipeline->last_learning, 0,
                                   &pipeline->last_learning, error));
    batch->last_use = pipeline->last_learning;
    pipeline->taught = end;
    if (end == window_end) {
        pipeline->tables[span.table] = (kn_table_state){pipeline->last_learning, span.classes};
        pipeline->taught_window++;
    }
    return KN_OK;
}

static void free_batches(kn_pipeline *pipeline) {
    uint64_t spent = kn_is_exact(pipeline) ? pipeline->taught : pipeline->polled;
    while (pipeline->freed_batches < pipeline->submitted_batches &&
           kn_batch_at(pipeline, pipeline->freed_batches)->end <= spent) {
        pipeline->freed_batches++;
        pthread_cond_signal(&pipeline->slot_freed);
    }
    pipeline->asked_batches = KN_MAX(pipeline->asked_batches, pipeline->freed_batches);
}

static bool may_ask(const kn_pipeline *pipeline) {
    uint64_t windows_ahead = pipeline->settings.lag > 0;
    /* A live batch is one span, and is asked at once: no later lesson may get ahead of it. */
    uint64_t most_spans = pipeline->settings.live ? KN_MAX_DEPTH : KN_LANE_TASKS;
    return pipeline->asked < pipeline->submitted &&
           pipeline->asked_spans - pipeline->polled_spans < most_spans &&
           pipeline->asked_window <= pipeline->taught_window + windows_ahead;
}

static kn_status ask_span(kn_pipeline *pipeline, kn_error *error) {
    while (kn_batch_at(pipeline, pipeline->asked_batches)->end == pipeline->asked)
        pipeline->asked_batches++;
    const kn_batch *batch = kn_batch_at(pipeline, pipeline->asked_batches);
    uint64_t window_end = kn_window_end(pipeline->asked, pipeline->settings.lag);
    uint64_t end =
        kn_is_exact(pipeline) ? span_end(batch, pipeline->asked, window_end) : batch->end;
    kn_span span = span_from(pipeline, pipeline->asked_batches, pipeline->asked, end);
    span.table = table_of_window(pipeline, pipeline->asked_window);
    span.classes = pipeline->tables[span.table].classes;
    span.flags = kn_is_exact(pipeline) ? 0 : KN_SPAN_NEVER_LEARNED;
    KN_TRY(pipeline->engine->answer(pipeline->engine, span, batch->encoded,
                                    pipeline->tables[span.table].ready, &pipeline->last_output,
                                    error));
    pipeline->spans[pipeline->asked_spans++ % KN_COUNT(pipeline->spans)] =
        (kn_asked_span){span, pipeline->last_output};
    pipeline->asked = end;
    pipeline->asked_window += kn_is_exact(pipeline) && end == window_end;
    pthread_cond_signal(&pipeline->span_asked);
    kn_notifier_wake(&pipeline->notifier);
    return KN_OK;
}

static kn_status advance(kn_pipeline *pipeline, bool flush, kn_error *error) {
    free_batches(pipeline);
    while (pipeline->taught < pipeline->rewarded) {
        kn_status status = teach_span(pipeline, flush, error);
        if (status == KN_AGAIN)
            break;
        KN_TRY(status);
        free_batches(pipeline);
    }
    if (flush)
        KN_TRY((pipeline->settings.live ? kn_live_teach : grow_classes)(pipeline, error));
    while (may_ask(pipeline))
        KN_TRY(ask_span(pipeline, error));
    kn_schedule *schedule = pipeline->engine->schedule;
    return schedule->flush ? schedule->flush(schedule, error) : KN_OK;
}

kn_status kn_pipeline_advance(kn_pipeline *pipeline, bool flush, kn_error *error) {
    kn_error cause;
    return kn_pipeline_stick(pipeline, advance(pipeline, flush, &cause), &cause, error);
}
