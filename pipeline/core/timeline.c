/* A pipeline's trace, from its first acquire. */
#include "queue/timeline.h"
#include "base/sized.h"
#include "pipeline/core/pipeline.h"

static const char *const caller_names[] = {
    [KN_STAGE_PRODUCER] = "producer", [KN_STAGE_REWARD] = "reward"};

static kn_status collect(const kn_engine *engine, kn_error *error) {
    for (; engine; engine = engine->encoder)
        if (engine->schedule->collect)
            KN_TRY(engine->schedule->collect(engine->schedule, error));
    return KN_OK;
}

static uint64_t bytes_back(const kn_pipeline *pipeline) {
    if (pipeline->engine->encoder)
        return pipeline->counts.answered * pipeline->model->plan.words * sizeof(uint32_t);
    return strcmp(pipeline->settings.output, "gpu") == 0
               ? pipeline->counts.answered * sizeof(kn_result)
               : 0;
}

static kn_status find_stretch(kn_pipeline *pipeline, kn_stretch *stretch, uint64_t *bytes,
                              kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    if (!pipeline->trace)
        return kn_pipeline_leave(
            pipeline, KN_FAIL(error, KN_ERR_ARGUMENT, "the pipeline was opened without a trace"));
    uint64_t to = pipeline->ended_at ? pipeline->ended_at : kn_now();
    *stretch = (kn_stretch){.trace = pipeline->trace,
                            .from = pipeline->started_at ? pipeline->started_at : to,
                            .to = to,
                            .is_on_gpu = strcmp(pipeline->settings.backend, "cuda") == 0,
                            .lane_names = kn_lane_names,
                            .caller_names = caller_names};
    *bytes = bytes_back(pipeline);
    kn_error cause;
    kn_status status = collect(pipeline->engine, &cause);
    return kn_pipeline_leave(pipeline, kn_pipeline_stick(pipeline, status, &cause, error));
}

kn_status kn_pipeline_costs(kn_pipeline *pipeline, kn_costs *costs, size_t size, kn_error *error) {
    kn_stretch stretch;
    kn_costs found;
    uint64_t bytes = 0;
    KN_TRY(find_stretch(pipeline, &stretch, &bytes, error));
    KN_TRY(kn_stretch_costs(&stretch, &found, error));
    found.bytes_back = bytes;
    kn_sized_give(costs, size, &found, sizeof found);
    return KN_OK;
}

kn_status kn_pipeline_write_trace(kn_pipeline *pipeline, const char *path, kn_error *error) {
    kn_stretch stretch;
    uint64_t bytes;
    KN_TRY(find_stretch(pipeline, &stretch, &bytes, error));
    return kn_stretch_write(&stretch, path, error);
}
