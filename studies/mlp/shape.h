/* The sigmoid perceptron's sizes, and how its numbers lie in memory.
 *
 * A layer reads rows of `depth` floats: its inputs, a 1 for the bias, and zeros. Its weights are
 * `depth` rows of `width` floats, a neuron a column. All padding is zero and stays so under
 * learning, so no inner loop has a remainder or a case for the bias. */
#ifndef KN_STUDIES_MLP_SHAPE_H
#define KN_STUDIES_MLP_SHAPE_H

#include <stddef.h>

#include "base/arith.h"
#include "kenyon/status.h"

enum {
    MLP_MOST_LAYERS = 3,
    MLP_MOST_INPUTS = 1 << 26,
    MLP_MOST_NEURONS = 1 << 16,
    MLP_MOST_CLASSES = 256,
    MLP_DEPTH_STEP = 16,
    MLP_WIDTH_STEP = 32
};

typedef struct mlp_layer {
    uint32_t inputs, neurons, depth, width;
    size_t first_weight;
} mlp_layer;

typedef struct mlp_shape {
    uint32_t count;
    mlp_layer layers[MLP_MOST_LAYERS];
    size_t weights; /* with the padding */
} mlp_shape;

KN_ARITH uint32_t mlp_depth_for(uint32_t inputs) {
    return kn_round_up(inputs + 1, MLP_DEPTH_STEP);
}

KN_ARITH const mlp_layer *mlp_last_layer(const mlp_shape *shape) {
    return &shape->layers[shape->count - 1];
}

/* The last of the `count` layers has a neuron for each class. */
kn_status mlp_shape_for(mlp_shape *shape, uint32_t inputs, const uint32_t *neurons, uint32_t count,
                        kn_error *error);

/* Glorot's uniform weights and zero biases, into zeroed memory. */
void mlp_draw_weights(const mlp_shape *shape, uint64_t seed, float *weights);

#endif
