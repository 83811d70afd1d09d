/* A report that `kenyon bench --summary` wrote, in this release or an earlier one. */
#ifndef KN_BENCH_SAVED_REPORT_H
#define KN_BENCH_SAVED_REPORT_H

#include <jansson.h>

#include "bench/report/report.h"

#define SAVED_REPORT_MOST_BYTES (32u << 20)

typedef struct saved_report {
    json_t *whole;
    report_row *storage;
    table rows; /* each has a rate above 0 */
} saved_report;

/* Free it whatever the outcome. */
kn_status saved_report_read(saved_report *saved, const char *path, kn_error *error);
void saved_report_free(saved_report *saved);

/* NULL if the report has no such fact. */
const char *saved_report_fact(const saved_report *saved, const char *key);

#endif
