/* A keyed permutation that takes no memory, and can be entered at any place. */
#ifndef KN_PRODUCERS_SOURCE_SHUFFLE_H
#define KN_PRODUCERS_SOURCE_SHUFFLE_H

#include "base/arith.h"

#define KN_SHUFFLE_ROUNDS 6
#define KN_LEAST_HALF_BITS 3 /* narrower halves favour some orders */

/* A Feistel network: a permutation of the numbers of twice `half_bits` bits. */
static inline uint64_t kn_feistel(uint64_t key, uint32_t half_bits, uint64_t number) {
    uint64_t mask = (UINT64_C(1) << half_bits) - 1;
    uint64_t left = number >> half_bits, right = number & mask;
    for (uint64_t round = 0; round < KN_SHUFFLE_ROUNDS; round++) {
        uint64_t mixed = left ^ (kn_mix(key + (round << 32 | right)) & mask);
        left = right;
        right = mixed;
    }
    return left << half_bits | right;
}

/* Which of `count` things comes at `place`, for a place below `count`. Following the network's
 * cycle to the next number below `count` permutes those numbers. */
static inline uint64_t kn_shuffled(uint64_t key, uint64_t count, uint64_t place) {
    uint32_t half_bits = KN_LEAST_HALF_BITS;
    while (half_bits < 32 && (count - 1) >> 2 * half_bits)
        half_bits++;
    do
        place = kn_feistel(key, half_bits, place);
    while (place >= count);
    return place;
}

#endif
