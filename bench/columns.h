/* The columns of `kenyon bench`. */
#ifndef KN_BENCH_COLUMNS_H
#define KN_BENCH_COLUMNS_H

#include "bench/report/report.h"

extern const table_column bench_columns[];

#endif
