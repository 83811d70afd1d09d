/* Frames in and answers out. */
#include <stdatomic.h>
#include <string.h>

#include "base/error.h"
#include "cuda/backend.h"
#include "pipeline/core/pipeline.h"
#include "pipeline/modes/detection.h"
#include "pipeline/modes/exploration.h"
#include "stages/network.h"

/* How soon the notifier sees that it is to stop while the engine is stuck. */
enum { NOTIFIER_PATIENCE_MS = 100 };

enum { COPIED_ALONE = 4096, COPIED_AT_ONCE = 2048 }; /* answers */

/* While a reward is missed. Waking late is how a suspension shows. */
#define LOOK_EVERY (100 * KN_MILLISECOND)

void kn_pipeline_lend_deadline(kn_pipeline *pipeline, bool is_lent) {
    pthread_mutex_lock(&pipeline->mutex);
    pipeline->has_lent_deadline = is_lent;
    pthread_mutex_unlock(&pipeline->mutex);
}

/* If a missing reward holds the stream up, gives the time to look again, or fails. */
static kn_status check_rewards(kn_pipeline *pipeline, uint64_t *due, kn_error *error) {
    kn_backlog backlog = kn_pipeline_backlog(pipeline);
    if (!backlog.holds_stream_up || pipeline->has_lent_deadline)
        return KN_OK;
    uint64_t wait_ms = pipeline->backend.settings.reward_wait_ms; /* for the default reward */
    uint64_t limit_ms = wait_ms + pipeline->backend.settings.reward_deadline_ms;
    kn_reward_deadline_since(&pipeline->deadline, backlog.oldest);
    uint64_t now = kn_now(), end = kn_reward_deadline_due(&pipeline->deadline, limit_ms);
    *due = KN_MIN(end, now + (wait_ms ? KN_MIN(wait_ms * KN_MILLISECOND, LOOK_EVERY) : LOOK_EVERY));
    kn_error cause;
    kn_status status =
        now < end ? KN_OK : kn_reward_deadline_fail(limit_ms, backlog.oldest, &cause);
    return kn_pipeline_stick(pipeline, status, &cause, error);
}

/* Waits to be signalled. While frames wait too, the deadline for rewards runs. */
static kn_status await(kn_pipeline *pipeline, pthread_cond_t *change, uint64_t deadline,
                       bool frames_wait, kn_error *error) {
    uint64_t reward_due = KN_NEVER;
    if (frames_wait)
        KN_TRY(check_rewards(pipeline, &reward_due, error));
    uint64_t wake_at = KN_MIN(deadline, reward_due);
    bool woken = kn_condition_wait(change, &pipeline->mutex, wake_at);
    if (reward_due != KN_NEVER)
        kn_reward_deadline_excuse(&pipeline->deadline, wake_at);
    if (pipeline->failure.status != KN_OK)
        return kn_error_copy(error, &pipeline->failure);
    return woken || reward_due < deadline ? KN_OK : KN_AGAIN;
}

static bool is_full(const kn_flow *flow) {
    return flow->acquired_batches - flow->freed_batches == flow->settings->depth;
}

static kn_status acquire(kn_pipeline *pipeline, kn_buffer *buffer, uint64_t deadline,
                         kn_error *error) {
    kn_flow *flow = &pipeline->flow;
    if (flow->acquired_batches - flow->submitted_batches == flow->settings->depth)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "all %u buffers are held: submit one first",
                       flow->settings->depth);
    while (!pipeline->finished && is_full(flow))
        KN_TRY(await(pipeline, &pipeline->slot_freed, deadline, true, error));
    if (pipeline->finished)
        return KN_ENDED;
    uint32_t slot = kn_flow_slot(flow, flow->acquired_batches++);
    *buffer = (kn_buffer){flow->engine->slots[slot].frames, flow->batches[slot].tags,
                          flow->settings->batch};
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

