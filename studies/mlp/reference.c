#include "studies/mlp/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"

kn_status mlp_reference_open(mlp_reference *net, const mlp_shape *shape, float *weights,
                             uint32_t batch, kn_error *error) {
    *net = (mlp_reference){.shape = *shape, .weights = weights};
    for (uint32_t i = 0; i < shape->count; i++) {
        net->outputs[i] = calloc(batch, shape->layers[i].neurons * sizeof(double));
        net->deltas[i] = calloc(batch, shape->layers[i].neurons * sizeof(double));
        if (!net->outputs[i] || !net->deltas[i])
            return KN_FAIL_MEMORY(error, "the study");
    }
    return KN_OK;
}

void mlp_reference_close(mlp_reference *net) {
    for (uint32_t i = 0; i < MLP_MOST_LAYERS; i++) {
        free(net->outputs[i]);
        free(net->deltas[i]);
    }
}

static float *weights_from(const mlp_reference *net, uint32_t index, uint32_t input) {
    const mlp_layer *layer = &net->shape.layers[index];
    return net->weights + layer->first_weight + (size_t)input * layer->width;
}

static double *outputs_of(const mlp_reference *net, uint32_t index, uint32_t example) {
    return net->outputs[index] + (size_t)example * net->shape.layers[index].neurons;
}

static double *deltas_of(const mlp_reference *net, uint32_t index, uint32_t example) {
    return net->deltas[index] + (size_t)example * net->shape.layers[index].neurons;
}

/* The input after the last is the bias's. */
static double input_of(const mlp_reference *net, uint32_t index, const float *rows,
                       uint32_t example, uint32_t input) {
    const mlp_layer *layer = &net->shape.layers[index];
    if (input == layer->inputs)
        return 1;
    return index ? outputs_of(net, index - 1, example)[input]
                 : rows[(size_t)example * layer->depth + input];
}

static void forward(mlp_reference *net, uint32_t index, const float *rows, uint32_t example) {
    const mlp_layer *layer = &net->shape.layers[index];
    double *sums = outputs_of(net, index, example);
    memset(sums, 0, layer->neurons * sizeof *sums);
    for (uint32_t input = 0; input <= layer->inputs; input++) {
        const float *weights = weights_from(net, index, input);
        double value = input_of(net, index, rows, example, input);
        for (uint32_t neuron = 0; neuron < layer->neurons; neuron++)
            sums[neuron] += value * weights[neuron];
    }
    for (uint32_t neuron = 0; neuron < layer->neurons; neuron++)
        sums[neuron] = 1 / (1 + exp(-sums[neuron]));
}

static const double *respond(mlp_reference *net, const float *rows, uint32_t example) {
    for (uint32_t index = 0; index < net->shape.count; index++)
        forward(net, index, rows, example);
    return outputs_of(net, net->shape.count - 1, example);
}

const double *mlp_reference_respond(mlp_reference *net, const float *row) {
    return respond(net, row, 0);
}

double mlp_reference_loss(mlp_reference *net, mlp_examples examples) {
    double loss = 0;
    for (uint32_t example = 0; example < examples.count; example++) {
        mlp_examples one = mlp_some_examples(&net->shape, examples, example, 1);
        const double *outputs = respond(net, one.rows, 0);
        for (uint32_t neuron = 0; neuron < mlp_last_layer(&net->shape)->neurons; neuron++)
            loss -= log(neuron == *one.labels ? outputs[neuron] : 1 - outputs[neuron]);
    }
    return loss / examples.count;
}

/* From the deltas of layer `index` to those of the layer before. */
static void backward(mlp_reference *net, uint32_t index, uint32_t example) {
    const mlp_layer *layer = &net->shape.layers[index];
    const double *deltas = deltas_of(net, index, example);
    for (uint32_t input = 0; input < layer->inputs; input++) {
        const float *weights = weights_from(net, index, input);
        double blame = 0, output = outputs_of(net, index - 1, example)[input];
        for (uint32_t neuron = 0; neuron < layer->neurons; neuron++)
            blame += weights[neuron] * deltas[neuron];
        deltas_of(net, index - 1, example)[input] = blame * output * (1 - output);
    }
}

static void update(mlp_reference *net, uint32_t index, mlp_examples examples, double rate) {
    const mlp_layer *layer = &net->shape.layers[index];
    for (uint32_t input = 0; input <= layer->inputs; input++) {
        float *weights = weights_from(net, index, input);
        for (uint32_t example = 0; example < examples.count; example++) {
            const double *deltas = deltas_of(net, index, example);
            double scale = rate * input_of(net, index, examples.rows, example, input);
            for (uint32_t neuron = 0; neuron < layer->neurons; neuron++)
                weights[neuron] -= (float)(scale * deltas[neuron]);
        }
    }
}

void mlp_reference_learn(mlp_reference *net, mlp_examples examples, float rate) {
    const uint32_t last = net->shape.count - 1;
    for (uint32_t example = 0; example < examples.count; example++) {
        const double *outputs = respond(net, examples.rows, example);
        for (uint32_t neuron = 0; neuron < net->shape.layers[last].neurons; neuron++)
            deltas_of(net, last, example)[neuron] =
                outputs[neuron] - (neuron == examples.labels[example]);
        for (uint32_t index = last; index > 0; index--)
            backward(net, index, example);
    }
    for (uint32_t index = 0; index <= last; index++)
        update(net, index, examples, (double)rate / examples.count);
}

static double numerical_slope(mlp_reference *net, mlp_examples examples, float *weight) {
    const float middle = *weight, above = middle + 0x1p-10f, below = middle - 0x1p-10f;
    *weight = above;
    double rise = mlp_reference_loss(net, examples);
    *weight = below;
    rise -= mlp_reference_loss(net, examples);
    *weight = middle;
    return rise / ((double)above - below);
}

static double layer_gradient_error(mlp_reference *net, uint32_t index, mlp_examples examples,
                                   float rate, const float *stepped, uint32_t samples) {
    const mlp_layer *layer = &net->shape.layers[index];
    const uint64_t all = (uint64_t)(layer->inputs + 1) * layer->neurons;
    const uint64_t taken = KN_MIN(samples, all);
    double error_squares = 0, slope_squares = 0;
    for (uint64_t sample = 1; sample <= taken; sample++) {
        uint64_t place = sample * all / taken - 1; /* the last is a bias */
        float *weight = weights_from(net, index, place / layer->neurons) + place % layer->neurons;
        double slope = numerical_slope(net, examples, weight);
        double error = ((double)*weight - stepped[weight - net->weights]) / rate - slope;
        error_squares += error * error;
        slope_squares += slope * slope;
    }
    return sqrt(error_squares / slope_squares);
}

double mlp_gradient_error(mlp_reference *net, mlp_examples examples, float rate,
                          const float *stepped, uint32_t samples) {
    double worst = 0;
    for (uint32_t index = 0; index < net->shape.count; index++) {
        double error = layer_gradient_error(net, index, examples, rate, stepped, samples);
        if (isnan(error) || error > worst)
            worst = error;
    }
    return worst;
}
