#include "bench/row.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/text.h"

/* When all stages together work for less of the time than this, the hand-overs are the limit. */
#define MOSTLY_WAITING 0.5

void row_note_settings(report_row *figures, const bench_config *asked, const rig *used) {
    const kn_pipeline_settings *settings = &used->settings;
    KN_SET_TEXT(figures->net, grid_choice(AXIS_NET, asked->net));
    KN_SET_TEXT(figures->task, grid_choice(AXIS_TASK, settings->learn));
    KN_SET_TEXT(figures->memory, grid_choice(AXIS_MEMORY, asked->memory));
    KN_SET_TEXT(figures->input, grid_choice(AXIS_INPUT, used->packed));
    KN_SET_TEXT(figures->link, grid_choice(AXIS_LINK, asked->over_zmq));
    KN_SET_TEXT(figures->backend, settings->backend);
    KN_SET_TEXT(figures->schedule, settings->schedule);
    KN_SET_TEXT(figures->kernels, settings->kernels);
    KN_SET_TEXT(figures->output, settings->output);
    KN_SET_TEXT(figures->tuning, asked->tuning);
    if (used->network.early_cells && !settings->learn)
        KN_SET_TEXT(figures->early, grid_choice(AXIS_EARLY, (uint32_t)settings->no_early));
    figures->cells = used->network.cells;
    figures->lag = settings->learn ? (double)settings->lag : NAN;
    figures->batch = settings->batch;
    figures->depth = settings->depth;
    figures->threads = settings->threads;
}

void row_note_work(report_row *figures, const double working[STAGES], double seconds) {
    static const char *const names[STAGES] = {"producer", "binarize", "cells",
                                              "output",   "reward",   "learn"};
    int busiest = 0;
    double total = 0;
    for (int stage = 0; stage < STAGES; stage++) {
        figures->shares[stage] = fmin(working[stage] / seconds, 1);
        total += figures->shares[stage];
        if (working[stage] > working[busiest])
            busiest = stage;
    }
    KN_SET_TEXT(figures->limit, total < MOSTLY_WAITING ? "waiting" : names[busiest]);
}

void row_note_model(report_row *figures, const rig *used, const kn_model *model,
                    const flow_result *pass) {
    uint64_t hash = kn_model_hash(model);
    if (!expected_hash_agrees(used->expected, pass->frames, hash))
        KN_SET_TEXT(figures->check, "hash differs");
    snprintf(figures->hash, sizeof figures->hash, "%016" PRIx64, hash);
    figures->accuracy = (double)pass->right / (double)pass->frames;
}

void row_note_answers(report_row *figures, const rig *used) {
    kn_statistics counts = {0};
    if (*figures->early)
        kn_pipeline_statistics(used->pipeline, &counts, sizeof counts);
    if (counts.answered)
        figures->early_share = (double)counts.answered_early / (double)counts.answered;
    if (used->differing)
        KN_SET_TEXT(figures->check, "answers differ");
    else if (!*figures->check)
        KN_SET_TEXT(figures->check, "ok");
}

void row_compare(report_row *figures, const report_row *baseline) {
    if (islessgreater(figures->frames, baseline->frames))
        return;
    figures->speedup = figures->rate / baseline->rate;
    if (figures != baseline)
        figures->speedup_noise = report_ratio_noise(figures, baseline, 0.95);
}
