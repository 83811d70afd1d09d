/* Counts, and where each stage's time went. */
#include "base/sized.h"
#include "pipeline/core/pipeline.h"
#include "queue/timeline.h"

static double seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / (double)KN_SECOND;
}

static uint64_t run_time(const kn_pipeline *pipeline) {
    if (!pipeline->started_at)
        return 0;
    return (pipeline->ended_at ? pipeline->ended_at : kn_now()) - pipeline->started_at;
}

void kn_pipeline_statistics(kn_pipeline *pipeline, kn_statistics *statistics, size_t size) {
    pthread_mutex_lock(&pipeline->mutex);
    kn_statistics counts = pipeline->counts;
    counts.seconds = seconds(run_time(pipeline));
    pthread_mutex_unlock(&pipeline->mutex);
    kn_sized_give(statistics, size, &counts, sizeof counts);
}

uint64_t kn_pipeline_changes(kn_pipeline *pipeline) {
    kn_statistics counts;
    kn_pipeline_statistics(pipeline, &counts, sizeof counts);
    return counts.rewarded + counts.readings_taught + counts.restored;
}

uint64_t kn_pipeline_unpolled(kn_pipeline *pipeline) {
    pthread_mutex_lock(&pipeline->mutex);
    uint64_t frames = pipeline->flow.submitted - pipeline->flow.polled;
    pthread_mutex_unlock(&pipeline->mutex);
    return frames;
}

uint64_t kn_pipeline_held_buffers(kn_pipeline *pipeline) {
    pthread_mutex_lock(&pipeline->mutex);
    uint64_t buffers = pipeline->flow.acquired_batches - pipeline->flow.submitted_batches;
    pthread_mutex_unlock(&pipeline->mutex);
    return buffers;
}

uint64_t kn_pipeline_unencoded(kn_pipeline *pipeline) {
    kn_flow *flow = &pipeline->flow;
    uint64_t frames = 0;
    pthread_mutex_lock(&pipeline->mutex);
    kn_schedule *schedule = flow->engine->schedule;
    for (uint64_t i = flow->freed_batches; i < flow->submitted_batches; i++) {
        const kn_batch *batch = kn_flow_batch(flow, i);
        if (batch->end > KN_MAX(batch->first, flow->polled) &&
            schedule->wait(schedule, batch->encoded, 0, NULL) == KN_AGAIN)
            frames += batch->end - batch->first;
    }
    pthread_mutex_unlock(&pipeline->mutex);
    return frames;
}

static uint64_t working_time(kn_pipeline *pipeline, kn_stage stage) {
    static const kn_engine_lane lanes[] = {[KN_STAGE_BINARIZE] = KN_LANE_BINARIZE,
                                           [KN_STAGE_CELLS] = KN_LANE_CELLS,
                                           [KN_STAGE_OUTPUT] = KN_LANE_OUTPUT,
                                           [KN_STAGE_LEARN] = KN_LANE_LEARN};
    if (stage == KN_STAGE_PRODUCER)
        return pipeline->producing.total;
    if (stage == KN_STAGE_REWARD)
        return pipeline->judging.total;
    uint64_t time = kn_lane_time(pipeline->backend.engine, lanes[stage]);
    return time - KN_MIN(time, pipeline->backend.trial_times[lanes[stage]]);
}

kn_status kn_pipeline_stage_time(kn_pipeline *pipeline, uint32_t stage, kn_stage_time *time) {
    static const char *const names[] = {"producer", "binarize", "cells",
                                        "output",   "reward",   "learn"};
    if (stage >= KN_COUNT(names))
        return KN_ENDED;
    pthread_mutex_lock(&pipeline->mutex);
    uint64_t working = working_time(pipeline, (kn_stage)stage), whole = run_time(pipeline);
    pthread_mutex_unlock(&pipeline->mutex);
    working = KN_MIN(working, whole);
    *time = (kn_stage_time){names[stage], seconds(working), seconds(whole - working)};
    return KN_OK;
}

/* --- The trace, from the first acquire --- */

static const char *const caller_names[] = {
    [KN_STAGE_PRODUCER] = "producer", [KN_STAGE_REWARD] = "reward"};

static kn_status collect(const kn_engine *engine, kn_error *error) {
    for (; engine; engine = engine->encoder)
        if (engine->schedule->collect)
            KN_TRY(engine->schedule->collect(engine->schedule, error));
    return KN_OK;
}

static uint64_t bytes_back(const kn_pipeline *pipeline) {
    if (pipeline->backend.engine->encoder)
        return pipeline->counts.answered * pipeline->backend.model->plan.words * sizeof(uint32_t);
    return strcmp(pipeline->backend.settings.output, "gpu") == 0
               ? pipeline->counts.answered * sizeof(kn_result)
               : 0;
}

static kn_status find_stretch(kn_pipeline *pipeline, kn_stretch *stretch, uint64_t *bytes,
                              kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    if (!pipeline->backend.trace)
        return kn_pipeline_leave(
            pipeline, KN_FAIL(error, KN_ERR_ARGUMENT, "the pipeline was opened without a trace"));
    uint64_t to = pipeline->ended_at ? pipeline->ended_at : kn_now();
    *stretch = (kn_stretch){.trace = pipeline->backend.trace,
                            .from = pipeline->started_at ? pipeline->started_at : to,
                            .to = to,
                            .backend = pipeline->backend.settings.backend,
                            .schedule = pipeline->backend.settings.schedule,
                            .lane_names = kn_lane_names,
                            .caller_names = caller_names};
    *bytes = bytes_back(pipeline);
    kn_error cause;
    kn_status status = collect(pipeline->backend.engine, &cause);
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
