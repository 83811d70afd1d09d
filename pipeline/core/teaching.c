/* The calls that teach by other means than a reward, and that turn names into classes. */
#include "base/error.h"
#include "pipeline/core/pipeline.h"
#include "pipeline/modes/live.h"

/* The recorder hears of it once it cannot be refused. */
static kn_status rehearse(kn_pipeline *pipeline, uint64_t sequence, uint32_t *lessons,
                          kn_error *error) {
    KN_TRY(kn_rehearsal_prepare(&pipeline->rehearser, &pipeline->flow, sequence, error));
    KN_TELL(pipeline->flow.taps, rehearsed, sequence);
    kn_error cause;
    kn_status status = kn_rehearsal_run(&pipeline->rehearser, &pipeline->flow, lessons, &cause);
    return kn_pipeline_stick(pipeline, status, &cause, error);
}

kn_status kn_pipeline_rehearse(kn_pipeline *pipeline, uint64_t sequence, uint32_t *lessons,
                               kn_error *error) {
    if (pipeline->mode != &kn_live_mode || !kn_rule_of(&pipeline->flow.model->plan)->can_rehearse)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "rehearsal needs live mode and the local rule");
    KN_TRY(kn_pipeline_enter(pipeline, error));
    uint32_t taught = 0;
    kn_status status = rehearse(pipeline, sequence, &taught, error);
    if (lessons)
        *lessons = taught;
    return kn_pipeline_leave(pipeline, status);
}

kn_status kn_pipeline_teach(kn_pipeline *pipeline, const uint8_t *frame, bool is_packed,
                            kn_lesson lesson, kn_lesson_note note, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    kn_error cause;
    kn_status status = kn_live_add_lesson(&pipeline->flow, frame, is_packed, lesson, note, &cause);
    return kn_pipeline_leave(pipeline, kn_pipeline_stick(pipeline, status, &cause, error));
}

static kn_status find_or_add_class(kn_pipeline *pipeline, const char *name, uint32_t *class_index,
                                   kn_error *error) {
    kn_classes *classes = &pipeline->flow.classes;
    *class_index = kn_classes_find(classes, name);
    if (*class_index < classes->count)
        return KN_OK;
    if (!pipeline->backend.mode->learns)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the model has no class '%.64s'", name);
    KN_TRY(kn_classes_add(classes, name, error));
    KN_TELL(pipeline->flow.taps, class_added, name);
    return kn_pipeline_step(pipeline, pipeline->mode->add_class, error);
}

kn_status kn_pipeline_class(kn_pipeline *pipeline, const char *name, uint32_t *class_index,
                            kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, find_or_add_class(pipeline, name, class_index, error));
}

const char *kn_pipeline_class_name(kn_pipeline *pipeline, uint32_t class_index) {
    pthread_mutex_lock(&pipeline->mutex);
    bool exists = class_index < pipeline->flow.classes.count;
    pthread_mutex_unlock(&pipeline->mutex);
    return exists ? pipeline->flow.classes.names[class_index] : NULL;
}
