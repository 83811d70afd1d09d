#ifndef KN_STUDIES_CORTEX_STUDY_H
#define KN_STUDIES_CORTEX_STUDY_H

#include "studies/common/study.h"
#include "studies/cortex/cortex.h"

/* The experiment `learning`. The run has its digits. */
kn_status cortex_study_learning(study_run *run, kn_error *error);

#endif
