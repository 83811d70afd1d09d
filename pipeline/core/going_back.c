/* The public calls that copy a live learner out, and go on from such a copy. */
#include <stdlib.h>

#include "base/error.h"
#include "pipeline/core/pipeline.h"
#include "pipeline/modes/restore.h"

static kn_status check_live(const kn_pipeline *pipeline, kn_error *error) {
    if (pipeline->mode != &kn_live_mode)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "only live mode can roll back or change its classes while it runs");
    return KN_OK;
}

bool kn_pipeline_classes_lead(const kn_pipeline *pipeline, const kn_model *model) {
    return kn_flow_classes_lead(&pipeline->flow, model);
}

uint64_t kn_pipeline_first_current(const kn_pipeline *pipeline) {
    return pipeline->flow.expired;
}

kn_status kn_pipeline_snapshot(kn_pipeline *pipeline, kn_model **snapshot, kn_error *error) {
    *snapshot = NULL;
    KN_TRY(check_live(pipeline, error));
    KN_TRY(kn_pipeline_enter(pipeline, error));
    kn_error cause;
    kn_status status = kn_flow_snapshot(&pipeline->flow, snapshot, &cause);
    if (status != KN_OK) {
        kn_model_free(*snapshot);
        *snapshot = NULL;
    }
    return kn_pipeline_leave(pipeline, status == KN_ERR_MEMORY
                                           ? kn_error_copy(error, &cause)
                                           : kn_pipeline_stick(pipeline, status, &cause, error));
}

static kn_status restore_and_tell(kn_pipeline *pipeline, const kn_model *model,
                                  kn_restoration restoration, kn_error *error) {
    kn_error cause;
    kn_status status = kn_flow_restore(&pipeline->flow, model, &pipeline->asked,
                                       restoration.keeps_classes, &cause);
    KN_TRY(kn_pipeline_stick(pipeline, status, &cause, error));
    pipeline->counts.restored++;
    KN_TELL(pipeline->flow.taps, restored, restoration);
    return KN_OK;
}

static bool is_recorded(const kn_flow *flow) {
    for (const kn_tap *tap = flow->taps; tap; tap = tap->next)
        if (tap->frames)
            return true;
    return false;
}

kn_status kn_pipeline_go_back(kn_pipeline *pipeline, const kn_model *model, bool keeps_classes,
                              kn_error *error) {
    kn_restoration restoration = {.keeps_classes = keeps_classes};
    if (!is_recorded(&pipeline->flow))
        return restore_and_tell(pipeline, model, restoration, error);
    size_t room = kn_model_max_bytes(model);
    uint8_t *file = malloc(room);
    restoration.file = file;
    kn_status status = file ? kn_model_save_bytes(model, file, room, &restoration.size, error)
                            : KN_FAIL_MEMORY(error, "recording the model");
    if (status == KN_OK)
        status = restore_and_tell(pipeline, model, restoration, error);
    free(file);
    return status;
}

static kn_status restore(kn_pipeline *pipeline, const kn_model *model, bool keeps_classes,
                         kn_error *error) {
    const kn_flow *flow = &pipeline->flow;
    if (!kn_models_share_cells(flow->model, model))
        return KN_FAIL(error, KN_ERR_ARGUMENT, "that model has other settings or cells");
    if (keeps_classes && model->classes.count > flow->classes.count)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "that model has more classes");
    if (!keeps_classes && flow->polled != flow->submitted && !kn_flow_classes_lead(flow, model))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "the classes cannot change while frames wait to be polled");
    kn_collapse_guard_free(pipeline->guard); /* its test set was for other weights */
    pipeline->guard = NULL;
    return kn_pipeline_go_back(pipeline, model, keeps_classes, error);
}

static kn_status enter_and_restore(kn_pipeline *pipeline, const kn_model *model, bool keeps_classes,
                                   kn_error *error) {
    KN_TRY(check_live(pipeline, error));
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, restore(pipeline, model, keeps_classes, error));
}

kn_status kn_pipeline_restore(kn_pipeline *pipeline, const kn_model *model, kn_error *error) {
    return enter_and_restore(pipeline, model, false, error);
}

kn_status kn_pipeline_restore_again(kn_pipeline *pipeline, kn_restoration restoration,
                                    kn_error *error) {
    kn_model *model;
    KN_TRY(kn_model_load_bytes(restoration.file, restoration.size, &model, error));
    kn_status status = enter_and_restore(pipeline, model, restoration.keeps_classes, error);
    kn_model_free(model);
    return status;
}
