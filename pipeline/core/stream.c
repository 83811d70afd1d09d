/* Frames in and answers out. */
#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "pipeline/core/state.h"
#include "stages/network.h"

/* Waits to be signalled. If a missing reward is what stands in the way, its deadline runs. */
static kn_status await(kn_pipeline *pipeline, pthread_cond_t *change, uint64_t deadline,
                       bool is_held_up, kn_error *error) {
    uint64_t reward_due = KN_NEVER;
    if (is_held_up && kn_is_exact(pipeline) && pipeline->rewarded < pipeline->polled) {
        if (!pipeline->held_up_since)
            pipeline->held_up_since = kn_now();
        reward_due =
            pipeline->held_up_since + pipeline->settings.reward_deadline_ms * KN_MILLISECOND;
    }
    if (reward_due != KN_NEVER && kn_now() >= reward_due) {
        kn_error cause;
        kn_error_write(&cause, KN_ERR_DEADLINE, 0, "frame %" PRIu64 " got no reward within %u ms",
                       pipeline->rewarded, pipeline->settings.reward_deadline_ms);
        return kn_pipeline_stick(pipeline, cause.status, &cause, error);
    }
    bool woken = kn_condition_wait(change, &pipeline->mutex, KN_MIN(deadline, reward_due));
    if (pipeline->failure.status != KN_OK)
        return kn_error_copy(error, &pipeline->failure);
    return woken || reward_due < deadline ? KN_OK : KN_AGAIN;
}

static bool is_full(const kn_pipeline *pipeline) {
    return pipeline->acquired_batches - pipeline->freed_batches == pipeline->settings.depth;
}

static kn_status acquire(kn_pipeline *pipeline, kn_buffer *buffer, uint64_t deadline,
                         kn_error *error) {
    if (pipeline->acquired_batches - pipeline->submitted_batches == pipeline->settings.depth)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "all %u buffers are held: submit one first",
                       pipeline->settings.depth);
    while (!pipeline->finished && is_full(pipeline))
        KN_TRY(await(pipeline, &pipeline->slot_freed, deadline, true, error));
    if (pipeline->finished)
        return KN_ENDED;
    uint64_t slot = pipeline->acquired_batches++ % pipeline->settings.depth;
    *buffer = (kn_buffer){pipeline->engine->slots[slot].frames, pipeline->batches[slot].tags,
                          pipeline->settings.batch};
    if (!pipeline->started_at)
        pipeline->started_at = kn_now();
    kn_stopwatch_start(&pipeline->producing);
    return KN_OK;
}

kn_status kn_pipeline_acquire(kn_pipeline *pipeline, kn_buffer *buffer, int timeout_ms,
                              kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, acquire(pipeline, buffer, kn_deadline(timeout_ms), error));
}

static void clear_stray_bits(const kn_plan *plan, uint8_t *packed, size_t count) {
    uint64_t columns = UINT64_MAX >> (64 - plan->width), row;
    for (size_t at = 0; at < count * kn_packed_size(plan); at += sizeof row) {
        memcpy(&row, packed + at, sizeof row);
        row &= columns;
        memcpy(packed + at, &row, sizeof row);
    }
}

static kn_status encode_batch(kn_pipeline *pipeline, uint32_t slot, kn_error *error) {
    kn_batch *batch = &pipeline->batches[slot];
    uint8_t *frames = pipeline->engine->slots[slot].frames;
    kn_span span = {.sequence = batch->first,
                    .slot = slot,
                    .count = (uint32_t)(batch->end - batch->first),
                    .flags = batch->is_packed ? KN_SPAN_PACKED : 0};
    if (batch->is_packed)
        clear_stray_bits(&pipeline->model->plan, frames, span.count);
    /* The answers must wait for these lessons, so their cells go first. */
    KN_TRY(kn_live_teach(pipeline, error));
    KN_TRY(pipeline->engine->encode(pipeline->engine, span, batch->last_use, 0, &batch->encoded,
                                    error));
    if (pipeline->tap)
        pipeline->tap->frames(pipeline->tap, frames, batch->is_packed, batch->tags, span.count);
    return KN_OK;
}

static kn_status submit(kn_pipeline *pipeline, size_t count, bool is_packed, kn_error *error) {
    if (pipeline->finished)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "frames were submitted after the stream finished");
    if (pipeline->submitted_batches == pipeline->acquired_batches)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "no buffer is held: acquire one first");
    if (count > pipeline->settings.batch)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "%zu frames do not fit a buffer of %u", count,
                       pipeline->settings.batch);
    uint32_t slot = (uint32_t)(pipeline->submitted_batches++ % pipeline->settings.depth);
    if (pipeline->submitted_batches == pipeline->acquired_batches)
        kn_stopwatch_stop(pipeline, KN_STAGE_PRODUCER);
    kn_batch *batch = &pipeline->batches[slot];
    batch->first = pipeline->submitted;
    batch->end = pipeline->submitted += count;
    pipeline->counts.submitted += count;
    batch->is_packed = is_packed;
    if (kn_is_exact(pipeline))
        memset(batch->has_reward, 0, count * sizeof *batch->has_reward);
    if (count > 0) {
        kn_error cause;
        kn_status status = encode_batch(pipeline, slot, &cause);
        KN_TRY(kn_pipeline_stick(pipeline, status, &cause, error));
        /* A poll that found nothing to wait for may now be held up by a reward. */
        pthread_cond_signal(&pipeline->span_asked);
    }
    return kn_pipeline_advance(pipeline, false, error);
}

