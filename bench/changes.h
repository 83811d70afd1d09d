/* `kenyon bench --compare`: what changed beyond noise between two saved reports. */
#ifndef KN_BENCH_CHANGES_H
#define KN_BENCH_CHANGES_H

#include "bench/report/report.h"

/* `results` is zeroed but for its console, and gets a row for each that the two have in common. */
kn_status changes_report(report *results, const char *earlier_path, const char *later_path,
                         kn_error *error);

#endif
