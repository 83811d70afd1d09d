/* One run of `kenyon bench`: sweeps are measured, and their rows go into a report. */
#ifndef KN_BENCH_RUN_H
#define KN_BENCH_RUN_H

#include "bench/sweep.h"
#include "bench/view.h"

enum { MOST_REFUSALS = 16 };

typedef struct session {
    const bench_options *asked;
    table_format format; /* of stdout */
    kn_machine machine;
    char tuning[1024]; /* the environment's, before the rows change it */
    method how;
    double deadline; /* no row starts after it */
    digits data;
    fixture_cache nets;
    report whole;
    size_t row_count, differing;
    size_t refusal_count;
    kn_error refusals[MOST_REFUSALS]; /* those already told */
    grid axes;
    paper_fit fits[PAPER_PROGRAMS];
    row rows[BENCH_MOST_ROWS];
} session;

/* Parses the sweep's lists into `axes`, and so refuses bad ones. */
outcome session_plan(session *s, const sweep *which);
outcome session_run(session *s, const sweep *which);

#endif
