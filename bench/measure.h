/* Measures one row, a sample at a time. Each sample has a new pipeline, so that the interval takes
 * in what differs from one pipeline to the next. */
#ifndef KN_BENCH_MEASURE_H
#define KN_BENCH_MEASURE_H

#include "bench/contention.h"
#include "bench/fixture.h"
#include "bench/row.h"

typedef struct method {
    double seconds; /* that a row is timed for, over all rounds */
    uint32_t rounds;
    bool whole_passes; /* otherwise a slow row gets a shorter pass */
    bool latency, costs;
    uint32_t cores;
} method;

typedef struct measurement {
    bench_config asked;
    const method *how;
    digits *data;
    fixture net;
    kn_pipeline_settings settings; /* to open pipelines with */
    size_t frames;                 /* in a pass */
    double pass_seconds;
    time_series samples;
    double working[STAGES];
    const char *busiest_worker_stage;
    contention others;
    report_row figures;
    /* These two are there only while the row has its turn. */
    rig *rig;
    kn_model *learner;
} measurement;

/* These two give KN_ERR_UNAVAILABLE if the library refuses the row's settings on this machine. */
kn_status measure_plan(measurement *m, fixture_cache *all, const bench_config *asked,
                       const method *how, kn_error *error);
kn_status measure_sample(measurement *m, uint32_t round, kn_error *error);

/* After the last sample: latency and costs, if the method asks for them. */
kn_status measure_extras(measurement *m, kn_error *error);

/* --- For the parts of a measurement --- */

/* Opens a pipeline, in place of any that is open. One that learns starts from fresh weights. */
kn_status measure_open(measurement *m, const kn_pipeline_settings *settings, kn_error *error);
void measure_close(measurement *m);

bool measure_is_in_place(const measurement *m);
bool measure_is_from_files(const measurement *m);

/* With a pipeline that is open and warm. */
kn_status measure_latency(measurement *m, kn_error *error);

/* Each opens a traced pipeline of its own, since tracing takes time. */
kn_status measure_costs(measurement *m, kn_error *error);

/* `line` has its length. KN_AGAIN if the trace could not hold it. */
kn_status measure_timeline(measurement *m, timeline *line, kn_error *error);

#endif
