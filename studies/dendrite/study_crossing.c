/* Holds the model that "auto" chooses by against crossings that are found by measuring. */
#include <math.h>
#include <stdio.h>

#include "base/arith.h"
#include "base/error.h"
#include "kenyon/break_even.h"
#include "studies/dendrite/study_case.h"

/* As "auto" does, the model times one frame and one batch. A frame here is the fewest neurons that
 * two threads can share, and the batch is that of the thesis's worked example. */
enum { FRAME_NEURONS = 2 * DENDRITE_LINE, BATCH_NEURONS = 1000000, POINTS = 9 };

enum { SERIAL, OPENMP, COPIED, RESIDENT, CONFIGS };

static const dendrite_config waited_for[CONFIGS] = {
    {.backend = "scalar"},
    {.backend = "cpu", .schedule = "lockstep"},
    {"cuda", "lockstep", .transfer = DENDRITE_COPIED},
    {"cuda", "lockstep", .transfer = DENDRITE_RESIDENT}};

static const dendrite_config back_to_back[CONFIGS] = {
    [OPENMP] = {.backend = "cpu", .schedule = "lockstep"},
    [COPIED] = {"cuda", "pipelined", .transfer = DENDRITE_COPIED},
    [RESIDENT] = {"cuda", "pipelined", .transfer = DENDRITE_RESIDENT}};

typedef struct curves {
    double amounts[POINTS], seconds[CONFIGS][POINTS];
} curves;

double dendrite_crossing(const double *amounts, const double *usual, const double *rival,
                         size_t count) {
    double crossing = 0;
    for (size_t i = 0; i < count; i++) {
        const double lag = rival[i] - usual[i];
        const double lag_before = i ? rival[i - 1] - usual[i - 1] : -1;
        if (isnan(lag))
            return NAN;
        if (lag >= 0)
            crossing = INFINITY;
        else if (lag_before >= 0)
            crossing =
                amounts[i - 1] + (amounts[i] - amounts[i - 1]) * lag_before / (lag_before - lag);
    }
    return crossing;
}

/* Times the configurations from `first` to `last`, and leaves the others' seconds NAN. */
static kn_status time_configs(study_run *run, uint32_t neurons, uint32_t passes,
                              const dendrite_config configs[CONFIGS], int first, int last,
                              double seconds[CONFIGS], kn_error *error) {
    const dendrite_job job = {.neurons = neurons, .passes = passes, .divides = true};
    dendrite_case used;
    kn_status status = dendrite_case_open(run, job, &used, error);
    for (int config = 0; config < CONFIGS; config++) {
        report_row row = report_blank_row();
        if (status == KN_OK && config >= first && config <= last)
            status = dendrite_case_try(run, &used, configs[config], &row, error);
        seconds[config] = row.step_us / 1e6;
    }
    return dendrite_case_close(&used, status);
}

static void add_point(curves *steps, int point, double amount, const double seconds[CONFIGS]) {
    steps->amounts[point] = amount;
    for (int config = 0; config < CONFIGS; config++)
        steps->seconds[config][point] = seconds[config];
}

static const char *amount_text(double amount, const curves *steps, char text[24]) {
    const double least = steps->amounts[0], most = steps->amounts[POINTS - 1];
    if (amount < least || amount > most)
        snprintf(text, 24, amount > most ? "over %.0f" : "under %.0f",
                 amount > most ? most : least);
    else
        snprintf(text, 24, amount < 100 ? "%.1f" : "%.0f", amount);
    return text;
}

/* The finding's value is the factor between the two, with each held to the curves' range. */
static void compare(study_run *run, const char *what, const char *thesis, double predicted,
                    const curves *steps, int usual, int rival) {
    const double measured =
        dendrite_crossing(steps->amounts, steps->seconds[usual], steps->seconds[rival], POINTS);
    if (isnan(measured))
        return;
    const double least = steps->amounts[0], most = steps->amounts[POINTS - 1];
    const double ratio = fmin(fmax(predicted, least), most) / fmin(fmax(measured, least), most);
    char model[24], found[24];
    study_find(run, what, thesis, fmax(ratio, 1 / ratio), "%s; by the model %s",
               amount_text(measured, steps, found), amount_text(predicted, steps, model));
}

