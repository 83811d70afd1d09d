#include "bench/paper.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

enum { FEWEST = 1000, MOST = 191000, TESTED = 10000, SHORT_WARM_UP = 16, LONG_WARM_UP = 1000 };
#define SMALLEST_SCALE (1.0 / 512)

const program paper_programs[PAPER_PROGRAMS] = {
    {"scalar", "scalar", "lockstep", true},
    {"serial", "cpu", "lockstep", true},
    {"OpenMP", "cpu", "pipelined", false},
    {"CUDA", "cuda", "auto", false},
};

typedef struct whole_run {
    const bench_config *asked;
    uint64_t trained, tested;
    kn_model *model;
    flow_result training;
    report_row figures;
    rig rig;
} whole_run;

static kn_status read_test(whole_run *run, kn_error *error) {
    kn_pipeline_settings settings = run->asked->pipeline;
    flow_result result;
    settings.learn = 0;
    run->rig.expected = NULL;
    KN_TRY(rig_open(&run->rig, run->model, &settings, error));
    return rig_stream(&run->rig, &(flow){.frames = run->tested}, &result, error);
}

static kn_status time_run(whole_run *run, const fixture *net, kn_error *error) {
    report_row *figures = &run->figures;
    flow_result *training = &run->training;
    double start = timing_now();
    KN_TRY(kn_model_load(net->fresh_path, &run->model, error));
    KN_TRY(rig_open(&run->rig, run->model, &run->asked->pipeline, error));
    KN_TRY(rig_stream(&run->rig, &(flow){.frames = run->trained, .keep = true}, training, error));
    row_note_settings(figures, run->asked, &run->rig);
    row_note_model(figures, &run->rig, run->model, training);
    row_note_answers(figures, &run->rig);
    row_note_work(figures, training->working, training->seconds);
    if (run->tested)
        KN_TRY(read_test(run, error));
    rig_close(&run->rig);
    figures->seconds = timing_now() - start;
    figures->frames = (double)training->frames;
    figures->rate = figures->frames / training->seconds;
    return KN_OK;
}

static kn_status measure_run(fixture_cache *all, const bench_config *asked, uint64_t trained,
                             uint64_t tested, report_row *figures, kn_error *error) {
    fixture net;
    KN_TRY(fixture_find(all, asked, &net, error));
    whole_run *run = malloc(sizeof *run);
    if (!run)
        return KN_FAIL_MEMORY(error, "the benchmark");
    *run =
        (whole_run){asked, trained, tested, .figures = report_blank_row(),
                    .rig = {.data = all->data, .expected = net.expected, .tuning = asked->tuning}};
    kn_status status = time_run(run, &net, error);
    *figures = run->figures;
    rig_close(&run->rig);
    kn_model_free(run->model);
    free(run);
    return status;
}

kn_status paper_choose_scale(fixture_cache *all, const bench_config *asked, double seconds,
                             double *scale, kn_error *error) {
    report_row warm_up;
    KN_TRY(measure_run(all, asked, SHORT_WARM_UP, 0, &warm_up, error));
    if (strcmp(asked->pipeline.backend, "scalar") != 0)
        KN_TRY(measure_run(all, asked, LONG_WARM_UP, 0, &warm_up, error));
    for (*scale = 1; *scale > SMALLEST_SCALE && *scale * MOST / warm_up.rate > seconds;)
        *scale /= 2;
    return KN_OK;
}

static uint64_t scaled(size_t frames, double scale) {
    return (uint64_t)ceil((double)frames * scale);
}

kn_status paper_measure(fixture_cache *all, const bench_config *asked, double scale, size_t point,
                        report_row *figures, kn_error *error) {
    size_t trained = FEWEST + point * (MOST - FEWEST) / (PAPER_POINTS - 1);
    return measure_run(all, asked, scaled(trained, scale), scaled(TESTED, scale), figures, error);
}

paper_fit paper_fit_line(const program *which, double scale,
                         const report_row points[PAPER_POINTS]) {
    double frames[PAPER_POINTS], seconds[PAPER_POINTS];
    for (int i = 0; i < PAPER_POINTS; i++) {
        frames[i] = points[i].frames;
        seconds[i] = points[i].seconds;
    }
    const report_row *longest = &points[PAPER_POINTS - 1];
    fitted_line line = fit_line(frames, seconds, PAPER_POINTS, 0.99);
    paper_fit fit = {.fewest = points[0].frames,
                     .most = longest->frames,
                     .tested = (double)scaled(TESTED, scale),
                     .slope_us = line.slope * 1e6,
                     .slope_interval_us = line.slope_interval * 1e6,
                     .offset_ms = line.offset * 1e3,
                     .offset_interval_ms = line.offset_interval * 1e3,
                     .cells_us = longest->shares[KN_STAGE_CELLS] / longest->rate * 1e6,
                     .speedup = NAN,
                     .cells_speedup = NAN};
    KN_SET_TEXT(fit.program, which->name);
    return fit;
}

void paper_compare(paper_fit *fits, size_t count) {
    for (const paper_fit *serial = fits; serial < fits + count; serial++) {
        if (strcmp(serial->program, paper_programs[1].name) != 0)
            continue;
        for (paper_fit *fit = fits; fit < fits + count; fit++) {
            fit->speedup = serial->slope_us / fit->slope_us;
            fit->cells_speedup = serial->cells_us / fit->cells_us;
        }
    }
}
