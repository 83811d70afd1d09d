/* A keyed permutation that takes no memory, and can be entered at any place. */
#ifndef KN_PRODUCERS_SOURCE_SHUFFLE_H
#define KN_PRODUCERS_SOURCE_SHUFFLE_H

#include <stdint.h>

/* Which of `count` things comes at `place`, for a place below `count`. */
uint64_t kn_shuffled(uint64_t key, uint64_t count, uint64_t place);

#endif
