/* What rows that must agree have answered: the first answer for a frame binds all later ones. */
#ifndef KN_BENCH_EXPECTED_H
#define KN_BENCH_EXPECTED_H

#include <stdbool.h>

#include "kenyon/pipeline.h"

typedef struct ledger ledger;

/* NULL when out of memory. */
ledger *ledger_create(size_t frames);
void ledger_free(ledger *book);

/* Each tag is its frame's index. Returns how many differ in class or confidence. */
size_t ledger_check(ledger *book, const kn_answer *answers, size_t count);

/* The same for the model after a pass of `frames`, up to BENCH_MOST_FRAMES. */
bool ledger_hash_agrees(ledger *book, size_t frames, uint64_t hash);

#endif
