#include "pipeline/modes/flow.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

kn_status kn_flow_open(kn_flow *flow, kn_model *model, const kn_backend *backend, kn_error *error) {
    flow->model = model;
    flow->engine = backend->engine;
    flow->settings = &backend->settings;
    flow->early_flag = kn_backend_early_flag(backend);
    for (kn_batch *batch = flow->batches; batch < flow->batches + flow->settings->depth; batch++) {
        size_t frames = flow->settings->batch;
        batch->tags = calloc(frames, sizeof *batch->tags);
        batch->hints = model->detector ? kn_alloc(frames * (sizeof(kn_hint) + 1)) : NULL;
        if (!batch->tags || (model->detector && !batch->hints))
            return KN_FAIL_MEMORY(error, "the buffers");
        batch->answerers = batch->hints ? (uint8_t *)(batch->hints + frames) : NULL;
    }
    return kn_judgements_open(&flow->judgements, flow->settings, error);
}

void kn_flow_close(kn_flow *flow) {
    for (size_t slot = 0; slot < KN_MAX_DEPTH; slot++) {
        free(flow->batches[slot].tags);
        kn_free(flow->batches[slot].hints);
    }
    kn_detector_release(flow->detector);
    kn_window_scratch_free(&flow->window_scratch);
    kn_judgements_close(&flow->judgements);
}

void kn_flow_restart(kn_flow *flow) {
    const kn_model *model = flow->model;
    flow->submitted = flow->asked = flow->polled = flow->taught = model->sequence;
    kn_judgements_restart(&flow->judgements, model->sequence);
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

void kn_flow_free_batches(kn_flow *flow, uint64_t spent) {
    while (flow->freed_batches < flow->submitted_batches &&
           kn_flow_batch(flow, flow->freed_batches)->end <= spent)
        flow->freed_batches++;
    flow->asked_batches = KN_MAX(flow->asked_batches, flow->freed_batches);
}

bool kn_flow_may_ask(const kn_flow *flow, uint64_t most_spans) {
    return flow->asked < flow->submitted && flow->asked_spans - flow->polled_spans < most_spans;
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
    KN_TRY(flow->engine->answer(flow->engine, span, batch->encoded, flow->tables[table].ready,
                                &flow->last_output, error));
    flow->spans[flow->asked_spans++ % KN_COUNT(flow->spans)] =
        (kn_asked_span){span, flow->last_output};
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

kn_status kn_flow_grow(kn_flow *flow, kn_error *error) {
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

kn_status kn_flow_load_table(kn_flow *flow, kn_array table,
                             void (*fill)(const kn_model *model, int16_t *table), kn_error *error) {
    flow->tables[table] = (kn_table_state){0, flow->model->classes.count};
    return kn_backend_load_table(flow->engine, flow->model, table, fill, error);
}

kn_status kn_flow_load_learner(kn_flow *flow, kn_error *error) {
    const kn_model *model = flow->model;
    kn_engine *engine = flow->engine;
    KN_TRY(kn_flow_load_table(flow, KN_TABLE_NOW, kn_model_learner_table, error));
    KN_TRY(engine->put(engine, KN_WEIGHTS, model->weights, model->classes.count, error));
    return engine->put(engine, KN_AVERAGE, model->average, model->classes.count, error);
}

/* The model's arrays, in the order of kn_array, and how many classes each is to hold. */
typedef struct array_list {
    void *values[KN_ARRAYS];
    uint32_t classes[KN_ARRAYS];
} array_list;

static array_list arrays_to_store(kn_flow *flow, const kn_array snapshots[2]) {
    kn_model *model = flow->model;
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

kn_status kn_flow_store(kn_flow *flow, const kn_array snapshots[2], kn_error *error) {
    kn_model *model = flow->model;
    KN_TRY(store_arrays(flow, arrays_to_store(flow, snapshots), error));
    kn_detector_release(model->detector);
    model->detector = kn_detector_share(flow->detector);
    model->classes = flow->classes;
    model->sequence = flow->taught;
    model->lag = flow->settings->lag;
    for (int i = 0; i < 2; i++)
        model->snapshot_classes[i] = flow->tables[snapshots[i]].classes;
    return KN_OK;
}
