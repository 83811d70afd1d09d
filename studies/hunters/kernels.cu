// MineHunter's items on the GPU. A block searches the mines for one hunter, or steps a group.
#include "kenyon/cuda/scheduler.cuh"

#include "studies/common/gpu_kernels.h"
#include "studies/hunters/items.h"

namespace {

// A distance's bits above a mine's number: the least is the closest mine, and of equals the first.
using candidate = unsigned long long;

KN_DEVICE candidate lesser(candidate one, candidate other) {
    return one < other ? one : other;
}

KN_DEVICE candidate candidate_for(float distance, uint32_t mine) {
    return candidate(__float_as_uint(distance)) << 32 | mine;
}

KN_DEVICE candidate least_of_four(float4 distances, uint32_t first) {
    return lesser(
        lesser(candidate_for(distances.x, first), candidate_for(distances.y, first + 1)),
        lesser(candidate_for(distances.z, first + 2), candidate_for(distances.w, first + 3)));
}

KN_DEVICE candidate least_in_warp(candidate least) {
    for (uint32_t distance = 16; distance > 0; distance /= 2)
        least = lesser(least, __shfl_xor_sync(kn::whole_warp, least, distance));
    return least;
}

KN_DEVICE candidate least_in_block(candidate least, candidate *of_warps) {
    least = least_in_warp(least);
    if (threadIdx.x % 32 == 0)
        of_warps[threadIdx.x / 32] = least;
    __syncthreads();
    return least_in_warp(of_warps[threadIdx.x % (HUNTERS_BLOCK / 32)]);
}

struct hunters_on_card : hunters_arrays {
    __device__ float4 *row_of(uint32_t hunter) const {
        return reinterpret_cast<float4 *>(distances + size_t(hunter) * mines);
    }

    __device__ float4 measure_four(float from_x, float from_y, uint32_t four) const {
        const float4 across = reinterpret_cast<const float4 *>(mine_x)[four];
        const float4 up = reinterpret_cast<const float4 *>(mine_y)[four];
        return {hunters_distance(from_x, from_y, across.x, up.x),
                hunters_distance(from_x, from_y, across.y, up.y),
                hunters_distance(from_x, from_y, across.z, up.z),
                hunters_distance(from_x, from_y, across.w, up.w)};
    }

    __device__ void measure(uint32_t hunter) const {
        const float from_x = start_x[hunter], from_y = start_y[hunter];
        for (uint32_t four = threadIdx.x; four < mines / 4; four += HUNTERS_BLOCK)
            row_of(hunter)[four] = measure_four(from_x, from_y, four);
    }

    template <class Distances>
    __device__ void choose(uint32_t hunter, uint8_t *shared, Distances four_distances) const {
        candidate least = ~candidate{0};
        for (uint32_t four = threadIdx.x; four < mines / 4; four += HUNTERS_BLOCK)
            least = lesser(least, least_of_four(four_distances(four), 4 * four));
        least = least_in_block(least, reinterpret_cast<candidate *>(shared));
        if (threadIdx.x == 0)
            hunters_assign(this, hunter, uint32_t(least));
    }

    // A thread a sensor, as in the paper.
    __device__ void sense(uint32_t group) const {
        static_assert(HUNTERS_BLOCK == HUNTERS_GROUP * HUNTERS_SENSORS);
        const uint32_t sensor = threadIdx.x / HUNTERS_GROUP;
        const uint32_t hunter = group * HUNTERS_GROUP + threadIdx.x % HUNTERS_GROUP;
        if (hunter < hunters)
            sensors[sensor * hunters + hunter] =
                sensor < 2 ? (sensor == 0 ? x : y)[hunter]
                           : (sensor == 2 ? mine_x : mine_y)[targets[hunter]];
    }

    // True if it has yet to arrive.
    __device__ bool move_one(uint32_t hunter, uint32_t step) const {
        const float from_x = sensors[hunter], from_y = sensors[hunters + hunter];
        const float aim_x = sensors[2 * hunters + hunter], aim_y = sensors[3 * hunters + hunter];
        if (hunters_has_arrived(from_x, from_y, aim_x, aim_y))
            return false;
        const float to_x = hunters_advance(from_x, aim_x), to_y = hunters_advance(from_y, aim_y);
        x[hunter] = to_x;
        y[hunter] = to_y;
        steps[hunter] = step;
        return !hunters_has_arrived(to_x, to_y, aim_x, aim_y);
    }

    __device__ void move(uint32_t group, uint32_t step) const {
        const uint32_t hunter = group * HUNTERS_GROUP + threadIdx.x;
        const bool walks =
            threadIdx.x < HUNTERS_GROUP && hunter < hunters && move_one(hunter, step);
        if (!__syncthreads_or(walks) && threadIdx.x == 0)
            *static_cast<volatile uint32_t *>(solved + group) = 1;
    }

    // Hunters do not meet, so one thread can take a whole walk in its registers.
    __device__ void walk(uint32_t hunter) const {
        const float aim_x = mine_x[targets[hunter]], aim_y = mine_y[targets[hunter]];
        float at_x = x[hunter], at_y = y[hunter];
        uint32_t step = 0;
        for (; step < HUNTERS_MOST_STEPS && !hunters_has_arrived(at_x, at_y, aim_x, aim_y);
             step++) {
            at_x = hunters_advance(at_x, aim_x);
            at_y = hunters_advance(at_y, aim_y);
        }
        x[hunter] = at_x;
        y[hunter] = at_y;
        steps[hunter] = step;
    }

    __device__ void hunt(uint32_t hunter, uint8_t *shared) const {
        const float from_x = start_x[hunter], from_y = start_y[hunter];
        choose(hunter, shared, [&](uint32_t four) { return measure_four(from_x, from_y, four); });
        if (threadIdx.x == 0)
            walk(hunter);
    }

    __device__ void run_item(uint32_t op, const kn_task &task, uint32_t item,
                             uint8_t *shared) const {
        if (op == HUNTERS_SENSE)
            sense(item);
        else if (op == HUNTERS_MOVE)
            move(item, uint32_t(task.arguments[HUNTERS_STEP]));
        else if (op == HUNTERS_DISTANCES)
            measure(item);
        else if (op == HUNTERS_CLOSEST)
            choose(item, shared, [&](uint32_t four) { return row_of(item)[four]; });
        else
            hunt(item, shared);
    }
};

} // namespace

const kn_gpu_kernels *hunters_gpu_kernels(void) {
    return kn::kernels_for<hunters_on_card, HUNTERS_OPS, HUNTERS_BLOCK>();
}
