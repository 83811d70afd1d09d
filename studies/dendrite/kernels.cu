// The dendritic excitation's items on the GPU, where only the memory's bandwidth should count.
#include "kenyon/cuda/scheduler.cuh"

#include "studies/common/gpu_kernels.h"
#include "studies/dendrite/items.h"

namespace {

// Each thread asks for all its loads before it needs the first. That keeps 64 KB in flight on an
// SM, about three times what covers the latency of an H100's memory.
constexpr uint32_t threads = 1024, loads_in_flight = 4;

template <bool divides> KN_DEVICE float4 excite_four(float4 sums, float inhibition) {
    return {dendrite_excitation(sums.x, divides, inhibition),
            dendrite_excitation(sums.y, divides, inhibition),
            dendrite_excitation(sums.z, divides, inhibition),
            dendrite_excitation(sums.w, divides, inhibition)};
}

template <bool divides>
KN_DEVICE void excite(const float4 *sums, float4 *excitation, uint32_t count, float inhibition) {
    for (uint32_t first = threadIdx.x; first < count; first += threads * loads_in_flight) {
        float4 loaded[loads_in_flight] = {};
#pragma unroll
        for (uint32_t i = 0; i < loads_in_flight; i++)
            if (first + i * threads < count)
                loaded[i] = sums[first + i * threads];
#pragma unroll
        for (uint32_t i = 0; i < loads_in_flight; i++)
            if (first + i * threads < count)
                excitation[first + i * threads] = excite_four<divides>(loaded[i], inhibition);
    }
}

struct dendrite_on_card : dendrite_arrays {
    __device__ void run_item(uint32_t op, const kn_task &task, uint32_t item, uint8_t *) const {
        const uint64_t share = task.arguments[DENDRITE_SHARE];
        const uint64_t first = task.arguments[DENDRITE_FIRST] + item * share;
        const uint64_t left = task.arguments[DENDRITE_END] - first;
        const uint32_t fours = uint32_t((share < left ? share : left) / 4);
        const float4 *from = reinterpret_cast<const float4 *>(sums + first);
        float4 *to = reinterpret_cast<float4 *>(excitation + first);
        if (op == DENDRITE_DIVIDED)
            excite<true>(from, to, fours, dendrite_inhibition(task.arguments[DENDRITE_PASS]));
        else
            excite<false>(from, to, fours, 0);
    }
};

} // namespace

const kn_gpu_kernels *dendrite_gpu_kernels(void) {
    return kn::kernels_for<dendrite_on_card, DENDRITE_OPS, threads>();
}