static void compare_sizes(study_run *run, const double alone[CONFIGS],
                          const double together[CONFIGS], const curves *steps) {
    static const struct {
        int usual, rival;
        const char *what, *thesis;
    } pairs[] = {{SERIAL, OPENMP, "Neurons from which OpenMP beats serial", ""},
                 {SERIAL, COPIED, "Neurons from which the GPU with copies beats serial",
                  "none up to 25000000"},
                 {OPENMP, COPIED, "Neurons from which the GPU with copies beats OpenMP", ""},
                 {SERIAL, RESIDENT, "Neurons from which resident data beats serial",
                  "between 10000 and 100000"},
                 {OPENMP, RESIDENT, "Neurons from which resident data beats OpenMP", ""}};
    kn_pace paces[CONFIGS];
    for (int config = 0; config < CONFIGS; config++)
        paces[config] =
            kn_pace_fit(alone[config], together[config], (double)BATCH_NEURONS / FRAME_NEURONS);
    for (size_t i = 0; i < KN_COUNT(pairs); i++) {
        const double frames = kn_break_even(paces[pairs[i].usual], paces[pairs[i].rival], 0);
        compare(run, pairs[i].what, pairs[i].thesis, frames * FRAME_NEURONS, steps, pairs[i].usual,
                pairs[i].rival);
    }
}

#define COLUMNS "size variant backend schedule step_us interval check"

static kn_status cross_by_size(study_run *run, kn_error *error) {
    static const report_view fit = {
        "crossing", "dendrite: inputs to the break-even model",
        "One small size and one large size are timed, as --backend auto does.", .shown = COLUMNS};
    static const report_view sizes = {
        "crossing",
        "dendrite: break-even by size",
        "These rows use divisive inhibition, which the thesis left out.",
        COLUMNS,
        .plots = {{"size", "step_us"}},
        .series = "variant backend"};
    double alone[CONFIGS], together[CONFIGS], seconds[CONFIGS];
    curves steps;
    KN_TRY(report_begin(&run->results, &fit, error));
    KN_TRY(time_configs(run, FRAME_NEURONS, 1, waited_for, SERIAL, RESIDENT, alone, error));
    KN_TRY(time_configs(run, BATCH_NEURONS, 1, waited_for, SERIAL, RESIDENT, together, error));
    KN_TRY(report_begin(&run->results, &sizes, error));
    for (uint32_t point = 0, neurons = 600; point < POINTS; point++, neurons *= 3) {
        KN_TRY(time_configs(run, neurons, 1, waited_for, SERIAL, RESIDENT, seconds, error));
        add_point(&steps, (int)point, neurons, seconds);
    }
    compare_sizes(run, alone, together, &steps);
    return KN_OK;
}

double dendrite_thesis_passes(void) {
    const double cpu = 4.623071e-3, gpu_with_copies = 5.645345e-3, gpu = 0.468405e-3;
    return kn_break_even((kn_pace){.a_frame = cpu},
                         (kn_pace){.start = gpu_with_copies - gpu, .a_frame = gpu}, 0);
}

/* The thesis's own inequality: a frame is a pass, and the copies are the GPU's start. */
static kn_status cross_by_passes(study_run *run, kn_error *error) {
    static const report_view view = {"crossing", "dendrite: break-even by passes between copies",
                                     "The model is fitted to the first three rows.",
                                     .shown = COLUMNS};
    static const uint32_t passes[POINTS] = {1, 2, 4, 6, 10, 16, 28, 48, 100};
    double once[CONFIGS], seconds[CONFIGS];
    curves steps;
    KN_TRY(report_begin(&run->results, &view, error));
    KN_TRY(time_configs(run, BATCH_NEURONS, 1, back_to_back, OPENMP, RESIDENT, once, error));
    add_point(&steps, 0, 1, once);
    for (int point = 1; point < POINTS; point++) {
        KN_TRY(time_configs(run, BATCH_NEURONS, passes[point], back_to_back, OPENMP, COPIED,
                            seconds, error));
        add_point(&steps, point, passes[point], seconds);
    }
    const kn_pace on_cpu = {.a_frame = once[OPENMP]};
    const kn_pace on_gpu = {.start = once[COPIED] - once[RESIDENT], .a_frame = once[RESIDENT]};
    char thesis[sizeof run->findings->paper];
    snprintf(thesis, sizeof thesis, "%.2f against serial, by its inequality (it says about 10)",
             dendrite_thesis_passes());
    if (!isnan(on_gpu.start))
        compare(run, "Passes over 1000000 neurons from which the GPU beats OpenMP", thesis,
                kn_break_even(on_cpu, on_gpu, 0), &steps, OPENMP, COPIED);
    return KN_OK;
}

kn_status dendrite_find_crossings(study_run *run, kn_error *error) {
    KN_TRY(cross_by_size(run, error));
    return run->has_gpu ? cross_by_passes(run, error) : KN_OK;
}
