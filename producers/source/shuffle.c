#include "producers/source/shuffle.h"

#include "base/arith.h"

#define ROUNDS 6
#define LEAST_HALF_BITS 3 /* narrower halves favour some orders */

/* A Feistel network: a permutation of the numbers of twice `half_bits` bits. */
static uint64_t scramble(uint64_t key, uint32_t half_bits, uint64_t number) {
    uint64_t mask = (UINT64_C(1) << half_bits) - 1;
    uint64_t left = number >> half_bits, right = number & mask;
    for (uint64_t round = 0; round < ROUNDS; round++) {
        uint64_t mixed = left ^ (kn_mix(key + (round << 32 | right)) & mask);
        left = right;
        right = mixed;
    }
    return left << half_bits | right;
}

/* Following the network's cycle to the next number below `count` permutes those numbers. */
uint64_t kn_shuffled(uint64_t key, uint64_t count, uint64_t place) {
    uint32_t half_bits = LEAST_HALF_BITS;
    while (half_bits < 32 && (count - 1) >> 2 * half_bits)
        half_bits++;
    do
        place = scramble(key, half_bits, place);
    while (place >= count);
    return place;
}
