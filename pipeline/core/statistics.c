/* Counts, and where each stage's time went. */
#include "base/sized.h"
#include "pipeline/core/pipeline.h"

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

uint64_t kn_pipeline_unencoded(kn_pipeline *pipeline) {
    uint64_t frames = 0;
    pthread_mutex_lock(&pipeline->mutex);
    const kn_engine *engine = pipeline->engine;
    kn_schedule *schedule = engine->schedule;
    for (uint64_t i = pipeline->freed_batches; i < pipeline->submitted_batches; i++) {
        const kn_batch *batch = kn_batch_at(pipeline, i);
        if (batch->end > KN_MAX(batch->first, pipeline->polled) &&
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
    uint64_t time = kn_lane_time(pipeline->engine, lanes[stage]);
    return time - KN_MIN(time, pipeline->trial_times[lanes[stage]]);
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
