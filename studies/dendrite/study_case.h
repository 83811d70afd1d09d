/* What the experiments of the dendrite study share. */
#ifndef KN_STUDIES_DENDRITE_STUDY_CASE_H
#define KN_STUDIES_DENDRITE_STUDY_CASE_H

#include "studies/common/measure.h"
#include "studies/dendrite/dendrite.h"

/* It points into itself, and stays where it was opened. */
typedef struct dendrite_case {
    study_case which;
    dendrite_job job;
    char name[16];
} dendrite_case;

/* Draws the job's sums. Close the case whatever the outcome. */
kn_status dendrite_case_open(const study_run *run, dendrite_job job, dendrite_case *opened,
                             kn_error *error);

/* Gives `status` back. */
kn_status dendrite_case_close(dendrite_case *used, kn_status status);

typedef struct dendrite_config {
    const char *backend, *schedule;
    dendrite_transfer transfer; /* for the GPU */
    bool costs;
    uint32_t items_a_worker;
} dendrite_config;

/* As study_try. */
kn_status dendrite_case_try(study_run *run, dendrite_case *used, dendrite_config config,
                            report_row *row, kn_error *error);

double dendrite_bytes_for(uint64_t neurons);

/* Where measured times cross: the amount from which `rival` stays below `usual`, on straight lines
 * between rising amounts. 0 if it always is, infinity if not at the end, NAN if a time is missing.
 */
double dendrite_crossing(const double *amounts, const double *usual, const double *rival,
                         size_t count);

/* The passes over a million neurons from which the thesis's GPU beats its serial CPU, by its own
 * inequality and its appendix E. Its text says "around 10". */
double dendrite_thesis_passes(void);

kn_status dendrite_find_crossings(study_run *run, kn_error *error);

#endif
