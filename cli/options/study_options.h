/* The options of `kenyon study`. Those that it shares with `bench` lie in bench_options. */
#ifndef KN_CLI_OPTIONS_STUDY_OPTIONS_H
#define KN_CLI_OPTIONS_STUDY_OPTIONS_H

#include <stdint.h>

typedef struct study_options {
    const char *experiments, *backends, *schedules, *sizes, *blocks, *data, *picture;
    uint32_t threads, epochs;
    uint64_t seed;
} study_options;

/* clang-format off */
#define STUDY_ROW(name, value, field, help) {name, value, GROUP_STUDY, field, help}

#define STUDY_OPTION_ROWS \
    STUDY_ROW("part", "LIST", TEXT(study.experiments), "the study's parts to run (default: all)"), \
    STUDY_ROW("size", "LIST", TEXT(study.sizes), \
              "hypercolumns, values, neurons or hunters, as the study counts (default: its own)"), \
    STUDY_ROW("backend", "LIST", TEXT(study.backends), \
              "scalar (the serial reference), cpu or cuda (default: all that are here)"), \
    STUDY_ROW("schedule", "LIST", TEXT(study.schedules), \
              "lockstep, graph, pipelined, queue or queue-follow (default: all)"), \
    STUDY_ROW("blocks", "LIST", TEXT(study.blocks), \
              "the persistent kernel's blocks for each SM, where a study sweeps them"), \
    STUDY_ROW("threads", "N", NUMBER(study.threads, 1, KN_MAX_THREADS), \
              "threads that compute on the CPU (default: all cores)"), \
    STUDY_ROW("data", "FOLDER", TEXT(study.data), \
              "MNIST's four files, for cortex and mlp to learn from (default: drawn digits)"), \
    STUDY_ROW("epochs", "N", NUMBER(study.epochs, 1, 1000), "passes over them"), \
    STUDY_ROW("seed", "N", NUMBER(study.seed, 0, UINT64_MAX), "for weights and maps (default 0)"), \
    STUDY_ROW("picture", "FILE", TEXT(study.picture), "an SVG file for the animated map of hunters"), \
    STUDY_ROW("seconds", "S", TEXT(tables.seconds), \
              "time each row for this long (default: until the noise is small, up to 0.1)")
/* clang-format on */

#endif
