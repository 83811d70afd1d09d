// The reduction on the GPU: a block sums an item's values, sixteen bytes a load.
#include "studies/layers/kernels.cuh"

#include "studies/reduce/rule.h"

namespace kn {
namespace {

constexpr uint32_t reduce_threads = 256;

KN_DEVICE uint32_t own_sum(const reduce_site &site) {
    const uint4 *fours = reinterpret_cast<const uint4 *>(site.values);
    const uint32_t whole = site.count / 4, odd = 4 * whole + threadIdx.x;
    uint32_t sum = odd < site.count ? site.values[odd] : 0;
#pragma unroll 8
    for (uint32_t i = threadIdx.x; i < whole; i += reduce_threads) {
        const uint4 four = fours[i];
        sum += four.x + four.y + four.z + four.w;
    }
    return sum;
}

struct reduce_items {
    reduce_context tree;

    __device__ void run_item(uint32_t, const kn_task &task, uint32_t item, uint8_t *shared) const {
        const reduce_site site = reduce_site_of(&tree, layers_locate(&tree.shape, &task, item));
        const uint32_t sum = block_sum<reduce_threads>(own_sum(site), shared);
        if (threadIdx.x == 0)
            *site.sum = sum;
    }
};

} // namespace
} // namespace kn

const kn_gpu_kernels *reduce_gpu_kernels(void) {
    return kn::kernels_for<kn::reduce_items, 1, kn::reduce_threads, 4>();
}
