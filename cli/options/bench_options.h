/* The options of `kenyon bench`, as they stand in `options` and in option_table. */
#ifndef KN_CLI_OPTIONS_BENCH_OPTIONS_H
#define KN_CLI_OPTIONS_BENCH_OPTIONS_H

#include <stdint.h>

#include "bench/request.h"

/* For `bench` and `study`. */
typedef struct table_options {
    const char *seconds, *csv, *html;
    uint32_t format; /* table_format */
} table_options;

/* clang-format off */
#define BENCH_ROW(name, value, field, help) {name, value, GROUP_BENCH, field, help}
#define TABLE_ROW(name, value, field, help) {name, value, GROUP_TABLES, field, help}
#define AXIS_ROW(name, axis, help) {name, "LIST", GROUP_BENCH, TEXT(bench.lists[axis]), help}

#define BENCH_OPTION_ROWS \
    BENCH_ROW("sweep", "LIST", TEXT(bench.sweeps), \
              "schedules (default), costs, rate, depth, lag, threads, cells, memory, binarize, " \
              "output, blocks, copy, fusion, link, paper or all"), \
    AXIS_ROW("net", AXIS_NET, "local (default) or paper"), \
    AXIS_ROW("task", AXIS_TASK, "read (default) or learn"), \
    AXIS_ROW("backend", AXIS_BACKEND, "scalar, cpu, cuda or auto (default: the best here)"), \
    AXIS_ROW("schedule", AXIS_SCHEDULE, "schedules, or auto (default: all)"), \
    AXIS_ROW("kernels", AXIS_KERNELS, "auto (default), portable, avx2, avx512 or hopper"), \
    AXIS_ROW("output-on", AXIS_OUTPUT, "gpu or cpu: where the cuda back end scores and learns"), \
    AXIS_ROW("batch", AXIS_BATCH, "frames in a buffer, or auto"), \
    AXIS_ROW("depth", AXIS_DEPTH, "buffers in flight, or auto"), \
    AXIS_ROW("lag", AXIS_LAG, "frames answered on the same weights when learning, or auto"), \
    AXIS_ROW("threads", AXIS_THREADS, "threads that compute on the CPU, or auto"), \
    AXIS_ROW("cells", AXIS_CELLS, "cells in the network, or auto"), \
    AXIS_ROW("memory", AXIS_MEMORY, "where frames start: pinned (default), pageable or file"), \
    AXIS_ROW("input", AXIS_INPUT, "bytes (default), or packed: the producer binarizes"), \
    AXIS_ROW("link", AXIS_LINK, "ring (default) or zmq, which reads from a file"), \
    AXIS_ROW("tuning", AXIS_TUNING, "values of KENYON_CUDA_TUNING, or auto, with ; between them"), \
    AXIS_ROW("rate", AXIS_RATE, "frames a second offered while latency is measured"), \
    BENCH_ROW("seconds", "S", TEXT(tables.seconds), \
              "time each row for this long (default: until the noise is small, up to 1)"), \
    BENCH_ROW("frames", "N", NUMBER(bench.frames, 1, BENCH_MOST_FRAMES), \
              "frames in a pass (default 60,000, and fewer for slow rows)"), \
    BENCH_ROW("check", "N", NUMBER(bench.checked, 1, BENCH_MOST_FRAMES), \
              "frames that the scalar back end answers too (default: about half a second's)"), \
    BENCH_ROW("no-latency", NULL, SWITCH(bench.no_latency, 1), "measure rates only"), \
    BENCH_ROW("costs", NULL, SWITCH(bench.costs, 1), "also trace where each row's time went"), \
    TABLE_ROW("format", "text|csv|jsonl|none", CHOICE(tables.format), \
              "how each row goes to stdout as it ends (default text)"), \
    TABLE_ROW("csv", "FILE", TEXT(tables.csv), "write the rows as CSV"), \
    TABLE_ROW("html", "FILE", TEXT(tables.html), "write a page with tables and plots")
/* clang-format on */

#endif
