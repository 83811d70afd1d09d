#include "pipeline/modes/restore.h"

#include <string.h>

#include "base/error.h"
#include "pipeline/backend/detector.h"
#include "pipeline/modes/live.h"
#include "pipeline/modes/mode.h"

kn_status kn_flow_settle(kn_flow *flow, kn_error *error) {
    kn_schedule *schedule = flow->engine->schedule;
    KN_TRY(kn_live_mode.drain(flow, error));
    for (uint64_t span = flow->polled_spans; span < flow->asked_spans; span++)
        KN_TRY(schedule->wait(schedule, flow->spans[span % KN_COUNT(flow->spans)].ticket, KN_NEVER,
                              error));
    return kn_flow_await_learning(flow, KN_NEVER, error);
}

kn_status kn_flow_snapshot(kn_flow *flow, kn_model **snapshot, kn_error *error) {
    if (!*snapshot)
        KN_TRY(kn_model_allocate_like(flow->model, snapshot, error));
    KN_TRY(kn_flow_settle(flow, error));
    KN_TRY(kn_flow_store(flow, *snapshot, (const kn_array[]){KN_TABLE_NOW, KN_TABLE_NOW}, error));
    (*snapshot)->lag = 0; /* so that it needs no tables for windows */
    return KN_OK;
}

bool kn_flow_classes_lead(const kn_flow *flow, const kn_model *model) {
    for (uint32_t i = 0; i < flow->classes.count; i++)
        if (i >= model->classes.count ||
            strcmp(flow->classes.names[i], model->classes.names[i]) != 0)
            return false;
    return true;
}

/* The flow's next tick may be further off than the model's was, so weights must have that room. */
static kn_status load_clipped(kn_flow *flow, const kn_model *model, kn_error *error) {
    size_t count = kn_weight_count(&model->plan, model->classes.count);
    int32_t most = kn_rule_of(&model->plan)->has_average
                       ? model->plan.clip + (int32_t)(flow->taught % KN_TICK)
                       : INT16_MAX;
    kn_model clipped = *model;
    if (!(clipped.weights = kn_alloc(count * sizeof *clipped.weights)))
        return KN_FAIL_MEMORY(error, "a copy of the weights");
    for (size_t at = 0; at < count; at++)
        clipped.weights[at] = (int16_t)kn_clamp(model->weights[at], -most, most);
    kn_status status = kn_live_load(flow, &clipped, error);
    kn_free(clipped.weights);
    return status;
}

/* Names that stay are not written, since another thread may be printing one. */
static void take_classes(kn_flow *flow, const kn_model *model) {
    kn_classes *classes = &flow->classes;
    if (!kn_flow_classes_lead(flow, model)) {
        *classes = model->classes;
        flow->expired = flow->submitted;
        kn_judgements_advance(&flow->judgements, flow->expired);
    }
    for (; classes->count < model->classes.count; classes->count++)
        memcpy(classes->names[classes->count], model->classes.names[classes->count],
               sizeof *classes->names);
}

kn_status kn_flow_restore(kn_flow *flow, const kn_model *model, const kn_choices *asked,
                          bool keeps_classes, kn_error *error) {
    KN_TRY(kn_flow_settle(flow, error));
    kn_detector_release(flow->detector);
    KN_TRY(kn_detector_as_chosen(model->detector, asked, &flow->detector, error));
    KN_TRY(load_clipped(flow, model, error));
    flow->learner_classes = model->classes.count;
    if (!keeps_classes)
        take_classes(flow, model);
    while (flow->learner_classes < flow->classes.count)
        KN_TRY(kn_live_mode.add_class(flow, error));
    return KN_OK;
}
