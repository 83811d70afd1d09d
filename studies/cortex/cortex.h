/* A binary tree of hypercolumns that learns digits without labels. */
#ifndef KN_STUDIES_CORTEX_CORTEX_H
#define KN_STUDIES_CORTEX_CORTEX_H

#include "studies/cortex/rule.h"
#include "studies/layers/layers.h"

#define CORTEX_MOST_BOTTOM (1u << (MOST_LEVELS - 1))

/* What it points to outlives every cortex that is opened on it. */
typedef struct cortex_problem {
    uint32_t bottom; /* hypercolumns in the lowest level: a power of two from DIGIT_FIELDS on */
    uint64_t seed;
    const hypercolumn *initial; /* from cortex_initial_columns */
    const uint8_t *fields;      /* from cortex_pad */
    uint32_t digits;
    uint32_t span; /* hypercolumns in an item: a power of two, or 0 for the back end's own */
    const kn_gpu_kernels *gpu_kernels;
} cortex_problem;

typedef struct cortex {
    layers stack;
    cortex_context tree;
    uint32_t next_image;
} cortex;

static inline uint32_t cortex_columns(uint32_t bottom) {
    return 2 * bottom - 1;
}

/* Random weights, to be freed. NULL if there is no memory. */
hypercolumn *cortex_initial_columns(uint32_t bottom, uint64_t seed);

/* Pads frames of 28x28 to 32x32 and cuts each into fields, PADDED_PIXELS bytes in all. */
void cortex_pad(const uint8_t *frames, size_t count, uint8_t *fields);

/* Without settings it is the serial reference. Close its stack whatever the outcome. */
kn_status cortex_open(cortex *self, const cortex_problem *problem, layers_form form,
                      const kn_graph_settings *settings, kn_error *error);

/* Shows the images from `next_image` on, going round the digits. Unless it learns, which keeps them
 * in order, they may be no more than the digits. */
kn_status cortex_show(cortex *self, uint64_t images, bool learns, kn_error *error);

/* All hypercolumns, and right behind them the answers. It lasts until the next call. */
typedef struct cortex_state {
    const hypercolumn *columns;
    const uint8_t *answers;
    size_t bytes;
} cortex_state;

kn_status cortex_look(cortex *self, cortex_state *state, kn_error *error);

/* Each top unit is given the digit that it answers to most often. */
typedef struct cortex_purity {
    double purity;   /* the share of answers whose unit has their digit */
    uint32_t digits; /* that have a unit */
    uint32_t units;  /* that ever answer */
} cortex_purity;

/* Labels are 0 to 9. */
cortex_purity cortex_purity_of(const uint8_t *answers, const uint8_t *labels, size_t count);

/* The paper's Tesla C1060 at its peak: one multiply-add a cycle on 240 cores at 1.3 GHz. */
#define CORTEX_TESLA_RATE (240 * 1.3e9)

/* The paper's equation 3: the processors that a neocortex needs to run in real time, if each does
 * `rate` multiply-adds a second. */
double cortex_processors_for(double neurons, double rate);

/* One hypercolumn's turn. Both return the nearest minicolumn; the second needs HAS_AVX2. */
uint32_t cortex_fire(const cortex_site *site);
uint32_t cortex_fire_avx2(const cortex_site *site);

#endif
