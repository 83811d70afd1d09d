/* The four layers' shapes and what an item works on. Every back end compiles this text. */
#ifndef KN_STUDIES_FEEDFORWARD_RULE_H
#define KN_STUDIES_FEEDFORWARD_RULE_H

#include <stddef.h>

#include "studies/layers/shape.h"

#define NET_LAYERS 4
#define NET_CLASSES 10
#define NET_SIDE 29
#define NET_INPUTS 848    /* floats of a digit: its pixels, and room to read a whole vector */
#define NET_KEPT_STEPS 19 /* whose scores are kept; more than can be under way */

/* Each layer is a convolution with a stride of two. Values lie by row, then column, then map, so a
 * row of a window is one run. A row of weights is padded with zeros to whole vectors. */
typedef struct net_layer {
    uint32_t in_side, in_maps, window, side, maps;
    uint32_t row, padded_row;
    uint32_t first_weight, first_bias; /* among the net's weights */
    uint32_t first_output;             /* among a digit's activations */
} net_layer;

typedef struct net_plan {
    net_layer layers[NET_LAYERS];
    uint32_t weights, activations;
} net_plan;

KN_ARITH uint32_t net_window_start(const net_layer *layer, uint32_t position) {
    return 2 * (position / layer->side * layer->in_side + position % layer->side) * layer->in_maps;
}

KN_ARITH uint32_t net_row_step(const net_layer *layer) {
    return layer->in_side * layer->in_maps;
}

KN_ARITH uint32_t net_first_weight(const net_layer *layer, uint32_t map) {
    return layer->first_weight + map * layer->window * layer->padded_row;
}

/* A rational tanh, which reaches 1 at 3. The last layer is linear. NaN stays NaN. */
KN_ARITH float net_activate(const net_layer *layer, float sum) {
    if (layer->window == 1)
        return sum;
    const float x = sum > 3 ? 3 : sum < -3 ? -3 : sum;
    return x * (27 + x * x) / (27 + 9 * x * x);
}

typedef struct feedforward_context {
    layers_shape shape;
    net_plan plan;
    uint32_t batch, digits;
    uint32_t span; /* maps in an item */
    const float *weights, *inputs;
    float *activations; /* LAYER_BUFFERS times a batch's */
    float *scores;      /* NET_KEPT_STEPS times a batch's */
} feedforward_context;

/* Some maps of one layer, for one digit. */
typedef struct net_site {
    net_layer layer;
    const float *weights, *input;
    float *output;
    uint32_t first_map, end_map;
} net_site;

KN_ARITH net_site net_site_of(const feedforward_context *net, layer_item at) {
    const net_layer *layer = &net->plan.layers[at.level];
    const uint32_t parts = kn_ceil_div(layer->maps, net->span);
    const uint32_t member = at.item / parts, first_map = at.item % parts * net->span;
    const size_t digit = (at.input * net->batch + member) % net->digits;
    float *own = net->activations +
                 (size_t)(at.input % LAYER_BUFFERS * net->batch + member) * net->plan.activations;
    float *scores =
        net->scores + (size_t)(at.input % NET_KEPT_STEPS * net->batch + member) * NET_CLASSES;
    const net_site site = {*layer,
                           net->weights,
                           at.level ? own + layer[-1].first_output
                                    : net->inputs + digit * NET_INPUTS,
                           at.level + 1 < NET_LAYERS ? own + layer->first_output : scores,
                           first_map,
                           KN_MIN(first_map + net->span, layer->maps)};
    return site;
}

#endif
