#include "pipeline/modes/flow.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "stages/stored_frames.h"

kn_status kn_flow_open(kn_flow *flow, kn_model *model, const kn_backend *backend, kn_error *error) {
    flow->model = model;
    flow->engine = backend->engine;
    flow->settings = &backend->settings;
    flow->trace = backend->trace;
    flow->early_flag = kn_backend_early_flag(backend);
    for (kn_batch *batch = flow->batches; batch < flow->batches + flow->settings->depth; batch++) {
        size_t frames = flow->settings->batch;
        batch->tags = calloc(frames, sizeof *batch->tags);
        batch->hints = model->detector ? kn_alloc(frames * (sizeof(kn_hint) + 1)) : NULL;
        if (!batch->tags || (model->detector && !batch->hints))
            return KN_FAIL_MEMORY(error, "the buffers");
        batch->answerers = batch->hints ? (uint8_t *)(batch->hints + frames) : NULL;
    }
    KN_TRY(kn_ops_vector(&flow->ops, "auto", error));
    return kn_judgements_open(&flow->judgements, flow->settings, error);
}

void kn_flow_close(kn_flow *flow) {
    for (size_t slot = 0; slot < KN_MAX_DEPTH; slot++) {
        free(flow->batches[slot].tags);
        kn_free(flow->batches[slot].hints);
    }
    kn_examples_close(&flow->stored);
    kn_detector_release(flow->detector);
    kn_window_scratch_free(&flow->window_scratch);
    kn_judgements_close(&flow->judgements);
}

void kn_flow_restart(kn_flow *flow) {
    const kn_model *model = flow->model;
    flow->submitted = flow->asked = flow->polled = flow->taught = model->sequence;
    kn_judgements_restart(&flow->judgements, model->sequence);
    flow->expired = flow->lessons.waiting = 0;
    flow->acquired_batches = flow->submitted_batches;
    for (size_t slot = 0; slot < KN_MAX_DEPTH; slot++)
        flow->batches[slot].first = flow->batches[slot].end = 0;
    flow->classes = model->classes;
    flow->learner_classes = model->classes.count;
}

kn_span kn_flow_span(kn_flow *flow, uint64_t batch_number, uint64_t sequence, uint64_t end) {
    uint32_t slot = kn_flow_slot(flow, batch_number);
    return (kn_span){.sequence = sequence,
                     .slot = slot,
                     .first = (uint32_t)(sequence - flow->batches[slot].first),
                     .count = (uint32_t)(end - sequence)};
}

kn_status kn_flow_post(kn_flow *flow, kn_step *step, kn_span span, kn_ticket after,
                       kn_ticket also_after, kn_ticket *ticket, kn_error *error) {
    kn_trace_set_batch(flow->trace, flow->batches[span.slot].traced_number);
    kn_status status = step(flow->engine, span, after, also_after, ticket, error);
    kn_trace_set_batch(flow->trace, 0);
    return status;
}

void kn_flow_free_batches(kn_flow *flow, uint64_t spent) {
    while (flow->freed_batches < flow->submitted_batches &&
           kn_flow_batch(flow, flow->freed_batches)->end <= spent)
        flow->freed_batches++;
    flow->asked_batches = KN_MAX(flow->asked_batches, flow->freed_batches);
}

bool kn_flow_may_ask(const kn_flow *flow, uint64_t most_spans) {
    return flow->asked < flow->submitted && flow->asked_spans - flow->polled_spans < most_spans;
}

static const kn_exploration *exploration_of(const kn_flow *flow, kn_array table) {
    return table == KN_TABLE_NOW ? &flow->exploration : &flow->tables[table].exploration;
}

