/* One run of `kenyon bench`: sweeps are measured, and their rows go into a report. */
#ifndef KN_BENCH_RUN_H
#define KN_BENCH_RUN_H

#include "bench/measure.h"
#include "bench/paper.h"
#include "bench/sweep.h"

enum { MOST_SWEEPS = 24 };

/* Starts zeroed, but for `asked` and the report's console. It stays where it is. */
typedef struct bench_run {
    bench_request asked;
    const sweep *chosen[MOST_SWEEPS];
    size_t chosen_count;
    kn_machine machine;
    char tuning[1024]; /* the environment's, before the rows change it */
    method how;
    bool needs_labels; /* some row learns, or has a model to train */
    double deadline;   /* after it, no row starts, and the next round is the last */
    digits data;
    fixture_cache nets;
    grid axes;
    paper_fit fits[PAPER_PROGRAMS];
    report results;
} bench_run;

/* Refuses a request with a bad list, before any work. */
kn_status bench_plan(bench_run *run, kn_error *error);

/* Takes the frames to measure with. The parts outlast the run. The report calls them `name`. */
kn_status bench_load(bench_run *run, const kn_source_part *parts, size_t count, const char *name,
                     kn_error *error);

/* Fails if no row could run. The report has the rows so far in any case. */
kn_status bench_measure(bench_run *run, kn_error *error);

void bench_close(bench_run *run);

/* --- For the parts of a run --- */

bench_config bench_row_config(const bench_run *run, size_t index);

/* What this machine cannot run is left out, with a note. Other failures pass through. */
kn_status bench_skip_unavailable(bench_run *run, kn_status status, const kn_error *error);

#endif
