/* Random distortions, which teach a model more hands than its frames hold. */
#ifndef KN_PRODUCERS_SOURCE_AUGMENT_H
#define KN_PRODUCERS_SOURCE_AUGMENT_H

#include <stdint.h>

/* Distorts width * height bytes in place. The same arguments give the same bytes on every machine.
 * The sides are KN_MIN_SIDE to KN_MAX_SIDE. */
void kn_augment(uint64_t seed, uint64_t sequence, uint32_t width, uint32_t height, uint8_t *frame);

#endif
