/* Cutting the perceptron's layers into tiles, and laying out the memory that they work in. */
#include "studies/mlp/mlp.h"

/* More items than this would not keep a larger machine busier. */
enum { ENOUGH_ITEMS = 256, SLICE_WEIGHTS = 1 << 15, WIDEST_TILE = 512 };

/* What one item should hold. The cut ignores the count of workers, so that no result has it. */
typedef struct grain {
    uint32_t rows, sums, backward_products, update_weights;
} grain;

static const grain cpu_grain = {32, MLP_TILE_SUMS, 1 << 16, 1 << 14};
static const grain gpu_grain = {MLP_BLOCK_ROWS, MLP_WIDTH_STEP, 1 << 12, 1 << 12};

/* Even runs of `all`, as many as give each about `wanted`, but no more than `most`. */
static uint32_t run_length(uint32_t all, uint32_t wanted, uint32_t most, uint32_t step) {
    uint32_t runs = KN_MIN(kn_ceil_div(all, KN_MAX(wanted, 1)), most);
    return kn_round_up(kn_ceil_div(all, runs), step);
}

static mlp_cut cut_for(const mlp_layer *layer, uint32_t batch, const grain *item) {
    mlp_cut cut = {.rows = KN_MIN(batch, item->rows)};
    uint32_t fitting = item->sums / cut.rows / MLP_WIDTH_STEP * MLP_WIDTH_STEP;
    cut.columns = KN_MIN(KN_MAX(fitting, MLP_WIDTH_STEP), KN_MIN(layer->width, WIDEST_TILE));
    uint32_t down = kn_ceil_div(batch, cut.rows), across = kn_ceil_div(layer->width, cut.columns);
    cut.slice_depth = run_length(layer->depth, SLICE_WEIGHTS / cut.columns,
                                 kn_ceil_div(ENOUGH_ITEMS, down * across), MLP_DEPTH_STEP);
    cut.slices = kn_ceil_div(layer->depth, cut.slice_depth);
    cut.backward_inputs =
        run_length(layer->inputs, item->backward_products / cut.rows / layer->width,
                   kn_ceil_div(ENOUGH_ITEMS / 2, down), 1);
    cut.update_inputs = run_length(layer->depth, item->update_weights / cut.columns,
                                   kn_ceil_div(ENOUGH_ITEMS, across), MLP_DEPTH_STEP);
    return cut;
}

static size_t slice_floats(const mlp_shape *shape, uint32_t batch, const grain *item) {
    size_t most = 0;
    for (const mlp_layer *layer = shape->layers; layer < shape->layers + shape->count; layer++) {
        size_t slices = cut_for(layer, batch, item).slices;
        most = KN_MAX(most, slices > 1 ? slices * batch * layer->width : 0);
    }
    return most;
}

/* Lays out one side from `memory`, or only counts its floats if that is NULL. */
static size_t lay_out(mlp_side *side, const mlp_shape *shape, const grain *item, float *memory) {
    size_t used = shape->weights + slice_floats(shape, side->batch, item);
    side->weights = memory;
    side->slice_sums = memory ? memory + shape->weights : NULL;
    for (uint32_t i = 0; i < shape->count; i++) {
        const mlp_layer *layer = &shape->layers[i];
        side->cuts[i] = cut_for(layer, side->batch, item);
        side->outputs[i] = memory ? memory + used : NULL;
        used += (size_t)side->batch * mlp_depth_for(layer->neurons);
        side->deltas[i] = memory ? memory + used : NULL;
        used += (size_t)side->batch * layer->width;
    }
    return used;
}

size_t mlp_side_bytes(const mlp_shape *shape, uint32_t batch, bool is_on_gpu) {
    mlp_side side = {.batch = batch};
    return lay_out(&side, shape, is_on_gpu ? &gpu_grain : &cpu_grain, NULL) * sizeof(float);
}

mlp_side mlp_side_in(float *memory, const mlp_shape *shape, uint32_t batch, bool is_on_gpu) {
    mlp_side side = {.batch = batch};
    lay_out(&side, shape, is_on_gpu ? &gpu_grain : &cpu_grain, memory);
    return side;
}
