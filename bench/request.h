/* What `kenyon bench` is asked: what its measurements vary, and how far. */
#ifndef KN_BENCH_REQUEST_H
#define KN_BENCH_REQUEST_H

#include <stdint.h>

#define BENCH_MOST_FRAMES 1000000
#define BENCH_MOST_ROWS 10000
#define BENCH_MOST_ROUNDS 1000

enum { MOST_VALUES = 64, VALUE_SIZE = 200 }; /* in an axis's list */

/* The last changes fastest. */
typedef enum axis {
    AXIS_NET,
    AXIS_CELLS,
    AXIS_TASK,
    AXIS_EARLY,
    AXIS_LAG,
    AXIS_BACKEND,
    AXIS_KERNELS,
    AXIS_OUTPUT,
    AXIS_THREADS,
    AXIS_MEMORY,
    AXIS_INPUT,
    AXIS_LINK,
    AXIS_TUNING,
    AXIS_DEPTH,
    AXIS_RATE,
    AXIS_BATCH,
    AXIS_SCHEDULE,
    AXES
} axis;

/* What is NULL or 0 is left to the sweep. */
typedef struct bench_request {
    const char *sweeps; /* names with commas */
    const char *lists[AXES];
    double seconds;   /* for a row */
    uint32_t frames;  /* in a pass */
    uint32_t checked; /* frames that `scalar` answers too */
    uint32_t rounds;  /* in which the rows take turns */
    uint32_t no_latency, costs;
    uint32_t timelines; /* trace the schedules for the HTML report */
    uint32_t compare;   /* two saved reports, in place of a run */
    uint64_t device;    /* as in kn_pipeline_settings */
} bench_request;

#endif
