// The four-layer net on the GPU. As in the paper, a block computes one map.
#include "studies/layers/kernels.cuh"

#include "studies/feedforward/rule.h"

namespace kn {
namespace {

constexpr uint32_t net_threads = 256; // no fewer than a map's positions
constexpr uint32_t most_rows = 5;

// Every `team`-th column of the window. The rows are unrolled so that their loads go out together.
KN_DEVICE float part_of_sum(const net_site &site, uint32_t position, uint32_t member,
                            uint32_t team) {
    const net_layer &layer = site.layer;
    const float *weights = site.weights + net_first_weight(&layer, site.first_map);
    const float *input = site.input + net_window_start(&layer, position);
    float sum = 0;
    for (uint32_t i = member; i < layer.row; i += team)
#pragma unroll
        for (uint32_t y = 0; y < most_rows; y++)
            if (y < layer.window)
                sum += weights[y * layer.padded_row + i] * input[y * net_row_step(&layer) + i];
    return sum;
}

struct feedforward_items {
    feedforward_context net;

    __device__ void run_item(uint32_t, const kn_task &task, uint32_t item, uint8_t *shared) const {
        const net_site site = net_site_of(&net, layers_locate(&net.shape, &task, item));
        const uint32_t positions = site.layer.side * site.layer.side;
        const uint32_t team = positions == 1 ? net_threads : positions * 8 <= net_threads ? 8 : 1;
        const uint32_t position = threadIdx.x / team, member = threadIdx.x % team;
        const float bias = site.weights[site.layer.first_bias + site.first_map];
        float sum = position < positions ? part_of_sum(site, position, member, team) : 0;
        sum = positions == 1 ? block_sum<net_threads>(sum, shared) : team_sum(sum, team);
        if (position < positions && member == 0)
            site.output[position * site.layer.maps + site.first_map] =
                net_activate(&site.layer, sum + bias);
    }
};

} // namespace
} // namespace kn

const kn_gpu_kernels *feedforward_gpu_kernels(void) {
    return kn::kernels_for<kn::feedforward_items, 1, kn::net_threads, 4>();
}
