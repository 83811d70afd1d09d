/* A stream of parallel reductions: sums of 32-bit values, modulo 2^32, by a tree. */
#ifndef KN_STUDIES_REDUCE_REDUCE_H
#define KN_STUDIES_REDUCE_REDUCE_H

#include "studies/layers/layers.h"
#include "studies/reduce/rule.h"

#define REDUCE_MOST_VALUES (UINT64_C(1) << 36)

typedef struct reduce_problem {
    const uint32_t *values; /* from reduce_values; they outlive the reduction */
    uint64_t count;         /* in a sum: 1 to REDUCE_MOST_VALUES */
    uint16_t fan_in;        /* a multiple of 4 that leaves a level at most KN_MAX_ITEMS */
    const kn_gpu_kernels *gpu_kernels;
} reduce_problem;

typedef struct reduce {
    layers stack;
    reduce_context tree;
    uint32_t next_round;
} reduce;

/* Random values, to be freed. NULL if there is no memory. */
uint32_t *reduce_values(uint64_t count, uint64_t seed);

/* Without settings it is the serial reference. Close its stack whatever the outcome. */
kn_status reduce_open(reduce *self, const reduce_problem *problem, layers_form form,
                      const kn_graph_settings *settings, kn_error *error);

kn_status reduce_run(reduce *self, uint64_t rounds, kn_error *error);

/* REDUCE_ROUNDS of them, which last until the next call. */
kn_status reduce_sums(reduce *self, const uint32_t **sums, kn_error *error);

#endif
