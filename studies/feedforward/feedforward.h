/* A four-layer convolutional net that reads a stream of digits. */
#ifndef KN_STUDIES_FEEDFORWARD_FEEDFORWARD_H
#define KN_STUDIES_FEEDFORWARD_FEEDFORWARD_H

#include "studies/feedforward/rule.h"
#include "studies/layers/layers.h"

#define FEEDFORWARD_MOST_BATCH (1u << 20)
#define FEEDFORWARD_TOLERANCE 1e-4 /* of a score, as a share of max(1, |reference|) */

/* What it points to outlives every net that is opened on it. */
typedef struct feedforward_problem {
    const float *weights; /* from net_initial_weights, and perhaps trained */
    const float *inputs;  /* from net_pad */
    uint32_t digits;
    uint32_t batch; /* digits in a step */
    const kn_gpu_kernels *gpu_kernels;
} feedforward_problem;

typedef struct feedforward {
    layers stack;
    feedforward_context net;
    uint32_t next_step;
} feedforward;

net_plan net_plan_make(void);

/* Random weights, to be freed. NULL if there is no memory. */
float *net_initial_weights(uint64_t seed);

/* Pads a frame of 28x28 to 29x29, in NET_INPUTS floats. */
void net_pad(const uint8_t *frame, float *input);

/* The same maps three ways: plainly, with vectors of any processor, and with this one's best. */
void net_maps_plain(const net_site *site);
void net_maps_portable(const net_site *site);
void net_maps(const net_site *site);

/* Without settings it is the serial reference. Close its stack whatever the outcome. */
kn_status feedforward_open(feedforward *self, const feedforward_problem *problem, layers_form form,
                           const kn_graph_settings *settings, kn_error *error);

kn_status feedforward_run(feedforward *self, uint64_t steps, kn_error *error);

/* By step modulo NET_KEPT_STEPS, digit and class. They last until the next call. */
kn_status feedforward_scores(feedforward *self, const float **scores, size_t *count,
                             kn_error *error);

/* Reads frames of 28x28 on one core, and gives the share that it reads as labelled. With a `rate`
 * above 0 it also learns from each, by back-propagation. */
kn_status net_pass(float *weights, const uint8_t *frames, const uint8_t *labels, size_t count,
                   float rate, double *accuracy, kn_error *error);

#endif
