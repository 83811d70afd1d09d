/* The list of the studies, and a run of some of them. */
#ifndef KN_STUDIES_RUN_H
#define KN_STUDIES_RUN_H

#include "studies/common/study.h"

/* In the order in which they run. Ends with NULL. */
extern const study *const studies[];

bool study_is_asked(const study_request *asked, const study *which);

/* Opens the report, and finds the back ends. Fails if `cuda` is asked for by name and absent. */
kn_status studies_open(study_run *run, kn_error *error);

/* Refuses what one of the asked studies cannot do, before any has started. */
kn_status studies_check(study_run *run, kn_error *error);

/* Fails if nothing could run. The report has the rows so far in any case. */
kn_status studies_measure(study_run *run, kn_error *error);

void studies_close(study_run *run);

#endif
