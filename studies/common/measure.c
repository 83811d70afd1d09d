#include "studies/common/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

enum { SAMPLES_WANTED = 8, TRACED_EVENTS = 1 << 19, MOST_TRACED_STEPS = 256 };

static const time_budget usual_budget = {0.04, 0.1};

const char *const study_schedule_names[STUDY_SCHEDULES] = {"lockstep", "graph", "pipelined",
                                                           "queue", "queue-follow"};

typedef struct instance {
    const study_system *system;
    void *state;
    kn_graph *graph;
} instance;

static bool is_serial(study_config config) {
    return strcmp(config.backend, "scalar") == 0;
}

kn_graph_settings study_settings(const study_run *run, study_config config) {
    kn_graph_settings settings;
    kn_graph_defaults(&settings, sizeof settings);
    settings.backend = config.backend;
    settings.schedule = config.schedule;
    settings.threads = run->asked.threads;
    settings.blocks_per_sm = config.blocks_per_sm;
    return settings;
}

static kn_status open_instance(const study_run *run, const study_case *which, study_config config,
                               uint32_t trace, instance *opened, kn_error *error) {
    kn_graph_settings settings = study_settings(run, config);
    settings.trace = trace;
    *opened = (instance){.system = config.system ? config.system : which->system};
    return opened->system->open(config.problem ? config.problem : which->problem,
                                is_serial(config) ? NULL : &settings, &opened->state,
                                &opened->graph, error);
}

static kn_status close_instance(instance *used, kn_status status) {
    if (used->state)
        used->system->close(used->state);
    return status;
}

static kn_status run_checked_steps(const instance *fresh, const study_case *which,
                                   study_result *result, kn_error *error) {
    *result = (study_result){0};
    KN_TRY(fresh->system->run(fresh->state, which->checked_steps, error));
    return fresh->system->result(fresh->state, result, error);
}

static void *copy_of(const void *from, size_t bytes) {
    void *copy = malloc(bytes + 1);
    return copy && bytes ? memcpy(copy, from, bytes) : copy;
}

static kn_status keep_reference(const instance *fresh, study_case *which, kn_error *error) {
    study_result result;
    KN_TRY(run_checked_steps(fresh, which, &result, error));
    if (result.exact_bytes + result.float_count == 0)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the reference gave no result to check against");
    result.exact = copy_of(result.exact, result.exact_bytes);
    result.floats = copy_of(result.floats, result.float_count * sizeof(float));
    which->reference = result;
    which->has_reference = true;
    return result.exact && result.floats ? KN_OK : KN_FAIL_MEMORY(error, "the study");
}

static kn_status find_reference(const study_run *run, study_case *which, kn_error *error) {
    if (which->has_reference)
        return KN_OK;
    instance serial;
    kn_status status =
        open_instance(run, which, (study_config){.backend = "scalar"}, 0, &serial, error);
    return close_instance(&serial,
                          status == KN_OK ? keep_reference(&serial, which, error) : status);
}

void study_case_free(study_case *which) {
    free((void *)which->reference.exact);
    free((void *)which->reference.floats);
    which->reference = (study_result){0};
    which->has_reference = false;
}

double study_difference(const study_result *expected, const study_result *found) {
    if (expected->exact_bytes != found->exact_bytes ||
        expected->float_count != found->float_count ||
        (found->exact_bytes && memcmp(expected->exact, found->exact, found->exact_bytes) != 0))
        return INFINITY;
    float largest = 0;
    for (size_t i = 0; i < found->float_count; i++) {
        float size = fabsf(expected->floats[i]);
        float share = fabsf(found->floats[i] - expected->floats[i]) / (size > 1 ? size : 1);
        if (!isfinite(share))
            return INFINITY;
        largest = share > largest ? share : largest;
    }
    return largest;
}

static kn_status check_instance(const instance *fresh, const study_case *which, report_row *row,
                                kn_error *error) {
    study_result result;
    KN_TRY(run_checked_steps(fresh, which, &result, error));
    row->difference = study_difference(&which->reference, &result);
    KN_SET_TEXT(row->check, row->difference <= fresh->system->tolerance ? "ok" : "DIFFERS");
    return KN_OK;
}

/* Runs that are too short for a sample warm the system up. */
static kn_status time_instance(const instance *used, time_budget budget, report_row *row,
                               kn_error *error) {
    sampler samples = {0};
    for (uint64_t steps = 1; samples.count < 2 || !sampler_is_done(&samples, budget);) {
        double start = timing_now();
        KN_TRY(used->system->run(used->state, steps, error));
        double seconds = timing_now() - start, wanted = budget.least / SAMPLES_WANTED;
        if (seconds < wanted / 2 && steps < UINT32_MAX) {
            steps *= seconds < wanted / 8 ? 4 : 2;
            samples = (sampler){0};
        } else {
            sampler_add(&samples, (double)steps, seconds);
        }
    }
    row->samples = (double)samples.count;
    row->seconds = samples.seconds;
    row->step_us = 1e6 / sampler_rate(&samples);
    row->noise = sampler_noise(&samples);
    return KN_OK;
}

