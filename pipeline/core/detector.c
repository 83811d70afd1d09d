/* The public calls on a pipeline's detector. */
#include "base/error.h"
#include "pipeline/core/pipeline.h"
#include "pipeline/modes/detection.h"

kn_status kn_pipeline_detector(kn_pipeline *pipeline, kn_detector **detector, kn_error *error) {
    *detector = NULL;
    KN_TRY(kn_pipeline_enter(pipeline, error));
    *detector = kn_detector_share(pipeline->flow.detector);
    return kn_pipeline_leave(pipeline, KN_OK);
}

static kn_status teach(kn_pipeline *pipeline, const kn_window_lesson *lessons, size_t count,
                       kn_error *error) {
    kn_flow *flow = &pipeline->flow;
    kn_error cause;
    if (!pipeline->backend.mode->learns)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "this pipeline only reads, and takes no lessons");
    if (!flow->detector)
        return kn_fail_without_detector("learning from a whole reading", error);
    for (size_t i = 0; i < count; i++)
        if (!kn_window_lesson_is_sound(&lessons[i]))
            return KN_FAIL(error, KN_ERR_ARGUMENT, "lesson %zu is not from kn_search_align", i);
    KN_TRY(kn_pipeline_stick(pipeline, kn_teach_detector(flow, lessons, count, &cause), &cause,
                             error));
    KN_TELL(flow->taps, taught_detector, lessons, count);
    pipeline->counts.readings_taught++;
    return KN_OK;
}

kn_status kn_pipeline_teach_detector(kn_pipeline *pipeline, const kn_window_lesson *lessons,
                                     size_t count, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, teach(pipeline, lessons, count, error));
}
