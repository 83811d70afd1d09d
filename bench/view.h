/* How the rows of `kenyon bench` are shown: their columns, and each sweep's choice of them. */
#ifndef KN_BENCH_VIEW_H
#define KN_BENCH_VIEW_H

#include "bench/measure.h"
#include "bench/paper.h"
#include "bench/report/report.h"

/* Each starts with no rows. */
table table_of_rows(const row *first);
table table_of_fits(const paper_fit *first);
section view_grid(const char *title, const row *first, const grid *axes, const method *how);
section view_paper_runs(const char *title, const row *first);
section view_paper_fits(const paper_fit *first);

#endif
