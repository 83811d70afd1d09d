#include "studies/mlp/problem.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

kn_status mlp_problem_make(mlp_problem *problem, uint64_t seed, kn_error *error) {
    mlp_examples *examples = &problem->examples;
    problem->weights = calloc(problem->shape.weights, sizeof(float));
    examples->rows = calloc(examples->count, problem->shape.layers[0].depth * sizeof(float));
    examples->labels = calloc(examples->count, 1);
    if (!problem->weights || !examples->rows || !examples->labels)
        return KN_FAIL_MEMORY(error, "the study");
    mlp_draw_weights(&problem->shape, seed, problem->weights);
    return KN_OK;
}

void mlp_problem_free(mlp_problem *problem) {
    free(problem->weights);
    free(problem->examples.rows);
    free(problem->examples.labels);
}

void mlp_draw_noise(mlp_problem *problem, uint64_t seed) {
    const uint32_t inputs = problem->shape.layers[0].inputs;
    const float scale = 0x1p-32f * fminf(1, 16 / sqrtf((float)inputs));
    for (uint32_t i = 0; i < problem->examples.count; i++) {
        mlp_examples one = mlp_some_examples(&problem->shape, problem->examples, i, 1);
        uint64_t key = kn_key(seed, KN_FOR_PEN, i);
        for (uint32_t input = 0; input < inputs; input++)
            one.rows[input] = scale * (float)kn_draw(key, input);
        one.rows[inputs] = 1;
        *one.labels = (uint8_t)(i % mlp_last_layer(&problem->shape)->neurons);
    }
}

mlp_examples mlp_batch_at(const mlp_problem *problem, mlp_examples all, uint64_t step) {
    uint32_t first = (uint32_t)(step % kn_ceil_div(all.count, problem->batch)) * problem->batch;
    return mlp_some_examples(&problem->shape, all, first, problem->batch);
}

static float scale_changes(float *weights, const float *before, size_t count) {
    float largest = 0x1p-100f;
    for (size_t i = 0; i < count; i++) {
        weights[i] -= before[i];
        largest = KN_MAX(fabsf(weights[i]), largest);
    }
    for (size_t i = 0; i < count; i++)
        weights[i] /= largest;
    return logf(largest);
}

void mlp_measure_change(const mlp_problem *problem, float *weights) {
    for (uint32_t i = 0; i < problem->shape.count; i++) {
        const mlp_layer *layer = &problem->shape.layers[i];
        weights[problem->shape.weights + i] =
            scale_changes(weights + layer->first_weight, problem->weights + layer->first_weight,
                          (size_t)layer->depth * layer->width);
    }
}