kn_status kn_pipeline_submit(kn_pipeline *pipeline, size_t count, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, submit(pipeline, count, false, error));
}

kn_status kn_pipeline_submit_packed(kn_pipeline *pipeline, size_t count, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, submit(pipeline, count, true, error));
}

void kn_pipeline_finish(kn_pipeline *pipeline) {
    pthread_mutex_lock(&pipeline->mutex);
    pipeline->finished = true;
    kn_stopwatch_stop(pipeline, KN_STAGE_PRODUCER);
    pthread_cond_broadcast(&pipeline->slot_freed);
    pthread_cond_broadcast(&pipeline->span_asked);
    kn_notifier_wake(&pipeline->notifier);
    pthread_mutex_unlock(&pipeline->mutex);
}

/* Needs no lock: the slot is the poller's until `polled` moves on. */
static void copy_answers(const kn_pipeline *pipeline, kn_span span, kn_answer *answers) {
    const kn_result *results = pipeline->engine->slots[span.slot].results + span.first;
    const uint64_t *tags = pipeline->batches[span.slot].tags + span.first;
    const kn_plan *plan = &pipeline->model->plan;
    float unit = kn_rule_of(plan)->confidence_unit(plan, pipeline->settings.learn);
    for (uint32_t i = 0; i < span.count; i++)
        answers[i] = (kn_answer){span.sequence + i, tags[i], results[i].winner,
                                 kn_confidence(unit, results[i])};
}

static kn_status await_span(kn_pipeline *pipeline, uint64_t deadline, kn_error *error) {
    while (pipeline->polled_spans == pipeline->asked_spans) {
        if (pipeline->finished && pipeline->polled == pipeline->submitted) {
            if (!pipeline->ended_at)
                pipeline->ended_at = kn_now();
            return KN_ENDED;
        }
        bool is_held_up = pipeline->polled < pipeline->submitted || is_full(pipeline);
        KN_TRY(await(pipeline, &pipeline->span_asked, deadline, is_held_up, error));
    }
    return KN_OK;
}

static kn_status poll_span(kn_pipeline *pipeline, kn_answer *answers, size_t capacity,
                           size_t *count, uint64_t deadline, kn_error *error) {
    kn_stopwatch_stop(pipeline, KN_STAGE_REWARD);
    KN_TRY(await_span(pipeline, deadline, error));
    kn_asked_span *asked = &pipeline->spans[pipeline->polled_spans % KN_COUNT(pipeline->spans)];
    kn_schedule *schedule = pipeline->engine->schedule;
    kn_span taken = asked->span;
    taken.count = (uint32_t)KN_MIN(taken.count, capacity);

    kn_error cause;
    pthread_mutex_unlock(&pipeline->mutex);
    kn_status status = schedule->wait(schedule, asked->ticket, deadline, &cause);
    uint64_t arrived_at = kn_now();
    if (status == KN_OK)
        copy_answers(pipeline, taken, answers);
    if (status == KN_OK && pipeline->settings.live)
        kn_live_keep(pipeline, taken);
    uint64_t copying = kn_now() - arrived_at;
    pthread_mutex_lock(&pipeline->mutex);
    KN_TRY(kn_pipeline_stick(pipeline, status, &cause, error));

    pipeline->judging.total += copying;
    asked->span.sequence += taken.count;
    asked->span.first += taken.count;
    asked->span.count -= taken.count;
    pipeline->polled_spans += asked->span.count == 0;
    pipeline->polled += taken.count;
    pipeline->counts.answered += taken.count;
    *count = taken.count;
    if (pipeline->tap)
        pipeline->tap->answers(pipeline->tap, answers, taken.count);
    KN_TRY(kn_pipeline_advance(pipeline, false, error));
    kn_stopwatch_start(&pipeline->judging);
    return KN_OK;
}

kn_status kn_pipeline_poll(kn_pipeline *pipeline, kn_answer *answers, size_t capacity,
                           size_t *count, int timeout_ms, kn_error *error) {
    *count = 0;
    if (capacity == 0)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "poll needs room for at least one answer");
    KN_TRY(kn_pipeline_enter(pipeline, error));
    kn_status status =
        poll_span(pipeline, answers, capacity, count, kn_deadline(timeout_ms), error);
    if (status == KN_AGAIN)
        kn_notifier_clear(&pipeline->notifier);
    return kn_pipeline_leave(pipeline, status);
}