static void note_config(const study_case *which, study_config config, const kn_graph *graph,
                        report_row *row) {
    const char *variant = config.variant ? config.variant : which->variant;
    KN_SET_TEXT(row->variant, variant ? variant : "");
    KN_SET_TEXT(row->backend, config.backend);
    row->size = which->size;
    if (!graph)
        return;
    kn_graph_info info;
    kn_graph_describe(graph, &info, sizeof info);
    KN_SET_TEXT(row->schedule, info.schedule);
    row->threads = strcmp(config.backend, "cpu") == 0 ? (double)info.workers : NAN;
    row->blocks_per_sm = info.blocks_per_sm ? (double)info.blocks_per_sm : NAN;
}

static double ratio(double part, double whole) {
    return part > 0 && whole > 0 ? part / whole : NAN;
}

static void note_rates(study_case *which, study_config config, report_row *row) {
    double *lockstep_us = &which->lockstep_us[strcmp(config.backend, "cuda") == 0];
    bool is_own = !config.system && !config.problem;
    if (is_own && is_serial(config))
        which->serial_us = row->step_us;
    if (is_own && strcmp(row->schedule, "lockstep") == 0)
        *lockstep_us = row->step_us;
    row->rate = 1e6 * ratio(which->work, row->step_us);
    row->gigabytes_per_second = 1e-3 * ratio(which->bytes, row->step_us);
    row->speedup = is_serial(config) ? NAN : ratio(*lockstep_us, row->step_us);
    row->over_serial = ratio(which->serial_us, row->step_us);
}

static kn_status trace_steps(const instance *traced, uint64_t steps, kn_costs *costs,
                             kn_error *error) {
    KN_TRY(traced->system->run(traced->state, steps, error));
    return kn_graph_costs(traced->graph, costs, sizeof *costs, error);
}

/* After one step to warm up, about 5 ms. A trace that fills still gives the shares up to there. */
static kn_status note_costs(const instance *traced, report_row *row, kn_error *error) {
    kn_costs costs;
    double steps = fmin(ceil(5000 / row->step_us), MOST_TRACED_STEPS);
    KN_TRY(trace_steps(traced, 1, &costs, error));
    KN_TRY(trace_steps(traced, (uint64_t)steps, &costs, error));
    row->launches = costs.is_cut ? NAN : (double)costs.launches / steps;
    row->launch_share = costs.launch_seconds / costs.seconds;
    row->copy_share = costs.copy_seconds / costs.seconds;
    row->hidden_share = costs.hidden_copy_seconds / costs.copy_seconds;
    row->kernel_share = costs.kernel_seconds / costs.seconds;
    return KN_OK;
}

static kn_status measure_instance(const study_run *run, study_case *which, study_config config,
                                  const instance *fresh, report_row *row, kn_error *error) {
    note_config(which, config, fresh->graph, row);
    if (which->has_reference)
        KN_TRY(check_instance(fresh, which, row, error));
    else
        KN_TRY(keep_reference(fresh, which, error));
    KN_TRY(time_instance(fresh, budget_or(run->asked.seconds, usual_budget), row, error));
    note_rates(which, config, row);
    return KN_OK;
}

kn_status study_measure(study_run *run, study_case *which, study_config config, report_row *row,
                        kn_error *error) {
    *row = report_blank_row();
    if (!is_serial(config) || config.system || config.problem)
        KN_TRY(find_reference(run, which, error));
    instance used;
    kn_status status = open_instance(run, which, config, 0, &used, error);
    if (status == KN_OK)
        status = measure_instance(run, which, config, &used, row, error);
    bool traces = config.costs && used.graph;
    KN_TRY(close_instance(&used, status));
    if (!traces)
        return KN_OK;
    status = open_instance(run, which, config, TRACED_EVENTS, &used, error);
    return close_instance(&used, status == KN_OK ? note_costs(&used, row, error) : status);
}

kn_status study_try(study_run *run, study_case *which, study_config config, report_row *row,
                    kn_error *error) {
    const char *schedules = run->asked.schedules;
    *row = report_blank_row();
    if (!study_wants_backend(run, config.backend) ||
        (schedules && config.schedule && !study_list_has(schedules, config.schedule)))
        return KN_OK;
    kn_status status = study_measure(run, which, config, row, error);
    if (status != KN_ERR_UNAVAILABLE)
        return status == KN_OK ? study_add(run, row, error) : status;
    report_skip(&run->results, error->message);
    *row = report_blank_row();
    return KN_OK;
}

kn_status study_try_all(study_run *run, study_case *which, bool costs, study_rows *rows,
                        kn_error *error) {
    KN_TRY(study_try(run, which, (study_config){.backend = "scalar"}, &rows->serial, error));
    rows->cpu[STUDY_GRAPH] = report_blank_row();
    for (int i = 0; i < STUDY_SCHEDULES; i++) {
        study_config config = {.backend = "cpu", .schedule = study_schedule_names[i]};
        if (i != STUDY_GRAPH)
            KN_TRY(study_try(run, which, config, &rows->cpu[i], error));
    }
    for (int i = 0; i < STUDY_SCHEDULES; i++) {
        study_config config = {
            .backend = "cuda", .schedule = study_schedule_names[i], .costs = costs};
        KN_TRY(study_try(run, which, config, &rows->gpu[i], error));
    }
    return KN_OK;
}

const report_row *study_best(const report_row rows[STUDY_SCHEDULES]) {
    const report_row *best = rows;
    for (const report_row *each = rows + 1; each < rows + STUDY_SCHEDULES; each++)
        if (isnan(best->step_us) || each->step_us < best->step_us)
            best = each;
    return best;
}
