/* The tables of `kenyon study`, and what people see of them. */
#ifndef KN_STUDIES_RUN_H
#define KN_STUDIES_RUN_H

#include "bench/report/report.h"
#include "studies/common/study.h"

table table_of_study_rows(const study_row *first);
table table_of_findings(const study_finding *first);

section view_study_rows(const study_view *view, const study_row *first);
section view_findings(const study_finding *first, size_t count);

#endif
