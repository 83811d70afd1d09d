/* Which values an item of the reduction sums. Every back end compiles this text. */
#ifndef KN_STUDIES_REDUCE_RULE_H
#define KN_STUDIES_REDUCE_RULE_H

#include <stddef.h>

#include "studies/layers/shape.h"

/* Each round sums a window that starts further on, so that a stale partial sum would show. */
#define REDUCE_ROUNDS 61 /* until the windows repeat; more than can be under way */
#define REDUCE_SLIDE 64  /* values from one window to the next */

typedef struct reduce_context {
    layers_shape shape;
    uint64_t count;
    uint32_t fan_in;
    uint32_t first_partial[MOST_LEVELS + 1]; /* of a level in a buffer; each is aligned */
    const uint32_t *values;
    uint32_t *partials; /* LAYER_BUFFERS times those of all levels */
    uint32_t *sums;     /* one for each window */
} reduce_context;

typedef struct reduce_site {
    const uint32_t *values; /* aligned to 16 bytes */
    uint32_t count;
    uint32_t *sum;
} reduce_site;

KN_ARITH size_t reduce_window(uint32_t round) {
    return (size_t)(round % REDUCE_ROUNDS) * REDUCE_SLIDE;
}

/* Of all windows together. */
KN_ARITH size_t reduce_bytes(uint64_t count) {
    return (count + reduce_window(REDUCE_ROUNDS - 1)) * sizeof(uint32_t);
}

KN_ARITH reduce_site reduce_site_of(const reduce_context *tree, layer_item at) {
    uint32_t *partials = tree->partials + (size_t)(at.input % LAYER_BUFFERS) *
                                              tree->first_partial[tree->shape.levels];
    const uint32_t *values = at.level ? partials + tree->first_partial[at.level - 1]
                                      : tree->values + reduce_window(at.input);
    const uint64_t count = at.level ? layers_items(&tree->shape, at.level - 1) : tree->count;
    const uint64_t first = (uint64_t)at.item * tree->fan_in;
    const reduce_site site = {values + first, (uint32_t)KN_MIN(count - first, tree->fan_in),
                              layers_is_top(&tree->shape, at.level)
                                  ? tree->sums + at.input % REDUCE_ROUNDS
                                  : partials + tree->first_partial[at.level] + at.item};
    return site;
}

#endif
