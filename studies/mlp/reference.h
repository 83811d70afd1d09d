/* The perceptron in plain serial C, with every sum in double precision. It judges the rest. */
#ifndef KN_STUDIES_MLP_REFERENCE_H
#define KN_STUDIES_MLP_REFERENCE_H

#include "studies/mlp/shape.h"

/* Rows of the first layer's depth, and the class of each. */
typedef struct mlp_examples {
    float *rows;
    uint8_t *labels;
    uint32_t count;
} mlp_examples;

KN_ARITH mlp_examples mlp_some_examples(const mlp_shape *shape, mlp_examples all, uint32_t first,
                                        uint32_t most) {
    mlp_examples some = {all.rows + (size_t)first * shape->layers[0].depth, all.labels + first,
                         KN_MIN(most, all.count - first)};
    return some;
}

typedef struct mlp_reference {
    mlp_shape shape;
    float *weights; /* the caller's */
    double *outputs[MLP_MOST_LAYERS], *deltas[MLP_MOST_LAYERS];
} mlp_reference;

/* For steps of up to `batch` examples. Close it whatever the outcome. */
kn_status mlp_reference_open(mlp_reference *net, const mlp_shape *shape, float *weights,
                             uint32_t batch, kn_error *error);
void mlp_reference_close(mlp_reference *net);

/* The last layer's outputs, which last until the next call. */
const double *mlp_reference_respond(mlp_reference *net, const float *row);

/* The mean over the examples of the cross-entropy, summed over the outputs. */
double mlp_reference_loss(mlp_reference *net, mlp_examples examples);

/* One step of `rate` down the gradient of that loss. */
void mlp_reference_learn(mlp_reference *net, mlp_examples examples, float rate);

/* Holds `stepped`, the weights after such a step, to central differences of the loss at up to
 * `samples` weights of each layer. Gives the worst layer's error as a share of its gradient. */
double mlp_gradient_error(mlp_reference *net, mlp_examples examples, float rate,
                          const float *stepped, uint32_t samples);

#endif
