/* One run of `kenyon study`: what was asked, and the rows and findings so far. */
#ifndef KN_STUDIES_COMMON_STUDY_H
#define KN_STUDIES_COMMON_STUDY_H

#include "bench/digits.h"
#include "bench/report/report.h"
#include "kenyon/graph.h"

enum { STUDY_MOST_FINDINGS = 128, STUDY_MOST_VALUES = 16 };

/* A figure of this machine's beside the paper's. */
typedef struct study_finding {
    char study[16], what[96], here[64], paper[64];
    double value;
} study_finding;

typedef struct study_numbers {
    uint64_t values[STUDY_MOST_VALUES];
    size_t count;
} study_numbers;

typedef struct study_request {
    const char *const *names; /* each a list of studies, with commas, that may hold "all" */
    size_t name_count;
    const char *experiments, *backends, *schedules; /* lists with commas, or NULL for all */
    study_numbers sizes, blocks_per_sm;             /* empty for the study's own */
    const char *data;    /* a folder with MNIST's files, or NULL for `pen` */
    const char *picture; /* a file to draw into, or NULL */
    uint32_t threads;    /* 0 for all cores */
    uint32_t epochs;     /* 0 for the study's own */
    uint64_t seed;
    double seconds; /* for a row; 0 is until the noise is small */
} study_request;

/* Starts zeroed, but for `asked` and the report's console. It stays where it is. */
typedef struct study_run {
    study_request asked;
    bool has_gpu; /* and it is wanted */
    kn_capacity cpu, gpu;
    const char *study; /* the one that is running */
    digits training, testing;
    study_finding findings[STUDY_MOST_FINDINGS];
    report results;
} study_run;

typedef struct study {
    const char *name;
    const char *experiments; /* their names for --part, with commas */
    /* Refuses what run->asked holds that this study cannot do, before any study has started. */
    kn_status (*check)(study_run *run, kn_error *error);
    kn_status (*run)(study_run *run, kn_error *error);
} study;

bool study_list_has(const char *list, const char *name);
bool study_wants_experiment(const study_run *run, const char *experiment);

/* "scalar" is the serial reference. False for "cuda" where there is no card. */
bool study_wants_backend(const study_run *run, const char *backend);

/* The user's numbers, or else the study's own, which end with 0. */
study_numbers study_numbers_or(const study_numbers *asked, const uint64_t *own);

/* Refuses an asked size outside the range, or whose `bytes_for`, which must not fall as sizes grow,
 * is more than the host or the card has free; it then names the largest size that fits. */
kn_status study_check_sizes(const study_run *run, uint64_t least, uint64_t most,
                            double (*bytes_for)(uint64_t size), kn_error *error);

/* For the study's own sizes: false, with a note to the user, if it does not fit. */
bool study_fits(study_run *run, uint64_t size, double (*bytes_for)(uint64_t size));

/* Fills run->training and run->testing with up to 60,000 and 10,000 frames of 28x28. */
kn_status study_load_digits(study_run *run, kn_error *error);

/* As report_add, and the row gets the study's name. */
kn_status study_add(study_run *run, const report_row *row, kn_error *error);

/* `value` is for programs, and the format for people. A NAN adds nothing. */
__attribute__((format(printf, 5, 6))) void study_find(study_run *run, const char *what,
                                                      const char *paper, double value,
                                                      const char *format, ...);

#endif
