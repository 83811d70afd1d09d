/* Checking a system against its serial reference, and timing it. All studies measure this way. */
#ifndef KN_STUDIES_COMMON_MEASURE_H
#define KN_STUDIES_COMMON_MEASURE_H

#include "studies/common/study.h"

/* In host memory that lasts until the system runs again or closes. Either part may be empty. */
typedef struct study_result {
    const void *exact;
    size_t exact_bytes;
    const float *floats;
    size_t float_count;
} study_result;

typedef struct study_system {
    /* With no settings it is the serial reference, and has no graph. Closed whatever the outcome,
     * once `*instance` is set. */
    kn_status (*open)(const void *problem, const kn_graph_settings *settings, void **instance,
                      kn_graph **graph, kn_error *error);
    /* Returns when the steps are done. It is called again and again, and goes on each time. */
    kn_status (*run)(void *instance, uint64_t steps, kn_error *error);
    kn_status (*result)(void *instance, study_result *result, kn_error *error);
    void (*close)(void *instance);
    double tolerance; /* for floats, as a share of max(1, |reference|) */
} study_system;

/* One problem, to be run in many configurations. The fields after `bytes` start zeroed. */
typedef struct study_case {
    const study_system *system;
    const void *problem;
    const char *variant; /* or NULL */
    double size;
    uint64_t checked_steps; /* a fresh system runs these, and must then equal the reference */
    double work, bytes;     /* done and moved by a step, or 0 */
    bool has_reference;
    study_result reference;
    double serial_us, lockstep_us[2];
} study_case;

typedef struct study_config {
    const char *backend;  /* scalar, cpu or cuda */
    const char *schedule; /* not for scalar */
    uint32_t blocks_per_sm;
    bool costs; /* also trace a short run, for the shares of launches, copies and kernels */
    /* Or NULL. Another system that gives the case's result, such as a peer or another kind of
     * transfer. */
    const study_system *system;
    const void *problem;
    const char *variant;
} study_config;

kn_graph_settings study_settings(const study_run *run, study_config config);

/* Fills a row for study_add; its rate is the case's work a second, and its launches are a step's.
 * KN_ERR_UNAVAILABLE if this machine has no such configuration. */
kn_status study_measure(study_run *run, study_case *which, study_config config, report_row *row,
                        kn_error *error);

/* Measures and adds. A configuration that is unwanted or unavailable is left out, and gives a blank
 * row. */
kn_status study_try(study_run *run, study_case *which, study_config config, report_row *row,
                    kn_error *error);

enum { STUDY_LOCKSTEP, STUDY_GRAPH, STUDY_PIPELINED, STUDY_QUEUE, STUDY_FOLLOW, STUDY_SCHEDULES };
extern const char *const study_schedule_names[STUDY_SCHEDULES];

typedef struct study_rows {
    report_row serial, cpu[STUDY_SCHEDULES], gpu[STUDY_SCHEDULES];
} study_rows;

/* Tries the reference, and every schedule of each back end. `costs` is for the GPU's rows. */
kn_status study_try_all(study_run *run, study_case *which, bool costs, study_rows *rows,
                        kn_error *error);

/* The quickest. It is blank if all are. */
const report_row *study_best(const report_row rows[STUDY_SCHEDULES]);

/* The largest difference as a share of max(1, |expected|). Infinite if the exact parts or the sizes
 * differ, or if any float is not finite. */
double study_difference(const study_result *expected, const study_result *found);

void study_case_free(study_case *which);

#endif
