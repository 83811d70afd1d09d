// Steps that a whole warp takes together.
#pragma once

#include "cuda/prelude.cuh"

namespace kn {

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define KN_WARP_REDUCTION(name, instruction, combined)                                             \
    KN_DEVICE int32_t name(int32_t value) {                                                        \
        return instruction(whole_warp, value);                                                     \
    }
#else
#define KN_WARP_REDUCTION(name, instruction, combined)                                             \
    KN_DEVICE int32_t name(int32_t value) {                                                        \
        for (int step = 16; step; step /= 2) {                                                     \
            const int32_t other = __shfl_xor_sync(whole_warp, value, step);                        \
            value = combined;                                                                      \
        }                                                                                          \
        return value;                                                                              \
    }
#endif

KN_WARP_REDUCTION(warp_sum, __reduce_add_sync, value + other)
KN_WARP_REDUCTION(warp_max, __reduce_max_sync, max(value, other))

#undef KN_WARP_REDUCTION

// Bit j of thread i becomes bit i of thread j, by swapping ever smaller corners.
KN_DEVICE uint32_t transposed(uint32_t bits) {
    uint32_t low = 0xFFFF;
#pragma unroll
    for (uint32_t step = 16; step; step /= 2, low ^= low << step) {
        const uint32_t other = __shfl_xor_sync(whole_warp, bits, step);
        bits = threadIdx.x & step ? (bits & ~low) | (other >> step & low)
                                  : (bits & low) | (other << step & ~low);
    }
    return bits;
}

} // namespace kn
