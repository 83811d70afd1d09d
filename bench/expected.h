/* What rows that must agree have answered: the first answer for a frame binds all later ones. */
#ifndef KN_BENCH_EXPECTED_H
#define KN_BENCH_EXPECTED_H

#include <stdbool.h>

#include "kenyon/pipeline.h"

typedef struct expected_results expected_results;

/* NULL when out of memory. */
expected_results *expected_create(size_t frames);
void expected_free(expected_results *expected);

/* Each tag is its frame's index. Returns how many differ in class or confidence. */
size_t expected_check(expected_results *expected, const kn_answer *answers, size_t count);

/* The same for the model after a pass of `frames`, up to BENCH_MOST_FRAMES. */
bool expected_hash_agrees(expected_results *expected, size_t frames, uint64_t hash);

#endif
