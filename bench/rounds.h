/* Measures a sweep's rows in turns, so that a change in the machine's load falls on all of them
 * alike, and widens their intervals. */
#ifndef KN_BENCH_ROUNDS_H
#define KN_BENCH_ROUNDS_H

#include "bench/run.h"

/* The rows of `run->axes` go into the section that is open. After a failure it has those that were
 * sampled, as far as they got. */
kn_status rounds_measure(bench_run *run, const method *how, kn_error *error);

#endif
