/* Moving what has been learned between the model and the engine. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "pipeline/core/pipeline.h"

/* `table` is the learner's own. At another lag than the model's, both snapshots start from it. */
static kn_status load_learner(kn_pipeline *pipeline, const int16_t *table, kn_error *error) {
    const kn_model *model = pipeline->model;
    kn_engine *engine = pipeline->engine;
    bool same_lag = pipeline->settings.lag == model->lag;
    KN_TRY(engine->put(engine, KN_WEIGHTS, model->weights, model->classes.count, error));
    KN_TRY(engine->put(engine, KN_AVERAGE, model->average, model->classes.count, error));
    if (kn_is_exact(pipeline) && pipeline->settings.lag == 0 && same_lag)
        pipeline->tables[KN_TABLE_NOW].classes = model->snapshot_classes[0];
    for (int i = KN_TABLE_EVEN; kn_kept_lag(pipeline) > 0 && i <= KN_TABLE_ODD; i++) {
        uint32_t classes = same_lag ? model->snapshot_classes[i] : model->classes.count;
        pipeline->tables[i] = (kn_table_state){0, classes};
        KN_TRY(engine->put(engine, (kn_array)i, same_lag ? model->snapshots[i] : table, classes,
                           error));
    }
    return KN_OK;
}

static void reset_cursors(kn_pipeline *pipeline) {
    const kn_model *model = pipeline->model;
    pipeline->submitted = pipeline->asked = pipeline->polled = model->sequence;
    pipeline->rewarded = pipeline->taught = pipeline->first_sequence = model->sequence;
    pipeline->live.waiting = 0;
    kn_examples_forget(&pipeline->live.examples);
    pipeline->asked_window = pipeline->taught_window = 0;
    pipeline->acquired_batches = pipeline->submitted_batches;
    for (size_t slot = 0; slot < KN_MAX_DEPTH; slot++)
        pipeline->batches[slot].first = pipeline->batches[slot].end = 0;
    pipeline->classes = model->classes;
    pipeline->learner_classes = model->classes.count;
    pipeline->tables[KN_TABLE_NOW] = (kn_table_state){0, model->classes.count};
    pipeline->finished = false;
    pipeline->ended_at = 0;
    pipeline->run_number = kn_unique_number();
}

kn_status kn_pipeline_load(kn_pipeline *pipeline, kn_error *error) {
    const kn_model *model = pipeline->model;
    int16_t *table = malloc(kn_weight_count(&model->plan, model->classes.count) * sizeof *table);
    if (!table)
        return KN_FAIL_MEMORY(error, "the weights");
    reset_cursors(pipeline);
    (pipeline->settings.learn ? kn_model_learner_table : kn_model_read_table)(model, table);
    kn_status status =
        pipeline->engine->put(pipeline->engine, KN_TABLE_NOW, table, model->classes.count, error);
    if (status == KN_OK && pipeline->settings.learn)
        status = load_learner(pipeline, table, error);
    free(table);
    return status;
}

static kn_status await_learning(kn_pipeline *pipeline, kn_error *error) {
    kn_schedule *schedule = pipeline->engine->schedule;
    return schedule->wait(schedule, pipeline->last_learning, KN_NEVER, error);
}

/* The model's arrays, in the order of kn_array, and how many classes each is to hold. */
typedef struct array_list {
    void *values[KN_ARRAYS];
    uint32_t classes[KN_ARRAYS];
} array_list;

static array_list arrays_to_store(kn_pipeline *pipeline) {
    kn_model *model = pipeline->model;
    array_list list = {.values = {[KN_WEIGHTS] = model->weights, [KN_AVERAGE] = model->average}};
    list.classes[KN_WEIGHTS] = list.classes[KN_AVERAGE] = pipeline->classes.count;
    for (uint64_t i = 0; kn_kept_lag(pipeline) > 0 && i < 2; i++) {
        uint64_t table = (pipeline->taught_window + i) % 2;
        list.values[table] = model->snapshots[i];
        list.classes[table] = pipeline->tables[table].classes;
    }
    return list;
}

/* All arrays come out before any goes into the model, so a device fault leaves the model whole. */
static kn_status store_arrays(kn_pipeline *pipeline, kn_error *error) {
    array_list list = arrays_to_store(pipeline);
    size_t starts[KN_ARRAYS + 1] = {0};
    for (int array = 0; array < KN_ARRAYS; array++)
        starts[array + 1] =
            starts[array] + kn_weight_count(&pipeline->model->plan, list.classes[array]) *
                                kn_array_entry_bytes((kn_array)array);
    char *copies = kn_alloc(starts[KN_ARRAYS]);
    kn_status status = copies ? KN_OK : KN_FAIL_MEMORY(error, "a copy of the weights");
    for (int array = 0; array < KN_ARRAYS && status == KN_OK; array++)
        if (list.values[array])
            status = pipeline->engine->get(pipeline->engine, (kn_array)array,
                                           copies + starts[array], list.classes[array], error);
    for (int array = 0; array < KN_ARRAYS && status == KN_OK; array++)
        if (list.values[array])
            memcpy(list.values[array], copies + starts[array], starts[array + 1] - starts[array]);
    kn_free(copies);
    return status;
}

static kn_status store(kn_pipeline *pipeline, kn_error *error) {
    kn_model *model = pipeline->model;
    KN_TRY(await_learning(pipeline, error));
    if (pipeline->ended_at && model->sequence != pipeline->taught)
        pipeline->ended_at = kn_now();
    KN_TRY(store_arrays(pipeline, error));
    model->classes = pipeline->classes;
    model->sequence = pipeline->taught;
    model->lag = pipeline->settings.lag;
    for (uint64_t i = 0; i < 2; i++) {
        uint64_t table =
            kn_kept_lag(pipeline) > 0 ? (pipeline->taught_window + i) % 2 : KN_TABLE_NOW;
        model->snapshot_classes[i] = pipeline->tables[table].classes;
        /* Exact mode takes up a live model with all that it has learned. */
        if (pipeline->settings.live && model->lag > 0)
            kn_model_learner_table(model, model->snapshots[i]);
    }
    if (pipeline->tap)
        pipeline->tap->synced(pipeline->tap, model);
    return KN_OK;
}

kn_status kn_pipeline_sync(kn_pipeline *pipeline, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    if (!pipeline->settings.learn)
        return kn_pipeline_leave(pipeline, KN_OK);
    kn_error cause;
    kn_status status = kn_pipeline_advance(pipeline, true, &cause);
    if (status == KN_OK)
        status = store(pipeline, &cause);
    /* Running short of memory spoils nothing, and the caller may try again. */
    status = status == KN_ERR_MEMORY ? kn_error_copy(error, &cause)
                                     : kn_pipeline_stick(pipeline, status, &cause, error);
    return kn_pipeline_leave(pipeline, status);
}

static kn_status revert(kn_pipeline *pipeline, kn_error *error) {
    if (pipeline->freed_batches != pipeline->submitted_batches)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "cannot revert while frames are in flight");
    if (pipeline->tap)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "cannot revert while a recorder is attached");
    kn_error cause;
    kn_status status = await_learning(pipeline, &cause);
    if (status == KN_OK)
        status = kn_pipeline_load(pipeline, &cause);
    kn_notifier_clear(&pipeline->notifier);
    return kn_pipeline_stick(pipeline, status, &cause, error);
}

kn_status kn_pipeline_revert(kn_pipeline *pipeline, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, revert(pipeline, error));
}