kn_status kn_flow_ask(kn_flow *flow, uint64_t end, kn_array table, uint32_t flags,
                      kn_error *error) {
    while (kn_flow_batch(flow, flow->asked_batches)->end == flow->asked)
        flow->asked_batches++;
    const kn_batch *batch = kn_flow_batch(flow, flow->asked_batches);
    kn_span span = kn_flow_span(flow, flow->asked_batches, flow->asked, KN_MIN(end, batch->end));
    span.table = table;
    span.classes = flow->tables[table].classes;
    span.flags = flags | flow->early_flag;
    KN_TRY(kn_flow_post(flow, flow->engine->answer, span, batch->encoded, flow->tables[table].ready,
                        &flow->last_output, error));
    flow->spans[flow->asked_spans++ % KN_COUNT(flow->spans)] =
        (kn_asked_span){span, flow->last_output, *exploration_of(flow, table)};
    flow->asked += span.count;
    return KN_OK;
}

void kn_flow_mark_polled(kn_flow *flow, uint32_t count) {
    kn_span *rest = &kn_flow_next_span(flow)->span;
    rest->sequence += count;
    rest->first += count;
    rest->count -= count;
    flow->polled_spans += rest->count == 0;
    flow->polled += count;
    kn_judgements_extend(&flow->judgements, count);
}

kn_status kn_flow_answer_buffers(kn_flow *flow, uint64_t most_spans, kn_error *error) {
    kn_flow_free_batches(flow, flow->polled);
    while (kn_flow_may_ask(flow, most_spans))
        KN_TRY(kn_flow_ask(flow, UINT64_MAX, KN_TABLE_NOW, KN_SPAN_NEVER_LEARNED, error));
    return kn_flow_flush(flow, error);
}

kn_status kn_flow_flush(kn_flow *flow, kn_error *error) {
    kn_schedule *schedule = flow->engine->schedule;
    return schedule->flush ? schedule->flush(schedule, error) : KN_OK;
}

static void start_exploring(kn_flow *flow, uint32_t class_index) {
    flow->unproven_classes += flow->settings->explore && !flow->exploration.unproven[class_index];
    if (flow->settings->explore)
        flow->exploration.unproven[class_index] = KN_REWARDS_TO_PROVE;
}

kn_status kn_flow_grow(kn_flow *flow, kn_error *error) {
    start_exploring(flow, flow->learner_classes);
    kn_span span = {.classes = ++flow->learner_classes};
    KN_TRY(flow->engine->grow(flow->engine, span, flow->last_learning, flow->last_output,
                              &flow->last_learning, error));
    flow->tables[KN_TABLE_NOW].ready = flow->last_learning;
    return KN_OK;
}

kn_status kn_flow_await_learning(kn_flow *flow, uint64_t deadline, kn_error *error) {
    kn_schedule *schedule = flow->engine->schedule;
    return schedule->wait(schedule, flow->last_learning, deadline, error);
}

/* --- Between the model and the engine --- */

kn_status kn_flow_load_table(kn_flow *flow, const kn_model *model, kn_array table,
                             void (*fill)(const kn_model *model, int16_t *table), kn_error *error) {
    flow->tables[table] = (kn_table_state){0, model->classes.count, flow->exploration};
    return kn_backend_load_table(flow->engine, model, table, fill, error);
}

/* Stored frames that are not replayed are still handed on. */
static kn_status load_memory(kn_flow *flow, const kn_model *model, kn_error *error) {
    uint32_t asked = flow->settings->stored_frames;
    KN_TRY(kn_examples_open(&flow->stored, asked ? asked : model->stored.capacity,
                            kn_stored_frame_bytes(&model->plan), error));
    kn_examples_copy(&flow->stored, &model->stored);
    flow->has_relearned = model->has_relearned;
    flow->exploration = model->exploration;
    flow->unproven_classes = 0;
    for (uint32_t i = 0; i < KN_MAX_CLASSES; i++)
        flow->unproven_classes += model->exploration.unproven[i] != 0;
    for (uint32_t i = 0; model->sequence == 0 && i < model->classes.count; i++)
        start_exploring(flow, i);
    return KN_OK;
}

kn_status kn_flow_load_learner(kn_flow *flow, const kn_model *model, kn_error *error) {
    kn_engine *engine = flow->engine;
    KN_TRY(load_memory(flow, model, error));
    KN_TRY(kn_flow_load_table(flow, model, KN_TABLE_NOW, kn_model_learner_table, error));
    KN_TRY(engine->put(engine, KN_WEIGHTS, model->weights, model->classes.count, error));
    return engine->put(engine, KN_AVERAGE, model->average, model->classes.count, error);
}

