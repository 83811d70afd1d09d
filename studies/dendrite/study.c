/* `kenyon study dendrite`: what copying costs, and what overlap and resident data win back. */
#include <math.h>
#include <stdio.h>

#include "base/arith.h"
#include "base/error.h"
#include "studies/dendrite/study_case.h"

/* The thesis repeats 100 times. Large sizes get fewer passes, for the serial reference's sake. */
enum { THESIS_PASSES = 100, LEAST_PASSES = 4, MOST_WORK = 200000000, MILLION = 1000000 };

static const uint64_t thesis_sizes[] = {10000, 100000, MILLION, 10000000, 25000000, 0};
static const char *const thesis_shares[] = {"63%", "90%", "92%", "96%", "95%"};

typedef struct transfer_rows {
    report_row serial, openmp, copied, overlapped, resident;
} transfer_rows;

typedef struct experiment {
    report_view view;
    const uint64_t *sizes;
    dendrite_transfer transfer;
    bool repeats, needs_gpu;
    kn_status (*measure)(study_run *run, dendrite_case *used, kn_error *error);
} experiment;

static const char *describe(const dendrite_case *used, const char *figure, char what[96]) {
    snprintf(what, 96, "%u neurons, %s: %s", used->job.neurons, used->name, figure);
    return what;
}

static const char *thesis_share(const dendrite_job *job) {
    for (size_t i = 0; thesis_sizes[i]; i++)
        if (thesis_sizes[i] == job->neurons && !job->divides)
            return thesis_shares[i];
    return "";
}

static kn_status try_transfers(study_run *run, dendrite_case *used, const char *schedule,
                               transfer_rows *rows, kn_error *error) {
    const struct {
        dendrite_config config;
        report_row *row;
    } tries[] = {{{.backend = "scalar"}, &rows->serial},
                 {{.backend = "cpu", .schedule = "lockstep"}, &rows->openmp},
                 {{"cuda", schedule, DENDRITE_COPIED, .costs = true}, &rows->copied},
                 {{"cuda", "pipelined", DENDRITE_OVERLAPPED, .costs = true}, &rows->overlapped},
                 {{"cuda", schedule, .transfer = DENDRITE_RESIDENT}, &rows->resident}};
    for (size_t i = 0; i < KN_COUNT(tries); i++)
        KN_TRY(dendrite_case_try(run, used, tries[i].config, tries[i].row, error));
    return KN_OK;
}

/* As in the thesis, copying is all the time that the same job on resident data does not take. */
static kn_status measure_once(study_run *run, dendrite_case *used, kn_error *error) {
    transfer_rows rows;
    char what[96];
    KN_TRY(try_transfers(run, used, "lockstep", &rows, error));
    const double share = 1 - rows.resident.step_us / rows.copied.step_us;
    const double gain = rows.copied.step_us / rows.overlapped.step_us;
    study_find(run, describe(used, "share spent copying", what), thesis_share(&used->job), share,
               "%.0f%%", 100 * share);
    if (used->job.neurons >= MILLION)
        study_find(run, describe(used, "gain from overlap", what), "", gain, "%.2f times", gain);
    return KN_OK;
}

static kn_status measure_repeated(study_run *run, dendrite_case *used, kn_error *error) {
    transfer_rows rows;
    char what[96];
    KN_TRY(try_transfers(run, used, "pipelined", &rows, error));
    const double gain = rows.serial.step_us / rows.copied.step_us;
    if (used->job.neurons == MILLION)
        study_find(run, describe(used, "GPU with copies over serial", what),
                   used->job.divides ? "" : "17 to 20 times", gain, "%.1f times", gain);
    return KN_OK;
}

/* Smaller arrays fit a GPU's cache, and say nothing of its memory. */
static kn_status measure_resident(study_run *run, dendrite_case *used, kn_error *error) {
    study_rows rows;
    char what[96];
    KN_TRY(study_try_all(run, &used->which, false, &rows, error));
    const dendrite_config in_halves = {"cuda", "queue", .transfer = DENDRITE_HALVED};
    report_row halved;
    KN_TRY(dendrite_case_try(run, used, in_halves, &halved, error));
    const report_row *best = study_best(rows.gpu);
    best = halved.step_us < best->step_us ? &halved : best;
    const double share = best->gigabytes_per_second * 1e9 / run->gpu.bytes_per_second;
    if (used->job.neurons >= 20 * MILLION && isfinite(share))
        study_find(run, describe(used, "share of the card's bandwidth", what), "", share,
                   "%.1f%% of %.0f GB/s, %s%s", 100 * share, run->gpu.bytes_per_second / 1e9,
                   best->schedule, best == &halved ? " in halves" : "");
    return KN_OK;
}

