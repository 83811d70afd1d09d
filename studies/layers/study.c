#include "studies/layers/study.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"

static const char *const form_names[LAYERS_FORMS] = {"", "in turn", "fused"};
static const char *const backends[] = {"cpu", "cuda"};

typedef struct variant_text {
    char text[sizeof((report_row *)0)->variant];
} variant_text;

static variant_text variant_of(const char *own, layers_form form) {
    variant_text variant;
    snprintf(variant.text, sizeof variant.text, "%s%s%s", own ? own : "",
             own && *form_names[form] ? ", " : "", form_names[form]);
    return variant;
}

static kn_status run_experiment(study_run *run, const layers_study *which,
                                layers_experiment experiment, const void *data, kn_error *error) {
    const study_numbers sizes = study_numbers_or(&run->asked.sizes, which->own_sizes);
    KN_TRY(report_begin(&run->results, &which->views[experiment], error));
    for (size_t i = 0; i < sizes.count; i++)
        if (study_fits(run, sizes.values[i], which->bytes_for))
            KN_TRY(which->try_size(run, sizes.values[i], experiment, data, error));
    return KN_OK;
}

kn_status layers_run_experiments(study_run *run, const layers_study *which, const void *data,
                                 kn_error *error) {
    for (layers_experiment experiment = 0; experiment < LAYERS_EXPERIMENTS; experiment++) {
        if (!study_wants_experiment(run, which->views[experiment].name))
            continue;
        if (experiment == EXPERIMENT_BLOCKS && !run->has_gpu)
            report_skip(&run->results, "blocks for each SM need a GPU");
        else
            KN_TRY(run_experiment(run, which, experiment, data, error));
    }
    return KN_OK;
}

static kn_status open_system(const void *problem, const kn_graph_settings *settings,
                             void **instance, kn_graph **graph, kn_error *error) {
    const formed_problem *formed = problem;
    layers *stack = *instance = malloc(formed->system->bytes);
    if (!stack)
        return KN_FAIL_MEMORY(error, "the study");
    KN_TRY(formed->system->open(stack, formed->problem, formed->form, settings, error));
    *graph = stack->graph;
    return KN_OK;
}

static void close_system(void *instance) {
    layers_close(instance);
    free(instance);
}

/* A case, whose own problem is the overlapped form. */
typedef struct formed_case {
    study_case which;
    formed_problem problems[LAYERS_FORMS];
    variant_text variants[LAYERS_FORMS];
} formed_case;

static kn_status try_form(study_run *run, formed_case *formed, layers_form form, int schedule,
                          study_config config, kn_error *error) {
    report_row row;
    config.schedule = study_schedule_names[schedule];
    config.problem = form == LAYERS_OVERLAPPED ? NULL : &formed->problems[form];
    config.variant = formed->variants[form].text;
    return study_try(run, &formed->which, config, &row, error);
}

static kn_status try_schedules(study_run *run, formed_case *formed, const study_config *peer,
                               kn_error *error) {
    study_rows rows;
    KN_TRY(study_try_all(run, &formed->which, true, &rows, error));
    return peer ? study_try(run, &formed->which, *peer, &rows.serial, error) : KN_OK;
}

static kn_status try_forms(study_run *run, formed_case *formed, kn_error *error) {
    for (size_t i = 0; i < KN_COUNT(backends); i++) {
        const study_config config = {.backend = backends[i]};
        KN_TRY(try_form(run, formed, LAYERS_OVERLAPPED, STUDY_LOCKSTEP, config, error));
        KN_TRY(try_form(run, formed, LAYERS_IN_TURN, STUDY_QUEUE, config, error));
        KN_TRY(try_form(run, formed, LAYERS_IN_TURN, STUDY_FOLLOW, config, error));
        KN_TRY(try_form(run, formed, LAYERS_FUSED, STUDY_LOCKSTEP, config, error));
    }
    return KN_OK;
}

