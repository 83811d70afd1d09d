#include "pipeline/backend/backend.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/sized.h"
#include "cuda/backend.h"
#include "kenyon/machine.h"
#include "stages/ops.h"

/* All buffers together, for frames and activity. The defaults stay within the second two. */
#define MOST_BUFFER_BYTES (UINT64_C(8) << 30)
#define USUAL_CPU_BYTES (UINT64_C(60) << 20)
#define USUAL_GPU_BYTES (UINT64_C(1) << 30)

static uint32_t slot_count(const kn_backend *backend) {
    const kn_pipeline_settings *settings = &backend->settings;
    return settings->depth + (settings->live || settings->stored_frames ? KN_LESSON_SLOTS : 0);
}

static uint64_t buffer_bytes(const kn_backend *backend) {
    const kn_plan *plan = &backend->model->plan;
    return (uint64_t)backend->settings.batch * slot_count(backend) *
           (kn_slot_frame_size(plan) + plan->words * 4);
}

static bool reads_early(const kn_backend *backend) {
    return !backend->mode->learns && kn_backend_early_flag(backend);
}

/* Early answers on the CPU keep a tile's bits and activity in a thread's scratch. */
static uint64_t touched_bytes(const kn_backend *backend, bool on_gpu) {
    if (on_gpu || !reads_early(backend))
        return buffer_bytes(backend);
    return (uint64_t)backend->settings.batch * slot_count(backend) * backend->model->plan.pixels;
}

/* On the CPU, a tile of frames for each thread; early answers do not split tiles. A learner wants
 * its first window soon. */
static uint32_t usual_batch(const kn_backend *backend, bool on_gpu) {
    const kn_pipeline_settings *settings = &backend->settings;
    if (on_gpu && settings->learn)
        return 4096;
    if (on_gpu && settings->expected_frames < 1 << 23)
        return 16384;
    if (on_gpu) /* larger buffers take longer to pin, which only a long stream makes up for */
        return settings->expected_frames < 1 << 25 ? 32768 : 65536;
    uint32_t batch = 1024, tile = reads_early(backend) ? 512 : 256;
    while (batch < tile * settings->threads && batch < 16 * tile)
        batch *= 2;
    return batch;
}

static void resolve_sizes(kn_backend *backend, bool on_gpu) {
    kn_pipeline_settings *settings = &backend->settings;
    if (!settings->depth)
        settings->depth = 4;
    if (settings->batch)
        return;
    settings->batch = usual_batch(backend, on_gpu);
    while (settings->batch > 1 &&
           touched_bytes(backend, on_gpu) > (on_gpu ? USUAL_GPU_BYTES : USUAL_CPU_BYTES))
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

kn_status kn_backend_open_engine(kn_backend *backend, const kn_choices *chosen, kn_error *error) {
    kn_pipeline_settings *settings = &backend->settings;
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
        settings->threads = chosen->backend == KN_CPU || is_split ? kn_default_threads() : 1;
    resolve_sizes(backend, on_gpu && !is_split);
    if (buffer_bytes(backend) > MOST_BUFFER_BYTES)
        return KN_FAIL(error, KN_ERR_LIMIT,
                       "%u buffers of %u frames would take over 8 GiB: lower batch or depth",
                       settings->depth, settings->batch);
    kn_engine_settings wanted = {
        .model = backend->model,
        .kernels = chosen->backend == KN_SCALAR ? "scalar" : kn_kernel_names[chosen->kernels],
        .schedule = (kn_schedule_kind)(schedule - 1),
        .batch = settings->batch,
        .depth = slot_count(backend),
        .threads = settings->threads,
        .learn = settings->learn,
        .has_no_lag = backend->mode->waits_for_rewards && settings->lag == 0,
        .trace = backend->trace,
        .device = settings->device};
    KN_TRY(is_split ? open_split(wanted, &backend->engine, error)
                    : (on_gpu ? kn_cuda_engine_open : kn_cpu_engine_open)(&wanted, &backend->engine,
                                                                          error));
    settings->kernels = backend->engine->kernels;
    return KN_OK;
}

uint32_t kn_backend_early_flag(const kn_backend *backend) {
    bool is_wanted = !backend->settings.no_early && !backend->mode->waits_for_rewards;
    return backend->model->plan.early_cells && is_wanted ? KN_SPAN_EARLY : 0;
}

kn_status kn_backend_load_table(kn_engine *engine, const kn_model *model, kn_array table,
                                void (*fill)(const kn_model *model, int16_t *table),
                                kn_error *error) {
    int16_t *values = malloc(kn_weight_count(&model->plan, model->classes.count) * sizeof *values);
    if (!values)
        return KN_FAIL_MEMORY(error, "the weights");
    fill(model, values);
    kn_status status = engine->put(engine, table, values, model->classes.count, error);
    free(values);
    return status;
}

void kn_backend_close_engine(kn_backend *backend) {
    if (backend->engine)
        backend->engine->close(backend->engine);
    backend->engine = NULL;
}

uint64_t kn_lane_time(const kn_engine *engine, uint32_t lane) {
    kn_schedule *schedule =
        engine->encoder && lane >= KN_LANE_BINARIZE ? engine->encoder->schedule : engine->schedule;
    return schedule->busy_time(schedule, lane);
}

void kn_machine_describe(kn_machine *machine, size_t size) {
    kn_machine found = {
        .cores = kn_cores(), .has_openmp = kn_has_openmp(), .has_cuda = kn_cuda_is_built()};
    kn_ops ops;
    if (kn_ops_vector(&ops, "auto", NULL) == KN_OK)
        snprintf(found.cpu_kernels, sizeof found.cpu_kernels, "%s", ops.name);
    kn_cuda_describe(&found);
    kn_sized_give(machine, size, &found, sizeof found);
}
