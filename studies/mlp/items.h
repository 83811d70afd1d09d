/* The perceptron's tasks, and what each of their items covers. Every back end compiles this text.
 */
#ifndef KN_STUDIES_MLP_ITEMS_H
#define KN_STUDIES_MLP_ITEMS_H

#include <stdbool.h>
#include <string.h>

#include "kenyon/task.h"
#include "studies/mlp/shape.h"

typedef enum mlp_op {
    MLP_FORWARD,  /* a tile of a layer's outputs, or its sums over one slice of the inputs */
    MLP_GATHER,   /* a tile's outputs from its slices */
    MLP_BACKWARD, /* a tile of the deltas of the layer before */
    MLP_UPDATE,   /* a tile of any layer's weights */
    MLP_SNAPSHOT, /* the learner's weights to the reader */
    MLP_ANSWER,   /* the strongest output of each row */
    MLP_OPS
} mlp_op;

/* Each has its own weights and its own lane, so that validation runs beside learning. */
typedef enum mlp_role { MLP_LEARNER, MLP_READER, MLP_ROLES } mlp_role;

enum {
    MLP_BLOCK_ROWS = 8, /* of a tile on the GPU */
    MLP_SHARED_BYTES = 1 << 14,
    MLP_TILE_SUMS = 1024, /* the most in a tile on the CPU */
    MLP_SNAPSHOT_WEIGHTS = 1 << 14,
    MLP_ANSWER_ROWS = 512
};

/* A layer's cut into tiles. */
typedef struct mlp_cut {
    uint32_t rows, columns;
    uint32_t slice_depth, slices;
    uint32_t backward_inputs, update_inputs;
} mlp_cut;

typedef struct mlp_side {
    uint32_t batch;
    mlp_cut cuts[MLP_MOST_LAYERS];
    float *weights, *slice_sums;
    float *outputs[MLP_MOST_LAYERS]; /* rows as the next layer reads them */
    float *deltas[MLP_MOST_LAYERS];  /* rows of `width`, already scaled by the step */
} mlp_side;

/* Its pointers are to the back end's memory. */
typedef struct mlp_plan {
    mlp_shape shape;
    mlp_side sides[MLP_ROLES];
} mlp_plan;

/* A task's arguments. */
typedef struct mlp_order {
    const float *inputs;
    uint8_t *classes; /* the learner's labels, or the reader's answers */
    uint32_t rows;
    float step; /* minus the rate, over the rows */
    uint32_t role, layer;
} mlp_order;

KN_ARITH mlp_order mlp_order_of(const kn_task *task) {
    mlp_order order;
    memcpy(&order, task->arguments, sizeof order);
    return order;
}

typedef struct mlp_span {
    uint32_t first, count;
} mlp_span;

/* What an item works on. The pointers are to the start of whole matrices. */
typedef struct mlp_tile {
    mlp_order order;
    mlp_layer layer;
    const mlp_side *side;
    const float *inputs;
    float *weights;
    mlp_span rows, depths, columns;
    uint32_t slice, slices;
} mlp_tile;

/* Takes the next digit of an item's number, as one of the runs of `step` in `all`. */
KN_ARITH mlp_span mlp_take_span(uint32_t *item, uint32_t step, uint32_t all) {
    const uint32_t spans = kn_ceil_div(all, step), first = *item % spans * step;
    const mlp_span span = {first, KN_MIN(step, all - first)};
    *item /= spans;
    return span;
}

KN_ARITH uint32_t mlp_layer_items(const mlp_plan *plan, mlp_op op, mlp_order order) {
    const mlp_layer *layer = &plan->shape.layers[order.layer];
    const mlp_cut *cut = &plan->sides[order.role].cuts[order.layer];
    const uint32_t down = kn_ceil_div(order.rows, cut->rows);
    const uint32_t across = kn_ceil_div(layer->width, cut->columns);
    if (op == MLP_BACKWARD)
        return down * kn_ceil_div(layer->inputs, cut->backward_inputs);
    if (op == MLP_UPDATE)
        return across * kn_ceil_div(layer->depth, cut->update_inputs);
    return down * across * (op == MLP_FORWARD ? cut->slices : 1);
}

KN_ARITH mlp_tile mlp_whole_layer(const mlp_plan *plan, mlp_order order) {
    const mlp_side *side = &plan->sides[order.role];
    const mlp_layer layer = plan->shape.layers[order.layer];
    const mlp_tile tile = {order,
                           layer,
                           side,
                           order.layer ? side->outputs[order.layer - 1] : order.inputs,
                           side->weights + layer.first_weight,
                           {0, order.rows},
                           {0, layer.depth},
                           {0, layer.width},
                           0,
                           side->cuts[order.layer].slices};
    return tile;
}