static kn_status encode_batch(kn_pipeline *pipeline, uint32_t slot, kn_error *error) {
    kn_flow *flow = &pipeline->flow;
    kn_batch *batch = &flow->batches[slot];
    uint8_t *frames = flow->engine->slots[slot].frames;
    kn_span span = {.sequence = batch->first,
                    .slot = slot,
                    .count = (uint32_t)(batch->end - batch->first),
                    .flags = flow->early_flag | (batch->is_packed ? KN_SPAN_PACKED : 0)};
    if (batch->is_packed)
        kn_clear_stray_bits(&flow->model->plan, frames, span.count);
    if (pipeline->mode->before_encoding)
        KN_TRY(pipeline->mode->before_encoding(flow, error));
    KN_TRY(
        kn_flow_post(flow, flow->engine->encode, span, batch->last_use, 0, &batch->encoded, error));
    KN_TELL(flow->taps, frames, frames, batch->is_packed, batch->tags,
            batch->has_hints ? batch->hints : NULL, span.count);
    return KN_OK;
}

static kn_status check_submission(const kn_pipeline *pipeline, size_t count, kn_error *error) {
    const kn_flow *flow = &pipeline->flow;
    if (pipeline->finished)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "frames were submitted after the stream finished");
    if (flow->submitted_batches == flow->acquired_batches)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "no buffer is held: acquire one first");
    if (count > flow->settings->batch)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "%zu frames do not fit a buffer of %u", count,
                       flow->settings->batch);
    return KN_OK;
}

/* What a buffer holds, if not plain frames. */
typedef struct contents {
    bool is_packed;
    const void *device_frames;
    const kn_hint *hints;
} contents;

static kn_status check_hints(const kn_flow *flow, const kn_hint *hints, size_t count, bool *has_any,
                             kn_error *error) {
    *has_any = false;
    for (size_t i = 0; hints && i < count; i++) {
        if (!(hints[i].flags & KN_HINT_READ))
            continue;
        if (!kn_hint_is_sound(&hints[i]))
            return KN_FAIL(error, KN_ERR_ARGUMENT, "hint %zu is not from a search", i);
        *has_any = true;
    }
    return *has_any && !flow->detector ? kn_fail_without_detector("a hint", error) : KN_OK;
}

static kn_status submit(kn_pipeline *pipeline, size_t count, contents held, kn_error *error) {
    bool has_hints;
    kn_flow *flow = &pipeline->flow;
    KN_TRY(check_submission(pipeline, count, error));
    KN_TRY(check_hints(flow, held.hints, count, &has_hints, error));
    uint32_t slot = kn_flow_slot(flow, flow->submitted_batches++);
    flow->engine->slots[slot].device_frames = held.device_frames;
    kn_batch *batch = &flow->batches[slot];
    batch->traced_number = pipeline->producing.batch = count ? ++pipeline->traced_batches : 0;
    if (flow->submitted_batches == flow->acquired_batches)
        kn_stopwatch_stop(pipeline, KN_STAGE_PRODUCER);
    batch->first = flow->submitted;
    batch->end = flow->submitted += count;
    batch->is_packed = held.is_packed;
    batch->has_hints = has_hints;
    if (has_hints)
        memcpy(batch->hints, held.hints, count * sizeof *held.hints);
    pipeline->counts.submitted += count;
    if (count > 0) {
        kn_error cause;
        kn_status status = encode_batch(pipeline, slot, &cause);
        KN_TRY(kn_pipeline_stick(pipeline, status, &cause, error));
        /* A poll that found nothing to wait for may now be held up by a reward. */
        pthread_cond_signal(&pipeline->span_asked);
    }
    return kn_pipeline_step(pipeline, pipeline->mode->advance, error);
}

kn_status kn_pipeline_submit(kn_pipeline *pipeline, size_t count, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, submit(pipeline, count, (contents){0}, error));
}

kn_status kn_pipeline_submit_hinted(kn_pipeline *pipeline, const kn_hint *hints, size_t count,
                                    kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, submit(pipeline, count, (contents){.hints = hints}, error));
}

