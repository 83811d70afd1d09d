// The perceptron's items on the GPU. A lane is a neuron, so that a warp reads a row of weights in
// one piece, and every weight is read once for all the rows of a tile.
#include "kenyon/cuda/scheduler.cuh"

#include "studies/common/gpu_kernels.h"

extern "C" {
#include "studies/mlp/items.h"
}

namespace {

constexpr uint32_t threads = 512, lanes = 32, warps = threads / lanes;
constexpr uint32_t update_run = 8; // inputs whose weights a thread holds at once
constexpr uint32_t team = 8;       // threads that share one sum of the backward pass

static_assert(MLP_WIDTH_STEP == lanes && MLP_WIDTH_STEP == 4 * team);
static_assert(MLP_DEPTH_STEP % update_run == 0);
static_assert(MLP_BLOCK_ROWS <= warps && MLP_ANSWER_ROWS == threads);

using warp_sums = float[warps][MLP_BLOCK_ROWS][lanes];
static_assert(sizeof(warp_sums) == MLP_SHARED_BYTES);

KN_DEVICE uint32_t lane() {
    return threadIdx.x % lanes;
}

KN_DEVICE uint32_t warp() {
    return threadIdx.x / lanes;
}

KN_DEVICE float4 four_at(const float *address) {
    return *reinterpret_cast<const float4 *>(address);
}

KN_DEVICE float add_dot(float sum, float4 a, float4 b) {
    return fmaf(a.w, b.w, fmaf(a.z, b.z, fmaf(a.y, b.y, fmaf(a.x, b.x, sum))));
}

// The warps take turns at four inputs each. Rows beyond the tile's repeat its last.
template <uint32_t rows> KN_DEVICE void sum_slice(const mlp_tile &tile, warp_sums &shared) {
    const uint32_t end = tile.depths.first + tile.depths.count, width = tile.layer.width;
    float sums[rows] = {};
#pragma unroll(rows == 1 ? 4 : 2)
    for (uint32_t input = tile.depths.first + 4 * warp(); input < end; input += 4 * warps) {
        const float *from = mlp_weights(&tile, input) + tile.columns.first + lane();
        const float4 weights = {from[0], from[width], from[2 * width], from[3 * width]};
#pragma unroll
        for (uint32_t i = 0; i < rows; i++) {
            const uint32_t row = tile.rows.first + KN_MIN(i, tile.rows.count - 1);
            sums[i] = add_dot(sums[i], four_at(mlp_inputs(&tile, row) + input), weights);
        }
    }
#pragma unroll
    for (uint32_t i = 0; i < rows; i++)
        shared[warp()][i][lane()] = sums[i];
}

// For warp i, the block's sum for row i.
KN_DEVICE float sum_of_warps(const warp_sums &shared) {
    float sum = 0;
    for (uint32_t each = 0; each < warps; each++)
        sum += shared[each][warp()][lane()];
    return sum;
}

KN_DEVICE void emit(const mlp_plan &plan, const mlp_tile &tile, float sum) {
    const uint32_t row = tile.rows.first + warp(), neuron = tile.columns.first + lane();
    if (neuron >= tile.layer.neurons)
        return;
    const float output = 1 / (1 + expf(-sum));
    mlp_outputs(&tile, row)[neuron] = output;
    if (neuron == 0)
        mlp_outputs(&tile, row)[tile.layer.neurons] = 1;
    if (mlp_is_judged(&plan, &tile))
        mlp_judge(&tile, row, neuron, output);
}

KN_DEVICE void forward(const mlp_plan &plan, const mlp_tile &tile, warp_sums &shared) {
    if (tile.rows.count == 1)
        sum_slice<1>(tile, shared);
    else
        sum_slice<MLP_BLOCK_ROWS>(tile, shared);
    __syncthreads();
    if (warp() >= tile.rows.count)
        return;
    if (tile.slices == 1)
        emit(plan, tile, sum_of_warps(shared));
    else
        mlp_slice_sums(&tile, tile.slice, tile.rows.first + warp())[tile.columns.first + lane()] =
            sum_of_warps(shared);
}

KN_DEVICE void gather(const mlp_plan &plan, const mlp_tile &tile, warp_sums &shared) {
    for (uint32_t i = 0; i < tile.rows.count; i++) {
        float sum = 0;
#pragma unroll 8
        for (uint32_t slice = warp(); slice < tile.slices; slice += warps)
            sum += mlp_slice_sums(&tile, slice, tile.rows.first + i)[tile.columns.first + lane()];
        shared[warp()][i][lane()] = sum;
    }
    __syncthreads();
    if (warp() < tile.rows.count)
        emit(plan, tile, sum_of_warps(shared));
}

KN_DEVICE float blame_of(const mlp_tile &tile, uint32_t row, uint32_t input) {
    const float *deltas = mlp_deltas(&tile, row), *weights = mlp_weights(&tile, input);
    float blame = 0;
#pragma unroll 8
    for (uint32_t neuron = threadIdx.x % team * 4; neuron < tile.layer.width; neuron += 4 * team)
        blame = add_dot(blame, four_at(deltas + neuron), four_at(weights + neuron));
    for (uint32_t apart = team / 2; apart > 0; apart /= 2)
        blame += __shfl_xor_sync(0xFFFFFFFFu, blame, apart);
    return blame;
}

// Spare teams repeat the last sum, so that whole warps reach the shuffles.
KN_DEVICE void backward(const mlp_tile &tile) {
    const uint32_t sums = tile.rows.count * tile.depths.count;
    for (uint32_t first = 0; first < sums; first += threads / team) {
        const uint32_t wanted = first + threadIdx.x / team, taken = KN_MIN(wanted, sums - 1);
        const uint32_t row = tile.rows.first + taken / tile.depths.count;
        const uint32_t input = tile.depths.first + taken % tile.depths.count;
        const float blame = blame_of(tile, row, input);
        if (wanted < sums && threadIdx.x % team == 0)
            mlp_pass_back(&tile, row, input, blame);
    }
}

KN_DEVICE void update_run_of(const mlp_tile &tile, uint32_t input, uint32_t neuron) {
    float weights[update_run];
#pragma unroll
    for (uint32_t i = 0; i < update_run; i++)
        weights[i] = mlp_weights(&tile, input + i)[neuron];
#pragma unroll 8
    for (uint32_t row = 0; row < tile.rows.count; row++) {
        const float delta = mlp_deltas(&tile, row)[neuron];
        const float *from = mlp_inputs(&tile, row) + input;
        const float4 a = four_at(from), b = four_at(from + 4);
        const float inputs[update_run] = {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w};
#pragma unroll
        for (uint32_t i = 0; i < update_run; i++)
            weights[i] = fmaf(inputs[i], delta, weights[i]);
    }
#pragma unroll
    for (uint32_t i = 0; i < update_run; i++)
        mlp_weights(&tile, input + i)[neuron] = weights[i];
}

KN_DEVICE void update(const mlp_tile &tile) {
    for (uint32_t i = warp() * update_run; i < tile.depths.count; i += warps * update_run)
        update_run_of(tile, tile.depths.first + i, tile.columns.first + lane());
}

KN_DEVICE void snapshot(const mlp_plan &plan, uint32_t item) {
    const size_t first = size_t(item) * MLP_SNAPSHOT_WEIGHTS;
    const size_t end = KN_MIN(first + MLP_SNAPSHOT_WEIGHTS, plan.shape.weights);
    for (size_t i = first + 4 * threadIdx.x; i < end; i += 4 * threads)
        *reinterpret_cast<float4 *>(plan.sides[MLP_READER].weights + i) =
            four_at(plan.sides[MLP_LEARNER].weights + i);
}

KN_DEVICE void answer(const mlp_tile &tile, uint32_t item) {
    if (const uint32_t row = item * MLP_ANSWER_ROWS + threadIdx.x; row < tile.rows.count)
        mlp_answer(&tile, row);
}

struct perceptron : mlp_plan {
    __device__ void run_item(uint32_t op, const kn_task &task, uint32_t item,
                             uint8_t *shared) const {
        const mlp_plan &plan = *this;
        const mlp_order order = mlp_order_of(&task);
        warp_sums &sums = *reinterpret_cast<warp_sums *>(shared);
        if (op == MLP_FORWARD)
            forward(plan, mlp_forward_tile(&plan, order, item), sums);
        else if (op == MLP_GATHER)
            gather(plan, mlp_gather_tile(&plan, order, item), sums);
        else if (op == MLP_BACKWARD)
            backward(mlp_backward_tile(&plan, order, item));
        else if (op == MLP_UPDATE)
            update(mlp_update_tile(&plan, order, item));
        else if (op == MLP_SNAPSHOT)
            snapshot(plan, item);
        else
            answer(mlp_whole_layer(&plan, order), item);
    }
};

} // namespace

const kn_gpu_kernels *mlp_gpu_kernels(void) {
    return kn::kernels_for<perceptron, MLP_OPS, threads>();
}