KN_ARITH mlp_tile mlp_gather_tile(const mlp_plan *plan, mlp_order order, uint32_t item) {
    mlp_tile tile = mlp_whole_layer(plan, order);
    const mlp_cut *cut = &tile.side->cuts[order.layer];
    tile.columns = mlp_take_span(&item, cut->columns, tile.layer.width);
    tile.rows = mlp_take_span(&item, cut->rows, order.rows);
    return tile;
}

/* A tile's slices are neighbours, so that its gathering can follow them. */
KN_ARITH mlp_tile mlp_forward_tile(const mlp_plan *plan, mlp_order order, uint32_t item) {
    const mlp_cut *cut = &plan->sides[order.role].cuts[order.layer];
    mlp_tile tile = mlp_gather_tile(plan, order, item / cut->slices);
    tile.slice = item % cut->slices;
    tile.depths = mlp_take_span(&item, cut->slice_depth, tile.layer.depth);
    return tile;
}

KN_ARITH mlp_tile mlp_backward_tile(const mlp_plan *plan, mlp_order order, uint32_t item) {
    mlp_tile tile = mlp_whole_layer(plan, order);
    const mlp_cut *cut = &tile.side->cuts[order.layer];
    tile.depths = mlp_take_span(&item, cut->backward_inputs, tile.layer.inputs);
    tile.rows = mlp_take_span(&item, cut->rows, order.rows);
    return tile;
}

/* One task updates all layers: the first layer's items come first. */
KN_ARITH mlp_tile mlp_update_tile(const mlp_plan *plan, mlp_order order, uint32_t item) {
    for (order.layer = 0; item >= mlp_layer_items(plan, MLP_UPDATE, order); order.layer++)
        item -= mlp_layer_items(plan, MLP_UPDATE, order);
    mlp_tile tile = mlp_whole_layer(plan, order);
    const mlp_cut *cut = &tile.side->cuts[order.layer];
    tile.columns = mlp_take_span(&item, cut->columns, tile.layer.width);
    tile.depths = mlp_take_span(&item, cut->update_inputs, tile.layer.depth);
    return tile;
}

KN_ARITH const float *mlp_inputs(const mlp_tile *tile, uint32_t row) {
    return tile->inputs + (size_t)row * tile->layer.depth;
}

KN_ARITH float *mlp_weights(const mlp_tile *tile, uint32_t input) {
    return tile->weights + (size_t)input * tile->layer.width;
}

KN_ARITH float *mlp_outputs(const mlp_tile *tile, uint32_t row) {
    const size_t depth = mlp_depth_for(tile->layer.neurons);
    return tile->side->outputs[tile->order.layer] + row * depth;
}

KN_ARITH float *mlp_deltas(const mlp_tile *tile, uint32_t row) {
    return tile->side->deltas[tile->order.layer] + (size_t)row * tile->layer.width;
}

KN_ARITH float *mlp_slice_sums(const mlp_tile *tile, uint32_t slice, uint32_t row) {
    return tile->side->slice_sums + ((size_t)row * tile->slices + slice) * tile->layer.width;
}

KN_ARITH bool mlp_is_judged(const mlp_plan *plan, const mlp_tile *tile) {
    return tile->order.role == MLP_LEARNER && tile->order.layer + 1 == plan->shape.count;
}

/* Under cross-entropy, the sigmoid's slope cancels from the last layer's delta. */
KN_ARITH void mlp_judge(const mlp_tile *tile, uint32_t row, uint32_t neuron, float output) {
    const float wanted = neuron == tile->order.classes[row] ? 1.0f : 0.0f;
    mlp_deltas(tile, row)[neuron] = tile->order.step * (output - wanted);
}

/* `blame` is the sum of this layer's deltas, weighted by the weights from `input`. */
KN_ARITH void mlp_pass_back(const mlp_tile *tile, uint32_t row, uint32_t input, float blame) {
    const float output = mlp_inputs(tile, row)[input];
    const size_t width = kn_round_up(tile->layer.inputs, MLP_WIDTH_STEP);
    tile->side->deltas[tile->order.layer - 1][row * width + input] = blame * output * (1 - output);
}

/* The lowest class wins a tie. */
KN_ARITH void mlp_answer(const mlp_tile *tile, uint32_t row) {
    const float *outputs = mlp_outputs(tile, row);
    uint32_t best = 0;
    for (uint32_t neuron = 1; neuron < tile->layer.neurons; neuron++)
        best = outputs[neuron] > outputs[best] ? neuron : best;
    tile->order.classes[row] = (uint8_t)best;
}

#endif
