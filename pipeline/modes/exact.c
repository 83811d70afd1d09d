/* Exact mode: every frame is learned, in sequence, from the buffer that it was answered in. This is
 * where the lag is kept: window n is answered from the table that learning left at the end of
 * window n - 2. */
#include "pipeline/modes/exact.h"

#include <stdlib.h>

#include "base/error.h"
#include "pipeline/modes/detection.h"
#include "pipeline/modes/memory.h"
#include "pipeline/modes/mode.h"

static kn_status open_exact(kn_flow *flow, kn_error *error) {
    flow->mode_state = calloc(1, sizeof(kn_exact));
    return flow->mode_state ? KN_OK : KN_FAIL_MEMORY(error, "a pipeline");
}

static kn_array table_of_window(const kn_flow *flow, uint64_t window) {
    return flow->settings->lag > 0 ? (kn_array)(window % 2) : KN_TABLE_NOW;
}

/* At another lag than the model's, both snapshots start from the learner's own table. */
static kn_status load_snapshot(kn_flow *flow, kn_array table, kn_error *error) {
    const kn_model *model = flow->model;
    if (flow->settings->lag != model->lag)
        return kn_flow_load_table(flow, model, table, kn_model_learner_table, error);
    flow->tables[table] =
        (kn_table_state){0, model->snapshot_classes[table], model->snapshot_explorations[table]};
    return flow->engine->put(flow->engine, table, model->snapshots[table],
                             model->snapshot_classes[table], error);
}

static kn_status load(kn_flow *flow, kn_error *error) {
    kn_exact *exact = flow->mode_state;
    exact->asked_window = exact->taught_window = 0;
    exact->told = flow->taught;
    KN_TRY(kn_flow_load_learner(flow, flow->model, error));
    if (flow->settings->lag > 0) {
        KN_TRY(load_snapshot(flow, KN_TABLE_EVEN, error));
        return load_snapshot(flow, KN_TABLE_ODD, error);
    }
    if (flow->model->lag == 0)
        flow->tables[KN_TABLE_NOW].classes = flow->model->snapshot_classes[0];
    return KN_OK;
}

static kn_status store(kn_flow *flow, kn_error *error) {
    const kn_exact *exact = flow->mode_state;
    const kn_array snapshots[] = {table_of_window(flow, exact->taught_window),
                                  table_of_window(flow, exact->taught_window + 1)};
    return kn_flow_store(flow, flow->model, snapshots, error);
}

/* This frame and all after it still lack a reward, or follow one that does. */
static uint64_t rewarded_end(const kn_flow *flow) {
    return flow->judgements.first_unjudged;
}

static kn_status add_class(kn_flow *flow, kn_error *error) {
    (void)error;
    kn_exact *exact = flow->mode_state;
    exact->class_starts[flow->classes.count - 1] = rewarded_end(flow);
    return KN_OK;
}

static uint64_t next_class_start(const kn_flow *flow) {
    const kn_exact *exact = flow->mode_state;
    bool is_pending = flow->learner_classes < flow->classes.count;
    return is_pending ? exact->class_starts[flow->learner_classes] : UINT64_MAX;
}

static kn_status grow_classes(kn_flow *flow, kn_error *error) {
    while (next_class_start(flow) == flow->taught)
        KN_TRY(kn_flow_grow(flow, error));
    return KN_OK;
}

/* No span crosses a window's or a tick's end. */
static uint64_t span_end(uint64_t sequence, uint64_t window_end) {
    return KN_MIN(window_end, (sequence / KN_TICK + 1) * KN_TICK);
}

static void note_lessons(kn_flow *flow, kn_span span) {
    const kn_lesson *lessons = flow->engine->slots[span.slot].lessons + span.first;
    kn_frames frames = kn_flow_frames(flow, span.slot);
    for (uint32_t i = 0; i < span.count && kn_memory_is_active(flow); i++)
        kn_memory_note(flow, frames.bytes + (span.first + i) * frames.size, frames.is_packed,
                       lessons[i]);
}

/* KN_AGAIN when the next span still lacks a reward, unless it may go in part. */
static kn_status teach_span(kn_flow *flow, bool in_part, kn_error *error) {
    kn_exact *exact = flow->mode_state;
    kn_batch *batch = kn_flow_batch(flow, flow->freed_batches);
    KN_TRY(grow_classes(flow, error));
    uint64_t window_end = kn_window_end(flow->taught, flow->settings->lag);
    uint64_t end = KN_MIN(span_end(flow->taught, window_end), batch->end);
    uint64_t replay_place = kn_next_replay(flow, flow->taught);
    end = KN_MIN(end, KN_MIN(next_class_start(flow), replay_place));
    if (end > rewarded_end(flow) && !in_part)
        return KN_AGAIN;
    end = KN_MIN(end, rewarded_end(flow));
    kn_span span = kn_flow_span(flow, flow->freed_batches, flow->taught, end);
    span.classes = flow->learner_classes;
    span.table = end == window_end ? table_of_window(flow, exact->taught_window) : KN_TABLE_NOW;
    note_lessons(flow, span);
    KN_TRY(kn_flow_post(flow, flow->engine->learn, span, flow->last_learning, 0,
                        &flow->last_learning, error));
    batch->last_use = flow->last_learning;
    flow->taught = end;
    if (end == window_end) {
        flow->tables[span.table] =
            (kn_table_state){flow->last_learning, span.classes, flow->exploration};
        exact->taught_window++;
    }
    return end == replay_place ? kn_memory_replay(flow, error) : KN_OK;
}

