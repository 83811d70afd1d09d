/* The experiments that cortex, reduce and feedforward share, and figures drawn from their rows. */
#ifndef KN_STUDIES_LAYERS_STUDY_H
#define KN_STUDIES_LAYERS_STUDY_H

#include "studies/common/measure.h"
#include "studies/layers/layers.h"

/* As study_system, for an instance of `bytes` that begins with its `layers`. */
typedef struct layers_system {
    size_t bytes;
    kn_status (*open)(void *instance, const void *problem, layers_form form,
                      const kn_graph_settings *settings, kn_error *error);
    kn_status (*run)(void *instance, uint64_t steps, kn_error *error);
    kn_status (*result)(void *instance, study_result *result, kn_error *error);
    double tolerance;
    uint64_t most_blocks; /* that its kernels were made to put on an SM */
} layers_system;

/* What a peer gets as its problem. */
typedef struct formed_problem {
    const layers_system *system;
    const void *problem;
    layers_form form;
} formed_problem;

typedef enum layers_experiment {
    EXPERIMENT_SCHEDULES,
    EXPERIMENT_FORMS,
    EXPERIMENT_BLOCKS,
    LAYERS_EXPERIMENTS
} layers_experiment;

#define LAYERS_COLUMNS "size variant backend schedule step_us interval speedup "

/* Their views. `sizes` says what a size and a step are, and `rate` is a column. */
#define LAYERS_VIEWS(name, sizes, rate)                                                            \
    {                                                                                              \
        {"schedules",                                                                              \
         name ": every schedule",                                                                  \
         sizes "\n\"launch\" is the share of the time that the host spends in launch calls, and "  \
               "\"kernel\" the share\n"                                                            \
               "in which any item runs.",                                                          \
         LAYERS_COLUMNS "over_serial " rate " launch_share kernel_share check",                    \
         .plots = {{"size", "step_us"}},                                                           \
         .series = "variant backend schedule"},                                                    \
            {"forms",                                                                              \
             name ": the paper's work queue and pipelining",                                       \
             "\"in turn\" is the paper's work queue: each input finishes before the next one "     \
             "starts.\n"                                                                           \
             "\"fused\" is its pipelining: one task runs all levels, each on a different input.",  \
             LAYERS_COLUMNS "check",                                                               \
             .plots = {{"size", "speedup"}},                                                       \
             .series = "variant backend schedule"},                                                \
            {"blocks",                                                                             \
             name ": thread blocks per SM",                                                        \
             "Speed-ups are over lock-step with the same number of blocks.",                       \
             LAYERS_COLUMNS "blocks_per_sm launch_share kernel_share check",                       \
             .plots = {{"size", "step_us"}},                                                       \
             .series = "variant schedule blocks_per_sm"},                                          \
    }

typedef struct layers_study {
    const report_view *views;
    const uint64_t *own_sizes;
    double (*bytes_for)(uint64_t size);
    /* Makes the cases of a size, and gives each to layers_try. */
    kn_status (*try_size)(study_run *run, uint64_t size, layers_experiment experiment,
                          const void *data, kn_error *error);
} layers_study;

kn_status layers_run_experiments(study_run *run, const layers_study *which, const void *data,
                                 kn_error *error);

/* Adds the experiment's rows for a case, which has the workload's own problem and no system yet.
 * `peer` may be NULL. */
kn_status layers_try(study_run *run, const layers_system *system, study_case which,
                     layers_experiment experiment, const study_config *peer, kn_error *error);

/* Rows of the running study. What is NULL or 0 matches all. */
typedef struct row_filter {
    const char *experiment, *backend, *schedule, *variant;
    double size;
} row_filter;

/* Both are NAN if no row has the field. */
typedef struct row_range {
    double least, most;
} row_range;

row_range range_of_rows(const study_run *run, row_filter filter, size_t field);
#define ROW_RANGE(run, field, ...)                                                                 \
    range_of_rows(run, (row_filter){__VA_ARGS__}, offsetof(report_row, field))

/* A finding of the range of speed-ups on the filter's back end. Its value is the greatest. */
void find_speedups(study_run *run, const char *what, const char *paper, row_filter filter);

/* The speed-ups of the paper's queue and pipelining, and of the overlapped queue, on each back end.
 * `variant` is the case's, or NULL. */
void find_forms(study_run *run, const char *variant, const char *paper_queue,
                const char *paper_pipelining);

#endif
