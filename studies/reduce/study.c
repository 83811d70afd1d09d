/* kenyon study reduce: a tree of sums on each schedule, with CUB as its peer. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "studies/common/gpu_kernels.h"
#include "studies/layers/study.h"
#include "studies/reduce/cub.h"
#include "studies/reduce/reduce.h"

enum { BLOCKS_PER_SM = 4 };

/* The paper's fan-ins range from 64 to 1,024. The larger one here gives a block enough loads to
 * saturate the memory bus. */
static const struct {
    const char *variant;
    uint16_t fan_in;
} trees[] = {{"fan-in 512", 512}, {"fan-in 16384", 16384}};

static kn_status open_system(void *instance, const void *problem, layers_form form,
                             const kn_graph_settings *settings, kn_error *error) {
    return reduce_open(instance, problem, form, settings, error);
}

static kn_status run_system(void *instance, uint64_t steps, kn_error *error) {
    return reduce_run(instance, steps, error);
}

static study_result result_of(const uint32_t *sums) {
    return (study_result){.exact = sums, .exact_bytes = REDUCE_ROUNDS * sizeof *sums};
}

static kn_status give_result(void *instance, study_result *result, kn_error *error) {
    const uint32_t *sums;
    KN_TRY(reduce_sums(instance, &sums, error));
    *result = result_of(sums);
    return KN_OK;
}

static const layers_system reduce_system = {sizeof(reduce), open_system, run_system,
                                            give_result,    0,           BLOCKS_PER_SM};

static kn_status open_peer(const void *problem, const kn_graph_settings *settings, void **instance,
                           kn_graph **graph, kn_error *error) {
    (void)settings, (void)graph;
    const reduce_problem *sums = ((const formed_problem *)problem)->problem;
    return reduce_cub_peer()->open(sums->values, sums->count, instance, error);
}

static kn_status give_peer_result(void *instance, study_result *result, kn_error *error) {
    const uint32_t *sums;
    KN_TRY(reduce_cub_peer()->sums(instance, &sums, error));
    *result = result_of(sums);
    return KN_OK;
}

static kn_status try_tree(study_run *run, reduce_problem problem, size_t tree,
                          layers_experiment experiment, kn_error *error) {
    const reduce_peer *cub = tree + 1 == KN_COUNT(trees) ? reduce_cub_peer() : NULL;
    const study_system peer_system = {open_peer, cub ? cub->run : NULL, give_peer_result,
                                      cub ? cub->close : NULL, 0};
    const study_config peer = {.backend = "cuda", .system = &peer_system, .variant = "CUB"};
    problem.fan_in = trees[tree].fan_in;
    const study_case which = {.problem = &problem,
                              .variant = trees[tree].variant,
                              .size = (double)problem.count,
                              .checked_steps = LAYER_BUFFERS + 2,
                              .work = (double)problem.count,
                              .bytes = (double)problem.count * sizeof *problem.values};
    return layers_try(run, &reduce_system, which, experiment, cub ? &peer : NULL, error);
}

static kn_status try_size(study_run *run, uint64_t size, layers_experiment experiment,
                          const void *data, kn_error *error) {
    (void)data;
    uint32_t *values = reduce_values(size, run->asked.seed);
    const reduce_problem problem = {values, size, 0, reduce_gpu_kernels()};
    kn_status status = values ? KN_OK : KN_FAIL_MEMORY(error, "the study");
    for (size_t tree = 0; status == KN_OK && tree < KN_COUNT(trees); tree++)
        status = try_tree(run, problem, tree, experiment, error);
    free(values);
    return status;
}

/* The partial sums add less than a fiftieth. */
static double bytes_for(uint64_t size) {
    return 1.02 * (double)reduce_bytes(size);
}

static const report_view views[] = LAYERS_VIEWS(
    "reduce",
    "The size is the number of 32-bit values summed in a step. Small sizes fit in the cache.",
    "gigabytes_per_second");

static const layers_study experiments = {views, (const uint64_t[]){1 << 17, 1 << 21, 1 << 25, 0},
                                         bytes_for, try_size};

static void find_against_peer(study_run *run) {
    const study_numbers sizes = study_numbers_or(&run->asked.sizes, experiments.own_sizes);
    for (size_t i = 0; i < sizes.count; i++) {
        row_filter rows = {"schedules", "cuda", NULL, "CUB", (double)sizes.values[i]};
        const size_t field = offsetof(report_row, gigabytes_per_second);
        double theirs = range_of_rows(run, rows, field).most, ours = NAN;
        for (size_t tree = 0; tree < KN_COUNT(trees); tree++) {
            rows.variant = trees[tree].variant;
            ours = fmax(ours, range_of_rows(run, rows, field).most);
        }
        char what[sizeof run->findings->what];
        snprintf(what, sizeof what, "best schedule over CUB at size %.0f", rows.size);
        study_find(run, what, "", ours / theirs, "%.2f× (%.0f and %.0f GB/s)", ours / theirs, ours,
                   theirs);
    }
}

static kn_status run_study(study_run *run, kn_error *error) {
    KN_TRY(layers_run_experiments(run, &experiments, NULL, error));
    find_forms(run, trees[0].variant, "0.17 to 0.5×", "1.11 to 1.27×");
    find_against_peer(run);
    return KN_OK;
}

static kn_status check_request(study_run *run, kn_error *error) {
    return study_check_sizes(run, 1, REDUCE_MOST_VALUES, bytes_for, error);
}

const study reduce_study = {"reduce", "schedules,forms,blocks", check_request, run_study};