/* The model's arrays, in the order of kn_array, and how many classes each is to hold. */
typedef struct array_list {
    void *values[KN_ARRAYS];
    uint32_t classes[KN_ARRAYS];
} array_list;

static array_list arrays_to_store(kn_flow *flow, kn_model *model, const kn_array snapshots[2]) {
    array_list list = {.values = {[KN_WEIGHTS] = model->weights, [KN_AVERAGE] = model->average}};
    list.classes[KN_WEIGHTS] = list.classes[KN_AVERAGE] = flow->classes.count;
    for (int i = 0; i < 2 && snapshots[i] != KN_TABLE_NOW; i++) {
        list.values[snapshots[i]] = model->snapshots[i];
        list.classes[snapshots[i]] = flow->tables[snapshots[i]].classes;
    }
    return list;
}

/* All arrays come out before any goes into the model, so a device fault leaves the model whole. */
static kn_status store_arrays(kn_flow *flow, array_list list, kn_error *error) {
    size_t starts[KN_ARRAYS + 1] = {0};
    for (int array = 0; array < KN_ARRAYS; array++)
        starts[array + 1] =
            starts[array] + kn_weight_count(&flow->model->plan, list.classes[array]) *
                                kn_array_entry_bytes((kn_array)array);
    char *copies = kn_alloc(starts[KN_ARRAYS]);
    kn_status status = copies ? KN_OK : KN_FAIL_MEMORY(error, "a copy of the weights");
    for (int array = 0; array < KN_ARRAYS && status == KN_OK; array++)
        if (list.values[array])
            status = flow->engine->get(flow->engine, (kn_array)array, copies + starts[array],
                                       list.classes[array], error);
    for (int array = 0; array < KN_ARRAYS && status == KN_OK; array++)
        if (list.values[array])
            memcpy(list.values[array], copies + starts[array], starts[array + 1] - starts[array]);
    kn_free(copies);
    return status;
}

/* A model that has learned nothing since it came stays as it was, with no room for frames. */
static kn_status make_room(const kn_flow *flow, const kn_model *model, kn_examples *room,
                           kn_error *error) {
    bool is_unused = !model->stored.capacity && flow->taught == model->sequence;
    for (uint32_t i = 0; i < flow->classes.count; i++)
        is_unused &= !flow->stored.held[i];
    return is_unused || flow->stored.capacity == model->stored.capacity
               ? KN_OK
               : kn_examples_open(room, flow->stored.capacity, flow->stored.frame_bytes, error);
}

kn_status kn_flow_store(kn_flow *flow, kn_model *model, const kn_array snapshots[2],
                        kn_error *error) {
    kn_examples room = {0};
    KN_TRY(make_room(flow, model, &room, error));
    kn_status status = store_arrays(flow, arrays_to_store(flow, model, snapshots), error);
    if (status != KN_OK) {
        kn_examples_close(&room);
        return status;
    }
    if (room.capacity) {
        kn_examples_close(&model->stored);
        model->stored = room;
    }
    kn_examples_copy(&model->stored, &flow->stored);
    model->has_relearned = flow->has_relearned;
    if (flow->taught > 0) /* until then it goes without saying */
        model->exploration = flow->exploration;
    for (int i = 0; i < 2; i++) {
        const kn_exploration *own = exploration_of(flow, snapshots[i]);
        model->snapshot_explorations[i] = own->wrong_share ? *own : (kn_exploration){0};
    }
    kn_detector_release(model->detector);
    model->detector = kn_detector_share(flow->detector);
    model->classes = flow->classes;
    model->sequence = flow->taught;
    model->lag = flow->settings->lag;
    for (int i = 0; i < 2; i++)
        model->snapshot_classes[i] = flow->tables[snapshots[i]].classes;
    return KN_OK;
}
