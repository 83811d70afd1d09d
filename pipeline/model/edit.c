/* Changes to a model that are no learning. */
#include <string.h>

#include "base/error.h"
#include "stages/detector.h"
#include "stages/network.h"

static kn_status find_editable(const kn_model *model, const char *name, uint32_t *index,
                               kn_error *error) {
    if ((*index = kn_classes_find(&model->classes, name)) == model->classes.count)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the model has no class '%.64s'", name);
    if (*index < KN_MAX(model->detector ? KN_DETECTOR_DIGITS : 0, model->plan.floored_classes))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "the class '%s' must stay as it is, since this model reads numbers with it",
                       name);
    return KN_OK;
}

static void remove_weights(const kn_plan *plan, void *array, size_t entry_bytes, uint32_t index,
                           uint32_t classes) {
    char *entries = array;
    for (uint32_t cell = 0; cell < plan->padded_cells; cell++) {
        for (uint32_t later = index + 1; later < classes; later++)
            memcpy(entries + kn_weight_at(plan, later - 1, cell) * entry_bytes,
                   entries + kn_weight_at(plan, later, cell) * entry_bytes, entry_bytes);
        memset(entries + kn_weight_at(plan, classes - 1, cell) * entry_bytes, 0, entry_bytes);
    }
}

static void stop_exploring(kn_exploration *exploration, uint32_t index) {
    uint8_t *unproven = exploration->unproven;
    memmove(unproven + index, unproven + index + 1, KN_MAX_CLASSES - 1 - index);
    unproven[KN_MAX_CLASSES - 1] = 0;
}

kn_status kn_model_remove_class(kn_model *model, const char *name, kn_error *error) {
    const kn_plan *plan = &model->plan;
    uint32_t index, count = model->classes.count;
    KN_TRY(find_editable(model, name, &index, error));
    if (count == 1)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "'%s' is the model's only class", name);
    remove_weights(plan, model->weights, sizeof *model->weights, index, count);
    remove_weights(plan, model->average, sizeof *model->average, index, count);
    for (int i = 0; i < 2; i++) {
        uint32_t *known = &model->snapshot_classes[i];
        remove_weights(plan, model->snapshots[i], sizeof **model->snapshots, index, count);
        stop_exploring(&model->snapshot_explorations[i], index);
        *known -= *known > KN_MAX(index, 1);
    }
    kn_examples_remove_class(&model->stored, index);
    size_t later = --model->classes.count - index;
    stop_exploring(&model->exploration, index);
    memmove(model->classes.names + index, model->classes.names + index + 1,
            later * sizeof *model->classes.names);
    memset(model->classes.names[count - 1], 0, sizeof *model->classes.names);
    return KN_OK;
}

kn_status kn_model_rename_class(kn_model *model, const char *name, const char *new_name,
                                kn_error *error) {
    uint32_t index;
    kn_classes checked = {0};
    KN_TRY(find_editable(model, name, &index, error));
    KN_TRY(kn_classes_add(&checked, new_name, error));
    if (kn_classes_find(&model->classes, new_name) < model->classes.count)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the model has a class '%s' already", new_name);
    memcpy(model->classes.names[index], checked.names[0], sizeof *checked.names);
    return KN_OK;
}

void kn_model_strip_frames(kn_model *model) {
    kn_examples_close(&model->stored);
    /* Replay may have taken a weight further than a file without stored frames allows. */
    int32_t most = kn_rule_of(&model->plan)->weight_bound(model);
    for (size_t at = 0; at < kn_weight_count(&model->plan, model->classes.count); at++)
        model->weights[at] = (int16_t)kn_clamp(model->weights[at], -most, most);
}

void kn_model_relearn(kn_model *model) {
    kn_examples_forget(&model->stored);
    model->has_relearned = model->detector != NULL;
}
