/* What a run of `kenyon bench` found, in sentences. */
#ifndef KN_BENCH_CONCLUSIONS_H
#define KN_BENCH_CONCLUSIONS_H

#include "bench/report/report.h"

/* Warnings come first. Contention is also a fact of the report, and a note to the user. */
void conclusions_draw(report *results);

#endif
