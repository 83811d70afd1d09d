/* Fills a row from a rig: the settings as the library resolved them, and the figures. */
#ifndef KN_BENCH_ROW_H
#define KN_BENCH_ROW_H

#include "bench/grid.h"
#include "bench/report/report.h"
#include "bench/rig.h"

void row_note_settings(report_row *figures, const bench_config *asked, const rig *used);

/* `working` is each stage's time within `seconds`. */
void row_note_work(report_row *figures, const double working[STAGES], double seconds);

/* After a pass that synced. Checks the hash. */
void row_note_model(report_row *figures, const rig *used, const kn_model *model,
                    const flow_result *pass);

/* Last, since it says "ok" if nothing has differed. */
void row_note_answers(report_row *figures, const rig *used);

/* Sets the speed-up and its interval, unless the two had passes of different lengths. */
void row_compare(report_row *figures, const report_row *baseline);

#endif