kn_status kn_pipeline_submit_packed(kn_pipeline *pipeline, size_t count, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline,
                             submit(pipeline, count, (contents){.is_packed = true}, error));
}

/* Gives the buffer that the frames must be copied into, or NULL if they can stay on that card. */
static kn_status find_download(kn_pipeline *pipeline, size_t count, uint64_t device,
                               uint8_t **buffer, kn_error *error) {
    const kn_flow *flow = &pipeline->flow;
    bool host_needs_them = flow->taps || pipeline->mode->keep || flow->settings->stored_frames;
    *buffer = device == flow->engine->device && !host_needs_them
                  ? NULL
                  : flow->engine->slots[kn_flow_slot(flow, flow->submitted_batches)].frames;
    return check_submission(pipeline, count, error);
}

/* It waits for the card without the mutex, so that the judge goes on. */
kn_status kn_pipeline_submit_device(kn_pipeline *pipeline, const void *frames, size_t count,
                                    void *stream, kn_error *error) {
    if (count == 0 || count > pipeline->flow.settings->batch)
        return kn_pipeline_submit(pipeline, count, error);
    size_t bytes = count * pipeline->flow.model->plan.pixels;
    uint64_t device;
    uint8_t *buffer;
    KN_TRY(kn_cuda_locate(frames, bytes, &device, error));
    KN_TRY(kn_pipeline_enter(pipeline, error));
    KN_TRY(kn_pipeline_leave(pipeline, find_download(pipeline, count, device, &buffer, error)));
    KN_TRY(buffer ? kn_cuda_download(device, buffer, frames, bytes, bytes, 1, stream, error)
                  : kn_cuda_await_stream(device, stream, error));
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(
        pipeline,
        submit(pipeline, count, (contents){.device_frames = buffer ? NULL : frames}, error));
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

typedef struct answering {
    const kn_flow *flow;
    kn_span span;
    kn_answer *answers;
    atomic_size_t early;
} answering;

static size_t copy_range(void *context, size_t first, size_t end) {
    answering *self = context;
    const kn_flow *flow = self->flow;
    const kn_span span = self->span;
    const kn_result *results = flow->engine->slots[span.slot].results + span.first;
    const uint64_t *tags = flow->batches[span.slot].tags + span.first;
    const kn_plan *plan = &flow->model->plan;
    float unit = kn_rule_of(plan)->confidence_unit(plan, flow->settings->learn, false);
    float early_unit = kn_rule_of(plan)->confidence_unit(plan, flow->settings->learn, true);
    kn_answer *answers = self->answers;
    size_t early = 0;
    for (size_t i = first; i < end; i++) {
        float confidence =
            kn_confidence(results[i].is_early ? early_unit : unit, kn_with_floor(plan, results[i]));
        answers[i] = (kn_answer){span.sequence + i, tags[i], results[i].winner, confidence};
        early += results[i].is_early;
    }
    self->early += early;
    return end;
}

/* Needs no lock: the slot is the poller's until `polled` moves on. Returns how many were early. */
static size_t copy_answers(const kn_flow *flow, kn_span span, kn_answer *answers) {
    answering self = {flow, span, .answers = answers};
    if (span.count > COPIED_ALONE)
        kn_workers_spread(flow->workers, KN_WORK_FORMAT, span.count, COPIED_AT_ONCE, copy_range,
                          &self);
    else
        copy_range(&self, 0, span.count);
    return self.early;
}

static bool has_ended(const kn_pipeline *pipeline) {
    return pipeline->finished && pipeline->flow.polled == pipeline->flow.submitted;
}

static kn_status await_span(kn_pipeline *pipeline, uint64_t deadline, kn_error *error) {
    const kn_flow *flow = &pipeline->flow;
    for (;;) {
        KN_TRY(kn_pipeline_take_defaults(pipeline, error));
        if (flow->polled_spans != flow->asked_spans)
            return KN_OK;
        if (has_ended(pipeline)) {
            if (!pipeline->ended_at)
                pipeline->ended_at = kn_now();
            return KN_ENDED;
        }
        bool frames_wait = flow->polled < flow->submitted || is_full(flow);
        KN_TRY(await(pipeline, &pipeline->span_asked, deadline, frames_wait, error));
    }
}

/* Waits for the span's task, and copies its answers, without the mutex. */
static kn_status fetch(kn_pipeline *pipeline, kn_asked_span asked, kn_answer *answers,
                       uint64_t deadline, kn_error *error) {
    kn_flow *flow = &pipeline->flow;
    kn_schedule *schedule = flow->engine->schedule;
    kn_error cause;
    pthread_mutex_unlock(&pipeline->mutex);
    kn_status status = schedule->wait(schedule, asked.ticket, deadline, &cause);
    uint64_t arrived_at = kn_now();
    size_t early = status == KN_OK ? copy_answers(flow, asked.span, answers) : 0;
    if (status == KN_OK) {
        kn_apply_hints(flow, asked.span, answers);
        kn_explore(flow, &asked, answers);
    }
    if (status == KN_OK && pipeline->mode->keep)
        pipeline->mode->keep(flow, asked.span);
    uint64_t copying = kn_now() - arrived_at;
    pthread_mutex_lock(&pipeline->mutex);
    KN_TRY(kn_pipeline_stick(pipeline, status, &cause, error));
    pipeline->judging.total += copying;
    pipeline->counts.answered_early += early;
    return KN_OK;
}

static kn_status poll_span(kn_pipeline *pipeline, kn_answer *answers, size_t capacity,
                           size_t *count, uint64_t deadline, kn_error *error) {
    kn_stopwatch_stop(pipeline, KN_STAGE_REWARD);
    KN_TRY(await_span(pipeline, deadline, error));
    kn_asked_span taken = *kn_flow_next_span(&pipeline->flow);
    taken.span.count = (uint32_t)KN_MIN(taken.span.count, capacity);
    KN_TRY(fetch(pipeline, taken, answers, deadline, error));
    pipeline->judging.batch = pipeline->flow.batches[taken.span.slot].traced_number;
    kn_flow_mark_polled(&pipeline->flow, taken.span.count);
    pipeline->counts.answered += *count = taken.span.count;
    uint64_t wait = pipeline->backend.settings.reward_wait_ms * KN_MILLISECOND;
    if (wait)
        kn_answer_times_add(&pipeline->answer_times, kn_now(), wait, pipeline->flow.polled);
    KN_TELL(pipeline->flow.taps, answers, answers, *count);
    KN_TRY(kn_pipeline_step(pipeline, pipeline->mode->advance, error));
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

/* A kn_news_check. A failure of the engine is left for poll to find. */
static kn_status await_news(void *context) {
    kn_pipeline *pipeline = context;
    kn_flow *flow = &pipeline->flow;
    if (pipeline->failure.status != KN_OK || has_ended(pipeline))
        return KN_OK;
    if (flow->polled_spans == flow->asked_spans)
        return KN_ENDED;
    kn_schedule *schedule = flow->engine->schedule;
    uint64_t span = flow->polled_spans;
    kn_ticket ticket = kn_flow_next_span(flow)->ticket;
    kn_error ignored;
    pthread_mutex_unlock(&pipeline->mutex);
    kn_status status =
        schedule->wait(schedule, ticket, kn_deadline(NOTIFIER_PATIENCE_MS), &ignored);
    pthread_mutex_lock(&pipeline->mutex);
    return status != KN_AGAIN && flow->polled_spans == span ? KN_OK : KN_AGAIN;
}

kn_status kn_pipeline_descriptor(kn_pipeline *pipeline, int *descriptor, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    kn_notifier *notifier = &pipeline->notifier;
    kn_status status = KN_OK;
    if (!notifier->is_running)
        status = kn_notifier_start(notifier, &pipeline->mutex, await_news, pipeline, error);
    *descriptor = status == KN_OK ? notifier->descriptor : -1;
    return kn_pipeline_leave(pipeline, status);
}