static kn_status try_blocks(study_run *run, formed_case *formed, uint64_t most, kn_error *error) {
    const study_numbers blocks =
        study_numbers_or(&run->asked.blocks_per_sm, (const uint64_t[]){1, most, 0});
    for (size_t i = 0; i < blocks.count; i++)
        for (int schedule = 0; schedule < STUDY_SCHEDULES; schedule++) {
            const study_config config = {.backend = "cuda",
                                         .blocks_per_sm = (uint32_t)blocks.values[i],
                                         .costs = schedule == STUDY_LOCKSTEP};
            KN_TRY(try_form(run, formed, LAYERS_OVERLAPPED, schedule, config, error));
        }
    return KN_OK;
}

kn_status layers_try(study_run *run, const layers_system *system, study_case which,
                     layers_experiment experiment, const study_config *peer, kn_error *error) {
    const study_system whole = {open_system, system->run, system->result, close_system,
                                system->tolerance};
    which.system = &whole;
    formed_case formed = {.which = which};
    for (layers_form form = 0; form < LAYERS_FORMS; form++) {
        formed.problems[form] = (formed_problem){system, which.problem, form};
        formed.variants[form] = variant_of(which.variant, form);
    }
    formed.which.problem = &formed.problems[LAYERS_OVERLAPPED];
    const kn_status status =
        experiment == EXPERIMENT_SCHEDULES ? try_schedules(run, &formed, peer, error)
        : experiment == EXPERIMENT_FORMS   ? try_forms(run, &formed, error)
                                           : try_blocks(run, &formed, system->most_blocks, error);
    study_case_free(&formed.which);
    return status;
}

static bool is_or_any(const char *wanted, const char *text) {
    return !wanted || strcmp(wanted, text) == 0;
}

row_range range_of_rows(const study_run *run, row_filter filter, size_t field) {
    row_range range = {NAN, NAN};
    for (size_t i = 0; i < run->results.rows.count; i++) {
        const report_row *row = &run->results.storage[i];
        double value;
        memcpy(&value, (const char *)row + field, sizeof value);
        if (is_or_any(run->study, row->study) && is_or_any(filter.experiment, row->experiment) &&
            is_or_any(filter.backend, row->backend) && is_or_any(filter.schedule, row->schedule) &&
            is_or_any(filter.variant, row->variant) && (!filter.size || filter.size == row->size))
            range = (row_range){fmin(range.least, value), fmax(range.most, value)};
    }
    return range;
}

void find_speedups(study_run *run, const char *what, const char *paper, row_filter filter) {
    const row_range range = range_of_rows(run, filter, offsetof(report_row, speedup));
    char title[sizeof run->findings->what];
    snprintf(title, sizeof title, "%s over lock-step, %s", what, filter.backend);
    if (range.least < range.most)
        study_find(run, title, paper, range.most, "%.2f to %.2f×", range.least, range.most);
    else
        study_find(run, title, paper, range.most, "%.2f×", range.most);
}

void find_forms(study_run *run, const char *variant, const char *paper_queue,
                const char *paper_pipelining) {
    const variant_text in_turn = variant_of(variant, LAYERS_IN_TURN);
    const variant_text fused = variant_of(variant, LAYERS_FUSED);
    for (size_t i = 0; i < KN_COUNT(backends); i++) {
        const char *backend = backends[i];
        const bool is_gpu = strcmp(backend, "cuda") == 0;
        find_speedups(run, "the paper's queue (inputs in turn)", is_gpu ? paper_queue : "",
                      (row_filter){"forms", backend, "queue", in_turn.text, 0});
        find_speedups(run, "the same with queue-follow", "",
                      (row_filter){"forms", backend, "queue-follow", in_turn.text, 0});
        find_speedups(run, "the paper's pipelining (fused)", is_gpu ? paper_pipelining : "",
                      (row_filter){"forms", backend, "lockstep", fused.text, 0});
        find_speedups(run, "the queue with inputs overlapped", "",
                      (row_filter){"schedules", backend, "queue", variant, 0});
    }
}