static kn_status measure_items(study_run *run, dendrite_case *used, kn_error *error) {
    report_row row;
    for (int schedule = STUDY_PIPELINED; schedule <= STUDY_QUEUE; schedule++)
        for (uint32_t items = 1; items <= 16; items *= 4) {
            dendrite_config config = {"cuda", study_schedule_names[schedule],
                                      .items_a_worker = items};
            KN_TRY(dendrite_case_try(run, used, config, &row, error));
        }
    return KN_OK;
}

#define TRANSFER_COLUMNS                                                                           \
    "size variant backend schedule step_us interval over_serial copy_share hidden_copy_share "     \
    "check"
#define BANDWIDTH_COLUMNS                                                                          \
    "size variant backend schedule step_us interval gigabytes_per_second speedup over_serial "     \
    "check"

static const experiment experiments[] = {
    {{"once", "dendrite: one pass",
      "\"copied\" copies the input to the GPU and the output back, \"overlapped\" does so in "
      "pieces\n"
      "while the kernel runs, and \"resident\" keeps both in device memory. \"divided\" adds "
      "divisive\n"
      "inhibition, which the thesis left out.",
      TRANSFER_COLUMNS, .plots = {{"size", "step_us"}}, .series = "variant backend"},
     thesis_sizes,
     DENDRITE_COPIED,
     .measure = measure_once},
    {{"repeated", "dendrite: many passes between copies",
      "A step is one copy in, all the passes, and one copy out.", .shown = TRANSFER_COLUMNS},
     thesis_sizes,
     DENDRITE_COPIED,
     .repeats = true,
     .measure = measure_repeated},
    {{"resident", "dendrite: resident data on every schedule",
      "Each pass waits for the previous one. It reads four bytes per neuron and writes four.",
      .shown = BANDWIDTH_COLUMNS},
     (const uint64_t[]){10000, MILLION, 25000000, 0},
     DENDRITE_RESIDENT,
     .measure = measure_resident},
    {{"items", "dendrite: items per thread block, on resident data", .shown = BANDWIDTH_COLUMNS},
     (const uint64_t[]){25000000, 0},
     DENDRITE_RESIDENT,
     .needs_gpu = true,
     .measure = measure_items},
};

static kn_status measure_size(study_run *run, const experiment *which, uint32_t neurons,
                              kn_error *error) {
    const uint32_t passes =
        (uint32_t)fmax(KN_MIN(MOST_WORK / neurons, THESIS_PASSES), LEAST_PASSES);
    for (int divides = 0; divides <= 1; divides++) {
        const dendrite_job job = {.neurons = neurons,
                                  .passes = which->repeats ? passes : 1,
                                  .divides = divides,
                                  .transfer = which->transfer};
        dendrite_case used;
        kn_status status = dendrite_case_open(run, job, &used, error);
        KN_TRY(dendrite_case_close(&used,
                                   status == KN_OK ? which->measure(run, &used, error) : status));
    }
    return KN_OK;
}

static kn_status run_study(study_run *run, kn_error *error) {
    for (const experiment *each = experiments; each < experiments + KN_COUNT(experiments); each++) {
        if (!study_wants_experiment(run, each->view.name))
            continue;
        if (each->needs_gpu && !run->has_gpu) {
            if (run->asked.experiments)
                report_skip(&run->results, "dendrite: the part 'items' needs a GPU");
            continue;
        }
        const study_numbers sizes = study_numbers_or(&run->asked.sizes, each->sizes);
        KN_TRY(report_begin(&run->results, &each->view, error));
        for (size_t i = 0; i < sizes.count; i++)
            if (study_fits(run, sizes.values[i], dendrite_bytes_for))
                KN_TRY(measure_size(run, each, (uint32_t)sizes.values[i], error));
    }
    return study_wants_experiment(run, "crossing") ? dendrite_find_crossings(run, error) : KN_OK;
}

static kn_status check_request(study_run *run, kn_error *error) {
    return study_check_sizes(run, 1, DENDRITE_MOST_NEURONS, dendrite_bytes_for, error);
}

const study dendrite_study = {"dendrite", "once,repeated,resident,items,crossing", check_request,
                              run_study};