static kn_status teach(kn_flow *flow, bool in_part, kn_error *error) {
    for (;;) {
        kn_flow_free_batches(flow, flow->taught);
        if (flow->taught == rewarded_end(flow))
            return KN_OK;
        kn_status status = teach_span(flow, in_part, error);
        if (status != KN_OK)
            return status == KN_AGAIN ? KN_OK : status;
    }
}

static kn_status ask(kn_flow *flow, kn_error *error) {
    kn_exact *exact = flow->mode_state;
    uint64_t last_window = exact->taught_window + (flow->settings->lag > 0);
    while (exact->asked_window <= last_window && kn_flow_may_ask(flow, KN_LANE_TASKS)) {
        uint64_t window_end = kn_window_end(flow->asked, flow->settings->lag);
        KN_TRY(kn_flow_ask(flow, span_end(flow->asked, window_end),
                           table_of_window(flow, exact->asked_window), 0, error));
        exact->asked_window += flow->asked == window_end;
    }
    return kn_flow_flush(flow, error);
}

static kn_status advance(kn_flow *flow, kn_error *error) {
    KN_TRY(teach(flow, false, error));
    return ask(flow, error);
}

static kn_status drain(kn_flow *flow, kn_error *error) {
    KN_TRY(teach(flow, true, error));
    KN_TRY(grow_classes(flow, error));
    return ask(flow, error);
}

static bool holds(const kn_batch *batch, uint64_t sequence) {
    return sequence >= batch->first && sequence < batch->end;
}

/* Gives its place in `rewarded_slot`. */
static size_t find_frame(kn_flow *flow, uint64_t sequence) {
    kn_exact *exact = flow->mode_state;
    while (!holds(&flow->batches[exact->rewarded_slot], sequence))
        exact->rewarded_slot = kn_flow_slot(flow, exact->rewarded_slot + 1);
    return sequence - flow->batches[exact->rewarded_slot].first;
}

static kn_result result_of(kn_flow *flow, uint64_t sequence) {
    const kn_exact *exact = flow->mode_state;
    size_t frame = find_frame(flow, sequence);
    return flow->engine->slots[exact->rewarded_slot].results[frame];
}

/* The lesson waits beside its frame. */
static kn_status take_reward(kn_flow *flow, kn_reward reward, kn_error *error) {
    (void)error;
    const kn_exact *exact = flow->mode_state;
    size_t frame = find_frame(flow, reward.sequence);
    const kn_slot *slot = &flow->engine->slots[exact->rewarded_slot];
    slot->lessons[frame] = kn_flow_lesson(flow, reward, slot->results[frame]);
    return KN_OK;
}

static kn_status pass_on_batch(kn_flow *flow, uint32_t slot_number, uint64_t end, kn_error *error) {
    kn_exact *exact = flow->mode_state;
    const kn_batch *batch = &flow->batches[slot_number];
    kn_lesson *lessons = flow->engine->slots[slot_number].lessons;
    kn_frames frames = kn_flow_frames(flow, slot_number);
    for (; exact->told < end && (flow->taps || batch->has_hints); exact->told++) {
        size_t frame = exact->told - batch->first;
        const uint8_t *bytes = frames.bytes + frame * frames.size;
        KN_TRY(kn_teach_detector_frame(flow, bytes, lessons[frame], kn_answerer_of(batch, frame),
                                       error));
        lessons[frame] = kn_lesson_for_network(lessons[frame], kn_answerer_of(batch, frame));
        KN_TELL(flow->taps, lesson, bytes, frames.is_packed, lessons[frame], KN_PLAIN_LESSON);
    }
    exact->told = KN_MAX(exact->told, end);
    return KN_OK;
}

/* The taps and the detector get a lesson once all before it have come, which may be long before the
 * network learns it. */
static kn_status after_rewards(kn_flow *flow, kn_error *error) {
    const kn_exact *exact = flow->mode_state;
    uint64_t end = rewarded_end(flow);
    for (uint64_t number = flow->freed_batches; exact->told < end; number++)
        KN_TRY(pass_on_batch(flow, kn_flow_slot(flow, number),
                             KN_MIN(end, kn_flow_batch(flow, number)->end), error));
    return advance(flow, error);
}

const kn_mode_ops kn_exact_mode = {
    .open = open_exact,
    .close = free,
    .load = load,
    .advance = advance,
    .judgement_after = {KN_SETTLED, KN_SETTLED, KN_SETTLED, KN_SETTLED},
    .result_of = result_of,
    .take_reward = take_reward,
    .after_rewards = after_rewards,
    .add_class = add_class,
    .drain = drain,
    .store = store,
};
