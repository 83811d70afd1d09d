#include "stages/model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/save_guard.h"
#include "base/system.h"
#include "base/text.h"
#include "stages/detector.h"
#include "stages/network.h"

static kn_status allocate_parts(kn_model *model, kn_error *error) {
    const kn_plan *plan = &model->plan;
    size_t room = kn_weight_count(plan, KN_MAX_CLASSES);
    model->weights = kn_alloc(room * sizeof(int16_t));
    model->average = kn_alloc(room * sizeof(int32_t));
    model->snapshots[0] = kn_alloc(room * sizeof(int16_t));
    model->snapshots[1] = kn_alloc(room * sizeof(int16_t));
    model->tanh_table = kn_alloc((2 * (size_t)plan->tanh_reach + 1) * sizeof(int16_t));
    model->save_guard = kn_save_guard_create();
    if (!model->weights || !model->average || !model->snapshots[0] || !model->snapshots[1] ||
        !model->tanh_table || !model->save_guard)
        return KN_FAIL_MEMORY(error, "the weights");
    for (int32_t weight = -plan->tanh_reach; weight <= plan->tanh_reach; weight++)
        model->tanh_table[weight + plan->tanh_reach] =
            (int16_t)lround(KN_TABLE_MAX * tanh((double)weight / model->network.beta));
    return kn_cell_kind_of(plan)->create(model, error);
}

kn_status kn_model_allocate(const kn_network *network, kn_model **model, kn_error *error) {
    kn_model *made = calloc(1, sizeof *made);
    if (!made)
        return KN_FAIL_MEMORY(error, "a model");
    kn_status status = kn_network_take(&made->network, network, error);
    if (status == KN_OK) {
        kn_plan_make(&made->network, &made->plan);
        status = allocate_parts(made, error);
    }
    if (status == KN_OK)
        *model = made;
    else
        kn_model_free(made);
    return status;
}

kn_status kn_model_allocate_like(const kn_model *original, kn_model **model, kn_error *error) {
    KN_TRY(kn_model_allocate(&original->network, model, error));
    const kn_cell_kind *kind = kn_cell_kind_of(&original->plan);
    kn_stored_cells cells = kind->stored(original);
    memcpy(kind->stored(*model).values, cells.values, cells.count * sizeof *cells.values);
    return KN_OK;
}

bool kn_models_share_cells(const kn_model *one, const kn_model *other) {
    for (size_t index = 0; kn_network_setting(index); index++)
        if (kn_setting_bits(&one->network, index) != kn_setting_bits(&other->network, index))
            return false;
    const kn_cell_kind *kind = kn_cell_kind_of(&one->plan);
    kn_stored_cells cells = kind->stored(one);
    return !one->detector == !other->detector && memcmp(kind->stored(other).values, cells.values,
                                                        cells.count * sizeof *cells.values) == 0;
}

void kn_model_free(kn_model *model) {
    if (!model)
        return;
    kn_detector_release(model->detector);
    kn_save_guard_free(model->save_guard);
    kn_examples_close(&model->stored);
    kn_free(model->cells.taps);
    kn_free(model->cells.links);
    kn_free(model->cells.thresholds);
    kn_free(model->tanh_table);
    kn_free(model->weights);
    kn_free(model->average);
    kn_free(model->snapshots[0]);
    kn_free(model->snapshots[1]);
    free(model);
}

uint32_t kn_classes_find(const kn_classes *classes, const char *name) {
    uint32_t index = 0;
    while (index < classes->count && strcmp(classes->names[index], name) != 0)
        index++;
    return index;
}

kn_status kn_classes_add(kn_classes *classes, const char *name, kn_error *error) {
    size_t length = strlen(name);
    if (length == 0 || length > KN_MAX_NAME)
        return KN_FAIL(error, KN_ERR_LIMIT, "a class name has 1 to %d bytes, not %zu", KN_MAX_NAME,
                       length);
    bool is_plain;
    KN_TRY(kn_check_plain_text(name, &is_plain, error));
    if (!is_plain)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "a class name must be UTF-8 without control characters");
    if (kn_classes_find(classes, name) < classes->count)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the class '%s' is named twice", name);
    if (classes->count == KN_MAX_CLASSES)
        return KN_FAIL(error, KN_ERR_LIMIT, "no room for the class '%s': a model has at most %d",
                       name, KN_MAX_CLASSES);
    memcpy(classes->names[classes->count++], name, length + 1);
    return KN_OK;
}

void kn_model_learner_table(const kn_model *model, int16_t *table) {
    const kn_plan *plan = &model->plan;
    size_t count = kn_weight_count(plan, model->classes.count);
    for (size_t at = 0; at < count; at++)
        table[at] = kn_strength(plan, model->tanh_table, model->weights[at]);
}

void kn_model_read_table(const kn_model *model, int16_t *table) {
    kn_rule_of(&model->plan)->read_table(model, table);
}

void kn_model_network(const kn_model *model, kn_network *network, size_t size) {
    kn_network_give(network, size, &model->network);
}

uint32_t kn_model_classes(const kn_model *model) {
    return model->classes.count;
}

const char *kn_model_class_name(const kn_model *model, uint32_t index) {
    return index < model->classes.count ? model->classes.names[index] : NULL;
}

uint64_t kn_model_sequence(const kn_model *model) {
    return model->sequence;
}

uint32_t kn_model_lag(const kn_model *model) {
    return model->lag;
}

uint64_t kn_model_stored_frames(const kn_model *model) {
    uint64_t count = 0;
    for (uint32_t i = 0; i < model->classes.count; i++)
        count += model->stored.held[i];
    return count;
}
