/* How the rows of `kenyon bench` are shown: their columns, and each sweep's choice of them. */
#ifndef KN_BENCH_VIEW_H
#define KN_BENCH_VIEW_H

#include "bench/measure.h"
#include "bench/paper.h"
#include "bench/sweep.h"

void view_open_report(report *results, const paper_fit *fits);

/* As report_begin. */
kn_status view_begin_grid(report *results, const sweep *which, const grid *axes, const method *how,
                          kn_error *error);
kn_status view_begin_paper(report *results, const sweep *which, kn_error *error);

extern const report_view paper_fits_view;

#endif
