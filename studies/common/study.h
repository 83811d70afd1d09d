/* One run of `kenyon study`: what was asked, and the rows and findings so far. */
#ifndef KN_STUDIES_COMMON_STUDY_H
#define KN_STUDIES_COMMON_STUDY_H

#include "bench/digits.h"
#include "bench/fail.h"
#include "bench/timing.h"
#include "kenyon/graph.h"

enum { STUDY_MOST_ROWS = 4096, STUDY_MOST_FINDINGS = 128, STUDY_MOST_VALUES = 16 };

/* What does not apply is NAN or "". studies/run.c has the keys of the columns. */
typedef struct study_row {
    char study[16], experiment[16], variant[32], backend[8], schedule[16];
    double size, width, layers, threads, blocks_per_sm;
    double samples, seconds;
    double step_us, rate, noise; /* `rate` is the case's work a second */
    double speedup, over_serial; /* the first is over the same back end's lock-step */
    double gigabytes_per_second;
    double launches; /* a step */
    double launch_share, copy_share, hidden_share, kernel_share;
    double epoch, accuracy, loss;
    double difference; /* the largest from the reference, as a share of max(1, |reference|) */
    char check[8];
} study_row;

/* A figure of this machine's beside the paper's. */
typedef struct study_finding {
    char study[16], what[96], here[64], paper[64];
    double value;
} study_finding;

/* How people see a run of rows. All are texts that last; the last four hold keys of columns. */
typedef struct study_view {
    const char *experiment;     /* its name for --part */
    const char *title, *remark; /* the second may be NULL */
    const char *shown;
    const char *x, *y, *series; /* of a plot, or NULL */
} study_view;

typedef struct study_numbers {
    uint64_t values[STUDY_MOST_VALUES];
    size_t count;
} study_numbers;

typedef struct study_request {
    const char *experiments, *backends, *schedules; /* lists with commas, or NULL for all */
    study_numbers sizes, blocks_per_sm;             /* empty for the study's own */
    const char *data;    /* a folder with MNIST's files, or NULL for `pen` */
    const char *picture; /* a file to draw into, or NULL */
    uint32_t threads;    /* 0 for all cores */
    uint32_t epochs;     /* 0 for the study's own */
    uint64_t seed;
    time_budget budget; /* for a row */
} study_request;

typedef struct study_run study_run;

struct study_run {
    study_request asked;
    bool has_gpu; /* and it is wanted */
    kn_capacity cpu, gpu;
    const char *study, *experiment;
    digits training, testing;
    size_t row_count, finding_count, differing;
    study_row rows[STUDY_MOST_ROWS];
    study_finding findings[STUDY_MOST_FINDINGS];
    /* The report's side. */
    kn_status (*on_view)(study_run *run, const study_view *view, kn_error *error);
    kn_status (*on_row)(study_run *run, kn_error *error);
    void (*on_skip)(study_run *run, const char *why);
};

typedef struct study {
    const char *name;
    const char *experiments; /* with commas */
    /* Refuses what run->asked holds that this study cannot do, before any study has started. */
    kn_status (*check)(study_run *run, kn_error *error);
    kn_status (*run)(study_run *run, kn_error *error);
} study;

extern const study cortex_study, reduce_study, feedforward_study, mlp_study, hunters_study,
    dendrite_study;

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

/* The rows that follow belong to this view, which must outlive the run. */
kn_status study_begin(study_run *run, const study_view *view, kn_error *error);

study_row study_blank_row(void);

/* A row whose check is "DIFFERS" fails the run at its end. */
kn_status study_add(study_run *run, const study_row *row, kn_error *error);

/* `value` is for programs, and the format for people. A NAN adds nothing. */
__attribute__((format(printf, 5, 6))) void study_find(study_run *run, const char *what,
                                                      const char *paper, double value,
                                                      const char *format, ...);

#endif
