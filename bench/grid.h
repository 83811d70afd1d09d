/* What to measure: a list of values for each axis, and a row for each combination of them. */
#ifndef KN_BENCH_GRID_H
#define KN_BENCH_GRID_H

#include <stdbool.h>

#include "bench/request.h"
#include "kenyon/pipeline.h"

typedef struct grid {
    char values[AXES][MOST_VALUES][VALUE_SIZE];
    size_t counts[AXES];
} grid;

typedef enum frame_memory {
    MEMORY_PINNED,
    MEMORY_PAGEABLE,
    MEMORY_FILE,
    MEMORY_SOURCE
} frame_memory;

enum { NET_BUNDLED = KN_NET_EDGE + 1 };

/* One row. Its texts live as long as the grid. */
typedef struct bench_config {
    uint32_t net; /* a kn_net, or NET_BUNDLED */
    frame_memory memory;
    bool packed;          /* the producer binarizes */
    bool over_zmq;        /* the producer and the judge speak the protocol */
    uint32_t cells, rate; /* 0 for the default */
    const char *tuning;   /* "" for none */
    kn_pipeline_settings pipeline;
} bench_config;

/* A NULL list is "auto". Refuses a value that no row could have. */
kn_status grid_parse(grid *axes, const char *const lists[AXES], kn_error *error);
size_t grid_rows(const grid *axes);
bench_config grid_config(const grid *axes, size_t index);
bool grid_has(const grid *axes, axis which, const char *value);

/* The name of a value of one of a configuration's enums or switches. */
const char *grid_choice(axis which, uint32_t choice);

#endif
