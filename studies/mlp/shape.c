#include "studies/mlp/shape.h"

#include <math.h>

#include "base/error.h"

static kn_status check_sizes(uint32_t inputs, const uint32_t *neurons, uint32_t count,
                             kn_error *error) {
    if (count < 1 || count > MLP_MOST_LAYERS)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a perceptron has 1 to %d layers, not %u",
                       MLP_MOST_LAYERS, count);
    if (inputs < 1 || inputs > MLP_MOST_INPUTS)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a perceptron has 1 to %d inputs, not %u",
                       MLP_MOST_INPUTS, inputs);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t most = i + 1 == count ? MLP_MOST_CLASSES : MLP_MOST_NEURONS;
        if (neurons[i] < 1 || neurons[i] > most)
            return KN_FAIL(error, KN_ERR_ARGUMENT, "layer %u may have 1 to %u neurons, not %u",
                           i + 1, most, neurons[i]);
    }
    return KN_OK;
}

kn_status mlp_shape_for(mlp_shape *shape, uint32_t inputs, const uint32_t *neurons, uint32_t count,
                        kn_error *error) {
    KN_TRY(check_sizes(inputs, neurons, count, error));
    *shape = (mlp_shape){.count = count};
    for (uint32_t i = 0; i < count; inputs = neurons[i++]) {
        mlp_layer *layer = &shape->layers[i];
        *layer = (mlp_layer){inputs, neurons[i], mlp_depth_for(inputs),
                             kn_round_up(neurons[i], MLP_WIDTH_STEP), shape->weights};
        shape->weights += (size_t)layer->depth * layer->width;
    }
    return KN_OK;
}

void mlp_draw_weights(const mlp_shape *shape, uint64_t seed, float *weights) {
    for (const mlp_layer *layer = shape->layers; layer < shape->layers + shape->count; layer++) {
        float bound = sqrtf(6.0f / (float)(layer->inputs + layer->neurons));
        for (uint32_t input = 0; input < layer->inputs; input++) {
            size_t row = layer->first_weight + (size_t)input * layer->width;
            uint64_t key = kn_key(seed, KN_FOR_CELLS, row);
            for (uint32_t neuron = 0; neuron < layer->neurons; neuron++)
                weights[row + neuron] = bound * 0x1p-31f * (float)(int32_t)kn_draw(key, neuron);
        }
    }
}
