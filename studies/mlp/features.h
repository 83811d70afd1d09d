/* The perceptron's preprocessing: a frame is centred, rid of its slant, and scaled to 0..1. */
#ifndef KN_STUDIES_MLP_FEATURES_H
#define KN_STUDIES_MLP_FEATURES_H

#include "kenyon/graph.h"

/* 8-bit frames, no side of which is over KN_MAX_SIDE. */
typedef struct mlp_frames {
    const uint8_t *pixels;
    uint32_t count, width, height;
} mlp_frames;

/* Both write a row for the first layer, but for its zeros. They give the same bits. */
void mlp_reference_features(const mlp_frames *frames, uint32_t index, float *row);
void mlp_features(const mlp_frames *frames, uint32_t index, float *row);

/* For the CPU alone. The frames outlive the graph. */
kn_workload mlp_features_workload(const mlp_frames *frames);

kn_status mlp_post_features(kn_graph *graph, uint32_t first, uint32_t count, float *rows,
                            kn_ticket *ticket, kn_error *error);

#endif
