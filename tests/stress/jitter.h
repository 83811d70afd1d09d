/* Chance, delays inside the library, and counters that start high. The library's code is what
 * ships: the linker sends three of its calls through here. */
#ifndef KN_TESTS_STRESS_JITTER_H
#define KN_TESTS_STRESS_JITTER_H

#include "kenyon/pipeline.h"

typedef struct dice {
    uint64_t state;
} dice;

/* From 0 to bound - 1. */
uint32_t roll(dice *from, uint32_t bound);

/* From 1 to `most`, each doubling about as likely as the next. */
uint32_t roll_size(dice *from, uint32_t most);

#define ROLL_AMONG(from, array) (array)[roll(from, sizeof(array) / sizeof *(array))]

typedef struct jitter {
    uint64_t seed;
    uint32_t delay_odds; /* one step in so many is delayed; 0 for none */
    uint64_t first_count;
} jitter;

/* Only while no pipeline is open. */
void set_jitter(jitter how);

/* May yield, spin or sleep. Any thread may call it, and it orders nothing between threads. */
void inject_jitter(void);

/* Moves a new pipeline's counts of buffers, spans and windows on to `first_count`. */
void age_pipeline(kn_pipeline *pipeline);

#endif
