/* What a measurement can vary, and how far. */
#ifndef KN_BENCH_REQUEST_H
#define KN_BENCH_REQUEST_H

#define BENCH_MOST_FRAMES 1000000
#define BENCH_MOST_ROWS 10000

/* The last changes fastest. */
typedef enum axis {
    AXIS_NET,
    AXIS_CELLS,
    AXIS_TASK,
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

#endif
