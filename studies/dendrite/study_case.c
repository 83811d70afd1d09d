#include "studies/dendrite/study_case.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "studies/common/gpu_kernels.h"

static kn_status open_system(const void *job, const kn_graph_settings *settings, void **opened,
                             kn_graph **graph, kn_error *error) {
    dendrite_system *system;
    kn_status status = dendrite_open(job, settings, dendrite_gpu_kernels(), &system, error);
    *opened = system;
    *graph = system ? dendrite_graph(system) : NULL;
    return status;
}

static kn_status run_system(void *system, uint64_t steps, kn_error *error) {
    return dendrite_run(system, steps, error);
}

static kn_status give_result(void *system, study_result *result, kn_error *error) {
    return dendrite_read(system, &result->floats, &result->float_count, error);
}

static void close_system(void *system) {
    dendrite_close(system);
}

/* Each operation is exactly rounded and none is fused, so nothing may differ. */
static const study_system excitation = {open_system, run_system, give_result, close_system, 0};

kn_status dendrite_case_open(const study_run *run, dendrite_job job, dendrite_case *opened,
                             kn_error *error) {
    job.sums = dendrite_draw_sums(job.neurons, run->asked.seed);
    const double work = (double)job.neurons * job.passes;
    *opened = (dendrite_case){.job = job,
                              .which = {.system = &excitation,
                                        .problem = &opened->job,
                                        .variant = opened->name,
                                        .size = job.neurons,
                                        .checked_steps = job.passes > 1 ? 1 : 2,
                                        .work = work,
                                        .bytes = work * 2 * sizeof(float)}};
    snprintf(opened->name, sizeof opened->name, job.passes > 1 ? "%s x%u" : "%s",
             job.divides ? "divided" : "plain", job.passes);
    return job.sums ? KN_OK : KN_FAIL_MEMORY(error, "the study");
}

kn_status dendrite_case_close(dendrite_case *used, kn_status status) {
    study_case_free(&used->which);
    free((void *)used->job.sums);
    return status;
}

kn_status dendrite_case_try(study_run *run, dendrite_case *used, dendrite_config config,
                            report_row *row, kn_error *error) {
    static const char *const transfers[] = {"resident", "copied",
                                            "overlapped", [DENDRITE_HALVED] = "in halves"};
    study_config tried = {
        .backend = config.backend, .schedule = config.schedule, .costs = config.costs};
    dendrite_job job = used->job;
    char variant[sizeof row->variant];
    if (strcmp(config.backend, "cuda") != 0)
        return study_try(run, &used->which, tried, row, error);
    if (config.items_a_worker)
        snprintf(variant, sizeof variant, "%s, %u a block", used->name,
                 config.items_a_worker % 10000);
    else
        snprintf(variant, sizeof variant, "%s, %s", used->name, transfers[config.transfer]);
    tried.variant = variant;
    tried.problem = config.transfer != job.transfer || config.items_a_worker ? &job : NULL;
    job.transfer = config.transfer;
    job.items_a_worker = config.items_a_worker;
    return study_try(run, &used->which, tried, row, error);
}

/* The sums, the reference's result, a system's two arrays, and its result. */
double dendrite_bytes_for(uint64_t neurons) {
    return (double)neurons * 5 * sizeof(float);
}
