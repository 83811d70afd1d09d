/* Small integer helpers and the counter-based generator. Every back end compiles this text. */
#ifndef KN_BASE_ARITH_H
#define KN_BASE_ARITH_H

#include <stdint.h>

/* Device code defines this first, to get the same functions on the device. */
#ifndef KN_ARITH
#define KN_ARITH static inline
#endif

#define KN_MIN(a, b) ((a) < (b) ? (a) : (b))
#define KN_MAX(a, b) ((a) > (b) ? (a) : (b))
#define KN_COUNT(array) (sizeof(array) / sizeof *(array))

/* The end of an array that may be NULL while it is empty: C11 does not define NULL + 0. */
#define KN_END(items, count) ((count) ? (items) + (count) : (items))

KN_ARITH uint32_t kn_ceil_div(uint32_t value, uint32_t step) {
    return (value + step - 1) / step;
}

KN_ARITH uint32_t kn_round_up(uint32_t value, uint32_t step) {
    return kn_ceil_div(value, step) * step;
}

KN_ARITH uint64_t kn_power_of_two_from(uint64_t least) {
    uint64_t power = 1;
    while (power < least)
        power *= 2;
    return power;
}

KN_ARITH int32_t kn_clamp(int32_t value, int32_t low, int32_t high) {
    return KN_MIN(KN_MAX(value, low), high);
}

/* The SplitMix64 finaliser. Saved models depend on it and on all below: never change them. */
KN_ARITH uint64_t kn_mix(uint64_t x) {
    x += 0x9E3779B97F4A7C15u;
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9u;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EBu;
    return x ^ (x >> 31);
}

/* Each use of the seed has its own stream of draws. */
typedef enum kn_purpose {
    KN_FOR_CELLS,
    KN_FOR_ANSWER_TIES,
    KN_FOR_RIVAL_TIES,
    KN_FOR_PLASTICITY,
    KN_FOR_PEN,
    KN_FOR_SHUFFLE,
    KN_FOR_AUGMENT,
    KN_FOR_REHEARSAL,
    KN_FOR_PRUNING,
    KN_FOR_REPLAY,
    KN_FOR_EXPLORATION
} kn_purpose;

KN_ARITH uint64_t kn_key(uint64_t seed, kn_purpose purpose, uint64_t counter) {
    return kn_mix(kn_mix(kn_mix(seed) + (uint64_t)purpose) + counter);
}

/* The index-th draw of a key. In 32-bit steps, so that vector lanes and GPU threads do it fast. */
KN_ARITH uint32_t kn_draw(uint64_t key, uint32_t index) {
    uint32_t x = index * 0x9E3779B1u + (uint32_t)key;
    x = (x ^ (x >> 16)) * 0x7FEB352Du + (uint32_t)(key >> 32);
    x = (x ^ (x >> 15)) * 0x846CA68Bu;
    return x ^ (x >> 16);
}

/* A draw from 0 to bound - 1. */
KN_ARITH uint32_t kn_draw_below(uint64_t key, uint32_t index, uint32_t bound) {
    return (uint32_t)(((uint64_t)kn_draw(key, index) * bound) >> 32);
}

#endif
