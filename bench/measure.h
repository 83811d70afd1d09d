/* Measures one row. */
#ifndef KN_BENCH_MEASURE_H
#define KN_BENCH_MEASURE_H

#include "bench/fixture.h"
#include "bench/row.h"

typedef struct method {
    time_budget budget;
    bool whole_passes; /* otherwise a slow row gets a shorter pass */
    bool latency, costs;
    uint32_t cores;
} method;

/* KN_ERR_UNAVAILABLE if the library refuses the row's settings on this machine. */
kn_status measure_row(fixture_cache *all, const bench_config *asked, const method *how,
                      report_row *figures, kn_error *error);

#endif
