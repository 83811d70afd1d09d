// The cortex on the GPU: a thread is a minicolumn, and a warp a hypercolumn.
#include "studies/layers/kernels.cuh"

#include "studies/cortex/rule.h"

namespace kn {
namespace {

constexpr uint32_t cortex_threads = 128;
static_assert(MINICOLUMNS == 32 && sizeof(hypercolumn) % sizeof(uint4) == 0);

KN_DEVICE uint32_t warp_least(uint32_t value) {
    for (uint32_t gap = 16; gap; gap /= 2) {
        const uint32_t theirs = __shfl_xor_sync(whole_warp, value, gap);
        value = KN_MIN(value, theirs);
    }
    return value;
}

KN_DEVICE uint32_t add_squared_gaps(uint32_t weights, uint32_t inputs, uint32_t sum) {
    const uint32_t gaps = __vabsdiffu4(weights, inputs);
    return __dp4a(gaps, gaps, sum);
}

KN_DEVICE uint32_t distance_of(const uint8_t *weights, const uint8_t *input, bool &is_silent) {
    uint32_t sum = 0, any = 0;
    for (uint32_t i = 0; i < FIELD_INPUTS / sizeof(uint4); i++) {
        const uint4 w = reinterpret_cast<const uint4 *>(weights)[i];
        const uint4 x = reinterpret_cast<const uint4 *>(input)[i];
        sum = add_squared_gaps(w.x, x.x, add_squared_gaps(w.y, x.y, sum));
        sum = add_squared_gaps(w.z, x.z, add_squared_gaps(w.w, x.w, sum));
        any |= x.x | x.y | x.z | x.w;
    }
    is_silent = !any;
    return sum;
}

KN_DEVICE uint32_t taught_word(uint32_t weights, uint32_t inputs, uint32_t shift, uint32_t draw) {
    uint32_t taught = 0;
    for (uint32_t bit = 0; bit < 32; bit += 8)
        taught |=
            cortex_taught_weight(weights >> bit & 0xFF, inputs >> bit & 0xFF, shift, draw >> bit)
            << bit;
    return taught;
}

// Half of the warp moves the learner's weights, four each.
KN_DEVICE void teach(const cortex_site &site, uint32_t lane, uint32_t distance, uint32_t lessons) {
    const uint32_t learner =
        warp_least(cortex_bid(cortex_lesson_cost(distance, lessons), lane)) % MINICOLUMNS;
    const uint32_t shift = cortex_lesson_shift(__shfl_sync(whole_warp, lessons, learner));
    __syncwarp();
    if (lane < FIELD_INPUTS / 4) {
        uint32_t &weights = reinterpret_cast<uint32_t *>(site.column->weights[learner])[lane];
        weights = taught_word(weights, reinterpret_cast<const uint32_t *>(site.input)[lane], shift,
                              kn_draw(site.key, lane));
    }
    site.column->lessons[lane] =
        uint8_t(cortex_lessons_after(lessons, lane, learner, cortex_forgetter(site.key)));
}

KN_DEVICE uint32_t fire(const cortex_site &site, uint32_t lane) {
    bool is_silent;
    const uint32_t lessons = site.column->lessons[lane];
    const uint32_t distance = distance_of(site.column->weights[lane], site.input, is_silent);
    const uint32_t nearest = warp_least(cortex_bid(distance, lane));
    const uint32_t firing_distance =
        cortex_firing_distance(nearest / MINICOLUMNS, team_sum(distance, 32));
    site.output[lane] = uint8_t(cortex_firing_rate(distance, firing_distance));
    if (site.learns && !is_silent)
        teach(site, lane, distance, lessons);
    return nearest % MINICOLUMNS;
}

struct cortex_items {
    cortex_context tree;

    __device__ void run_item(uint32_t, const kn_task &task, uint32_t item, uint8_t *) const {
        const layer_item at = layers_locate(&tree.shape, &task, item);
        const uint32_t lane = threadIdx.x % 32, end = cortex_span_end(&tree, at);
        for (uint32_t column = at.item * tree.span + threadIdx.x / 32; column < end;
             column += cortex_threads / 32) {
            const uint32_t nearest = fire(cortex_site_of(&tree, at, column), lane);
            if (lane == 0 && layers_is_top(&tree.shape, at.level))
                tree.answers[at.input % tree.digits] = uint8_t(nearest);
        }
    }
};

} // namespace
} // namespace kn

const kn_gpu_kernels *cortex_gpu_kernels(void) {
    return kn::kernels_for<kn::cortex_items, 1, kn::cortex_threads, 8>();
}
