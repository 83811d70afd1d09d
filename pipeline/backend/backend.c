#include "pipeline/backend/backend.h"

#include "base/error.h"
#include "cuda/backend.h"

/* All buffers together, for frames and activity. The defaults stay within the second two. */
#define MOST_BUFFER_BYTES (UINT64_C(8) << 30)
#define USUAL_CPU_BYTES (UINT64_C(60) << 20)
#define USUAL_GPU_BYTES (UINT64_C(1) << 30)

#define USUAL_KEEP 131072

static uint32_t slot_count(const kn_pipeline_settings *settings) {
    return settings->depth + (settings->live ? KN_LESSON_SLOTS : 0);
}

static uint64_t buffer_bytes(const kn_plan *plan, const kn_pipeline_settings *settings) {
    return (uint64_t)settings->batch * slot_count(settings) *
           (kn_slot_frame_size(plan) + plan->words * 4);
}

/* On the CPU, a tile of frames for each thread. A learner wants its first window soon. */
static uint32_t usual_batch(const kn_pipeline_settings *settings, bool on_gpu) {
    if (on_gpu)
        return settings->learn ? 4096 : 16384;
    uint32_t batch = 1024;
    while (batch < 256 * settings->threads && batch < 4096)
        batch *= 2;
    return batch;
}

static void resolve_sizes(const kn_plan *plan, bool on_gpu, kn_pipeline_settings *settings) {
    settings->live &= settings->learn;
    if (!settings->live)
        settings->keep = 0;
    else if (!settings->keep)
        settings->keep = USUAL_KEEP;
    if (!settings->depth)
        settings->depth = 4;
    if (settings->batch)
        return;
    settings->batch = usual_batch(settings, on_gpu);
    while (settings->batch > 1 &&
           buffer_bytes(plan, settings) > (on_gpu ? USUAL_GPU_BYTES : USUAL_CPU_BYTES))
        settings->batch /= 2;
}

/* The GPU encodes, and a CPU engine in front of it does the rest. */
static kn_status open_split(kn_engine_settings wanted, kn_engine **engine, kn_error *error) {
    kn_engine_settings encoding = wanted;
    encoding.learn = false;
    encoding.encodes_only = true;
    KN_TRY(kn_cuda_engine_open(&encoding, &wanted.encoder, error));
    wanted.kernels = "auto";
    wanted.schedule = wanted.schedule == KN_GRAPH ? KN_LOCKSTEP : wanted.schedule;
    return kn_cpu_engine_open(&wanted, engine, error);
}

kn_status kn_backend_open(kn_pipeline *pipeline, const kn_choices *chosen, kn_error *error) {
    const kn_model *model = pipeline->model;
    kn_pipeline_settings *settings = &pipeline->settings;
    bool on_gpu = chosen->backend == KN_CUDA,
         is_split = on_gpu && chosen->output == KN_OUTPUT_ON_CPU;
    uint32_t usual_schedule = 1 + (chosen->backend == KN_SCALAR ? KN_LOCKSTEP : KN_QUEUE);
    uint32_t schedule = chosen->schedule != KN_AUTO ? chosen->schedule : usual_schedule;
    *settings = chosen->settings;
    settings->backend = kn_backend_names[chosen->backend];
    settings->schedule = kn_schedule_names[schedule];
    settings->output = kn_output_names[on_gpu && !is_split ? KN_OUTPUT_ON_GPU : KN_OUTPUT_ON_CPU];
    settings->link = "ring";
    if (!settings->threads)
        settings->threads =
            chosen->backend == KN_CPU || is_split ? KN_MIN(kn_cores(), KN_MAX_THREADS) : 1;
    resolve_sizes(&model->plan, on_gpu && !is_split, settings);
    if (buffer_bytes(&model->plan, settings) > MOST_BUFFER_BYTES)
        return KN_FAIL(error, KN_ERR_LIMIT,
                       "%u buffers of %u frames would take over 8 GiB: lower batch or depth",
                       settings->depth, settings->batch);
    kn_engine_settings wanted = {
        .model = model,
        .kernels = chosen->backend == KN_SCALAR ? "scalar" : kn_kernel_names[chosen->kernels],
        .schedule = (kn_schedule_kind)(schedule - 1),
        .batch = settings->batch,
        .depth = slot_count(settings),
        .threads = settings->threads,
        .learn = settings->learn,
        .has_no_lag = kn_is_exact(pipeline) && settings->lag == 0,
        .trace = pipeline->trace};
    KN_TRY(is_split ? open_split(wanted, &pipeline->engine, error)
                    : (on_gpu ? kn_cuda_engine_open
                              : kn_cpu_engine_open)(&wanted, &pipeline->engine, error));
    settings->kernels = pipeline->engine->kernels;
    return KN_OK;
}
