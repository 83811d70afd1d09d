// Opening a schedule on the GPU, for a workload's kernels.
#pragma once

#include "cuda/card.cuh"
#include "kenyon/cuda/scheduler.cuh"

namespace kn {

// For the library's own workloads. A program's have KN_MAX_OPS, which is part of the size of
// kn_gpu_kernels, and so cannot grow.
constexpr uint32_t most_ops = 32;
static_assert(most_ops >= KN_MAX_OPS && most_ops <= KN_COPY_OP);

struct gpu_op {
    const void *kernel; // for the schedules that launch each task
    uint32_t shared_bytes;
};

struct gpu_workload {
    kn_gpu_kernels kernels;        // `ops` stands in for its op_count and by_op
    gpu_op ops[most_ops];          // zeros after the last
    const void *parameters;        // the workload's struct, which must outlive the schedule
    uint32_t copy_lanes;           // a bit for each lane whose tasks are copies
    kn_trace *trace;               // may be NULL
    const char *const *lane_names; // for NVTX
};

// As kernels_for, but for up to most_ops ops.
template <class Workload, uint32_t... ops>
void set_kernels(gpu_workload *workload, std::integer_sequence<uint32_t, ops...>) {
    static_assert(sizeof...(ops) <= most_ops);
    workload->kernels = *kernels_for<Workload, 1>();
    ((workload->ops[ops].kernel = (const void *)task_kernel<Workload, block_threads, 1, ops>), ...);
}

// How many of the persistent kernel's blocks an SM holds.
kn_status count_resident_blocks(const card &on, const gpu_workload &workload, uint32_t *count,
                                kn_error *error);

kn_status open_gpu_schedule(kn_schedule_kind kind, const card &on, const gpu_workload &workload,
                            kn_schedule **schedule, kn_error *error);

} // namespace kn
