/* The sigmoid perceptron of one to three layers, on a work graph. */
#ifndef KN_STUDIES_MLP_MLP_H
#define KN_STUDIES_MLP_MLP_H

#include "kenyon/graph.h"
#include "studies/common/widest.h"
#include "studies/mlp/items.h"
#include "studies/mlp/reference.h"

enum { MLP_COPY_LANE = MLP_ROLES, MLP_LANES, MLP_MOST_BATCH = 1 << 14 };

/* It must stay where it is while its graph is open. */
typedef struct mlp_net {
    mlp_plan plan;
    kn_graph *graph;
    bool is_on_gpu;
    kn_ticket last[MLP_ROLES];
} mlp_net;

/* The most rows in a task of each role. A net that only learns has 0 for the reader. */
typedef struct mlp_batches {
    uint32_t of[MLP_ROLES];
} mlp_batches;

/* No less than mlp_open takes. */
uint64_t mlp_bytes(const mlp_shape *shape, mlp_batches batches);

/* The memory of one role, for a batch of at least 1. */
size_t mlp_side_bytes(const mlp_shape *shape, uint32_t batch, bool is_on_gpu);
mlp_side mlp_side_in(float *memory, const mlp_shape *shape, uint32_t batch, bool is_on_gpu);

/* The CPU's items. Each is vector.h, compiled for one kind of processor. */
item_body mlp_item_portable;
#ifdef __x86_64__
item_body mlp_item_avx2, mlp_item_avx512;
#endif

typedef struct mlp_kernels {
    const char *cpu;           /* auto, portable, avx2 or avx512 */
    const kn_gpu_kernels *gpu; /* or NULL */
} mlp_kernels;

/* Close the net whatever the outcome. */
kn_status mlp_open(mlp_net *net, const mlp_shape *shape, mlp_batches batches, mlp_kernels kernels,
                   const kn_graph_settings *settings, kn_error *error);
void mlp_close(mlp_net *net);

/* A copy of the examples in the workers' memory. */
kn_status mlp_place_examples(mlp_net *net, mlp_examples examples, mlp_examples *placed,
                             kn_error *error);

/* Both wait for the role's tasks first. */
kn_status mlp_set_weights(mlp_net *net, mlp_role role, const float *weights, kn_error *error);
kn_status mlp_get_weights(mlp_net *net, mlp_role role, float *weights, kn_error *error);

/* One step of back-propagation, on no more placed examples than the learner's batch. */
kn_status mlp_post_step(mlp_net *net, mlp_examples examples, float rate, kn_error *error);

/* From here on the reader has the weights that the steps posted so far leave. */
kn_status mlp_post_snapshot(mlp_net *net, kn_error *error);

/* Classifies placed rows once `after` is done, and writes the answers over their `labels`. */
kn_status mlp_post_reading(mlp_net *net, mlp_examples rows, kn_ticket after, kn_error *error);

static inline kn_status mlp_wait(mlp_net *net, mlp_role role, kn_error *error) {
    return kn_graph_wait(net->graph, net->last[role], KN_FOREVER, error);
}

#endif
