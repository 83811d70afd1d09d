/* A new model: cells conditioned on a sample, and weights that know nothing. */
#include <stdlib.h>

#include "base/error.h"
#include "producers/pen/pen.h"
#include "producers/source/reader.h"
#include "stages/network.h"

/* Cells are for life, and a handful of frames would make poor ones. */
enum { SMALLEST_SAMPLE = 256 };

static uint32_t pack_sample(const kn_model *model, const kn_ops *ops, const uint8_t *frames,
                            size_t count, uint64_t *packed) {
    const kn_plan *plan = &model->plan;
    uint32_t taken = 0;
    for (size_t i = 0; i < count && taken < model->network.sample; i++, frames += plan->pixels) {
        if (!kn_is_blank(frames, plan->pixels))
            ops->binarize(plan, frames, packed + (size_t)taken++ * plan->rows);
    }
    for (; taken < KN_MIN(model->network.sample, SMALLEST_SAMPLE); taken++) {
        uint8_t drawn[KN_MAX_SIDE * KN_MAX_SIDE];
        kn_pen_draw(plan->seed, taken, plan->width, plan->height, drawn);
        ops->binarize(plan, drawn, packed + (size_t)taken * plan->rows);
    }
    return taken;
}

static kn_status condition(kn_model *model, const uint8_t *frames, size_t count, kn_error *error) {
    kn_ops ops;
    KN_TRY(kn_ops_vector(&ops, "auto", error));
    uint64_t *packed = malloc((size_t)model->network.sample * model->plan.rows * sizeof *packed);
    if (!packed)
        return KN_FAIL_MEMORY(error, "the conditioning sample");
    uint32_t taken = pack_sample(model, &ops, frames, count, packed);
    kn_status status = kn_cell_kind_of(&model->plan)->condition(model, &ops, packed, taken, error);
    free(packed);
    return status;
}

static kn_status name_classes(kn_classes *classes, const char *const *names, uint32_t count,
                              kn_error *error) {
    for (uint32_t i = 0; i < count; i++)
        KN_TRY(kn_classes_add(classes, names[i], error));
    for (char digit[] = "0"; count == 0 && digit[0] <= '9'; digit[0]++)
        KN_TRY(kn_classes_add(classes, digit, error));
    return KN_OK;
}

static void start_weights(kn_model *model) {
    const kn_rule *rule = kn_rule_of(&model->plan);
    model->lag = rule->default_lag;
    if (rule->start)
        rule->start(model);
    /* The snapshots stay zero: a rule whose weights start otherwise has none at its default lag. */
    model->snapshot_classes[0] = model->snapshot_classes[1] = model->classes.count;
}

kn_status kn_model_create(const kn_network *network, const uint8_t *frames, size_t count,
                          const char *const *class_names, uint32_t classes, kn_model **model,
                          kn_error *error) {
    kn_model *made;
    *model = NULL;
    KN_TRY(kn_model_allocate(network, &made, error));
    kn_status status = name_classes(&made->classes, class_names, class_names ? classes : 0, error);
    if (status == KN_OK)
        status = condition(made, frames, count, error);
    if (status != KN_OK) {
        kn_model_free(made);
        return status;
    }
    start_weights(made);
    *model = made;
    return KN_OK;
}
