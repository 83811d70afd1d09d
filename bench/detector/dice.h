/* Seeded draws for scenes and training. C leaves the order of operands open, so an expression that
 * draws twice may differ between compilers, though never between runs. */
#ifndef KN_BENCH_DETECTOR_DICE_H
#define KN_BENCH_DETECTOR_DICE_H

#include <math.h>
#include <stdbool.h>

#include "base/arith.h"

typedef struct dice {
    uint64_t key;
    uint32_t used;
} dice;

static inline dice dice_for(uint64_t stream, uint64_t index) {
    return (dice){kn_key(stream, KN_FOR_AUGMENT, index), 0};
}

static inline uint32_t below(dice *random, uint32_t bound) {
    return kn_draw_below(random->key, random->used++, bound);
}

static inline float between(dice *random, float low, float high) {
    return low + (high - low) * (float)below(random, 1 << 24) / (1 << 24);
}

/* Evenly on a logarithmic scale. */
static inline float scale_between(dice *random, float low, float high) {
    return low * expf(between(random, 0, logf(high / low)));
}

/* Within `reach` of zero, and most often near it. */
static inline float around(dice *random, float reach) {
    float first = between(random, -reach, reach);
    return (first + between(random, -reach, reach)) / 2;
}

static inline bool chance(dice *random, float share) {
    return between(random, 0, 1) < share;
}

static inline float either_sign(dice *random) {
    return chance(random, 0.5F) ? 1.0F : -1.0F;
}

#endif
