// Sums across a block's threads, for cortex, reduce and feedforward.
#pragma once

#include "kenyon/cuda/scheduler.cuh"

#include "studies/common/gpu_kernels.h"
#include "studies/layers/shape.h"

namespace kn {

// Over each run of `team` lanes, a power of two. The whole warp calls it, and all get their sum.
template <class Value> KN_DEVICE Value team_sum(Value value, uint32_t team) {
    for (uint32_t gap = team / 2; gap; gap /= 2)
        value += __shfl_xor_sync(whole_warp, value, gap);
    return value;
}

// The whole block calls it, once in an item, and all get the sum.
template <uint32_t threads, class Value> KN_DEVICE Value block_sum(Value value, uint8_t *shared) {
    static_assert(threads / 32 * sizeof(Value) <= LAYER_SHARED_BYTES);
    Value *of_warps = reinterpret_cast<Value *>(shared);
    value = team_sum(value, 32);
    if (threadIdx.x % 32 == 0)
        of_warps[threadIdx.x / 32] = value;
    __syncthreads();
    Value sum = 0;
    for (uint32_t warp = 0; warp < threads / 32; warp++)
        sum += of_warps[warp];
    return sum;
}

} // namespace kn
