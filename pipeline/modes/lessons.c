#include "pipeline/modes/lessons.h"

#include "base/error.h"

static uint32_t slot_in_turn(const kn_flow *flow) {
    return flow->settings->depth + flow->lessons.turn;
}

kn_status kn_lessons_slot(kn_flow *flow, const kn_slot **slot, kn_error *error) {
    const kn_lesson_queue *queue = &flow->lessons;
    kn_schedule *schedule = flow->engine->schedule;
    *slot = &flow->engine->slots[slot_in_turn(flow)];
    return queue->waiting ? KN_OK
                          : schedule->wait(schedule, queue->last_use[queue->turn], KN_NEVER, error);
}

static kn_status teach_span(kn_flow *flow, kn_span span, kn_ticket encoded, kn_error *error) {
    kn_engine *engine = flow->engine;
    span.flags = KN_SPAN_RESULTS_UNUSED;
    KN_TRY(engine->answer(engine, span, encoded, flow->last_learning, &flow->last_output, error));
    span.flags = 0;
    return engine->learn(engine, span, flow->last_learning, flow->last_output, &flow->last_learning,
                         error);
}

kn_status kn_lessons_post(kn_flow *flow, uint64_t first, kn_error *error) {
    kn_lesson_queue *queue = &flow->lessons;
    if (queue->waiting == 0)
        return KN_OK;
    kn_span span = {.sequence = first,
                    .slot = slot_in_turn(flow),
                    .count = queue->waiting,
                    .classes = flow->learner_classes,
                    .table = KN_TABLE_NOW,
                    .flags = queue->is_packed ? KN_SPAN_PACKED : 0};
    kn_ticket encoded;
    KN_TRY(flow->engine->encode(flow->engine, span, 0, 0, &encoded, error));
    for (; span.first < queue->waiting; span.first += span.count) {
        span.sequence = first + span.first;
        span.count =
            KN_MIN(queue->waiting - span.first, KN_TICK - (uint32_t)(span.sequence % KN_TICK));
        KN_TRY(teach_span(flow, span, encoded, error));
    }
    flow->tables[KN_TABLE_NOW].ready = queue->last_use[queue->turn] = flow->last_learning;
    queue->turn = (queue->turn + 1) % KN_LESSON_SLOTS;
    queue->waiting = 0;
    return KN_OK;
}
