/* A perceptron to be taught: its first weights, its examples, and the size of its steps. */
#ifndef KN_STUDIES_MLP_PROBLEM_H
#define KN_STUDIES_MLP_PROBLEM_H

#include "studies/mlp/reference.h"

/* For mlp_measure_change and mlp_gradient_error. */
#define MLP_CHANGE_TOLERANCE 1e-3
#define MLP_GRADIENT_TOLERANCE 1e-4

typedef struct mlp_problem {
    mlp_shape shape;
    float *weights;
    mlp_examples examples;
    uint32_t batch;
    float rate;
} mlp_problem;

/* Given the shape and the count of examples, draws the weights and makes room for the examples.
 * Free it whatever the outcome. */
kn_status mlp_problem_make(mlp_problem *problem, uint64_t seed, kn_error *error);
void mlp_problem_free(mlp_problem *problem);

/* Pictures of noise, the classes in turn. A picture has the same length as a vector at any size,
 * or one step on a large one would saturate the first layer. */
void mlp_draw_noise(mlp_problem *problem, uint64_t seed);

/* The batch for a step, going round the problem's examples or a placed copy of them. */
mlp_examples mlp_batch_at(const mlp_problem *problem, mlp_examples all, uint64_t step);

/* Weights move too little for a tolerance on them to show a fault. So this turns `weights` into
 * their changes, as shares of the layer's largest, and adds the logarithm of that for each layer:
 * it needs room for shape.weights + shape.count floats. */
void mlp_measure_change(const mlp_problem *problem, float *weights);

#endif
