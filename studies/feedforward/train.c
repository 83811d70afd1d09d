/* Training the net on one core, a digit at a time. The paper takes a trained net as given. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "studies/feedforward/feedforward.h"

enum { FRAME_PIXELS = 28 * 28, VECTOR = 8 };
typedef float floats __attribute__((vector_size(32), aligned(4), may_alias));

typedef struct learner {
    net_plan plan;
    float *weights;
    float input[NET_INPUTS];
    float *outputs, *slopes; /* of the loss, laid out as the outputs are */
} learner;

static const float *input_of(const learner *net, uint32_t level) {
    return level ? net->outputs + net->plan.layers[level - 1].first_output : net->input;
}

static uint32_t read_digit(learner *net, const uint8_t *frame) {
    net_pad(frame, net->input);
    for (uint32_t level = 0; level < NET_LAYERS; level++) {
        const net_layer *layer = &net->plan.layers[level];
        net_maps(&(net_site){*layer, net->weights, input_of(net, level),
                             net->outputs + layer->first_output, 0, layer->maps});
    }
    const float *scores = input_of(net, NET_LAYERS);
    uint32_t best = 0;
    for (uint32_t i = 1; i < NET_CLASSES; i++)
        best = scores[i] > scores[best] ? i : best;
    return best;
}

/* The loss is the cross-entropy of the scores' softmax. */
static void seed_slopes(learner *net, uint32_t best, uint32_t label) {
    const float *scores = input_of(net, NET_LAYERS);
    float *slopes = net->slopes + net->plan.layers[NET_LAYERS - 1].first_output, sum = 0;
    memset(net->slopes, 0, net->plan.activations * sizeof(float));
    for (uint32_t i = 0; i < NET_CLASSES; i++)
        sum += slopes[i] = expf(scores[i] - scores[best]);
    for (uint32_t i = 0; i < NET_CLASSES; i++)
        slopes[i] = slopes[i] / sum - (float)(i == label);
}

ALWAYS_INLINE void add_window(const net_layer *layer, float *to, uint32_t to_step,
                              const float *from, uint32_t from_step, float scale) {
    const uint32_t rows = layer->window, length = layer->padded_row;
    for (uint32_t y = 0; y < rows; y++, to += to_step, from += from_step)
        for (uint32_t i = 0; i < length; i += VECTOR)
            *(floats *)(to + i) += scale * *(const floats *)(from + i);
}

/* The activation's derivative, from its output y. Since (1 - y) / (1 + y) is the cube of
 * r = (3 - x) / (3 + x), it is (r / (1 - r + r^2))^2. tanh's 1 - y^2 is too small by x^2 / 9 of it.
 */
ALWAYS_INLINE float activation_slope(const net_layer *layer, float output) {
    if (layer->window == 1)
        return 1;
    const float size = fminf(fabsf(output), 1), r = cbrtf((1 - size) / (1 + size));
    const float root = r / (1 - r + r * r);
    return root * root;
}

ALWAYS_INLINE void update_map(learner *net, uint32_t level, uint32_t map, float rate) {
    const net_layer *layer = &net->plan.layers[level];
    const uint32_t step = net_row_step(layer), padded = layer->padded_row;
    float *weights = net->weights + net_first_weight(layer, map);
    float *slopes = net->slopes + layer->first_output + map;
    const float *outputs = net->outputs + layer->first_output + map;
    for (uint32_t at = 0; at < layer->side * layer->side; at++)
        slopes[at * layer->maps] *= activation_slope(layer, outputs[at * layer->maps]);
    for (uint32_t at = 0; level && at < layer->side * layer->side; at++)
        add_window(layer, net->slopes + layer[-1].first_output + net_window_start(layer, at), step,
                   weights, padded, slopes[at * layer->maps]);
    for (uint32_t at = 0; at < layer->side * layer->side; at++) {
        const float change = -rate * slopes[at * layer->maps];
        add_window(layer, weights, padded, input_of(net, level) + net_window_start(layer, at), step,
                   change);
        net->weights[layer->first_bias + map] += change;
    }
    for (uint32_t y = 0; y < layer->window; y++)
        memset(weights + y * padded + layer->row, 0, (padded - layer->row) * sizeof *weights);
}

ALWAYS_INLINE void update(learner *net, float rate) {
    for (uint32_t level = NET_LAYERS; level--;)
        for (uint32_t map = 0; map < net->plan.layers[level].maps; map++)
            update_map(net, level, map, rate);
}

TARGET_AVX2 static void update_wide(learner *net, float rate) {
    update(net, rate);
}

static bool take_digit(learner *net, const uint8_t *frame, uint32_t label, float rate) {
    const uint32_t best = read_digit(net, frame);
    if (rate > 0) {
        seed_slopes(net, best, label);
        if (HAS_AVX2)
            update_wide(net, rate);
        else
            update(net, rate);
    }
    return best == label;
}

kn_status net_pass(float *weights, const uint8_t *frames, const uint8_t *labels, size_t count,
                   float rate, double *accuracy, kn_error *error) {
    learner net = {.plan = net_plan_make(), .weights = weights};
    if (!(net.outputs = calloc(net.plan.activations, 2 * sizeof(float))))
        return KN_FAIL_MEMORY(error, "the study");
    net.slopes = net.outputs + net.plan.activations;
    size_t right = 0;
    for (size_t i = 0; i < count; i++)
        right += take_digit(&net, frames + i * FRAME_PIXELS, labels[i], rate);
    *accuracy = (double)right / (double)count;
    free(net.outputs);
    return KN_OK;
}
