/* One row of results: the settings as the library resolved them, and the figures. */
#ifndef KN_BENCH_ROW_H
#define KN_BENCH_ROW_H

#include "bench/costs.h"
#include "bench/grid.h"

enum { NAME_SIZE = 24 };

/* What does not apply is NAN or "". */
typedef struct row {
    char sweep[NAME_SIZE];
    char net[NAME_SIZE], task[NAME_SIZE], backend[NAME_SIZE], schedule[NAME_SIZE];
    char kernels[NAME_SIZE], output[NAME_SIZE], memory[NAME_SIZE], input[NAME_SIZE],
        link[NAME_SIZE], tuning[VALUE_SIZE];
    double cells, lag, batch, depth, threads;
    double frames, samples, seconds; /* `frames` in a pass */
    double rate, noise, speedup;
    double shares[STAGES];
    char limit[NAME_SIZE];
    double offered;
    percentiles latency, single; /* microseconds */
    cost_figures costs;
    double accuracy;
    char hash[NAME_SIZE], check[NAME_SIZE];
} row;

row row_blank(void);
void row_note_settings(row *figures, const bench_config *asked, const rig *used);

/* `working` is each stage's time within `seconds`. */
void row_note_work(row *figures, const double working[STAGES], double seconds);

/* After a pass that synced. Checks the hash. */
void row_note_model(row *figures, const rig *used, const kn_model *model, const flow_result *pass);
void row_note_answers(row *figures, const rig *used);

/* Sets the speed-up, unless the two had passes of different lengths. */
void row_compare(row *figures, const row *baseline);

bool row_differs(const row *figures);

#endif
