/* `kenyon study hunters`: the paper's four kernels alone, and whole hunts under each schedule. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "studies/common/gpu_kernels.h"
#include "studies/common/measure.h"
#include "studies/hunters/hunters.h"

enum { PAPER_HUNTERS = 128, PAPER_MINES = 8192 };

/* As a problem's op: a whole hunt, with a task for each kernel and step. */
#define STEPPED HUNTERS_OPS

typedef struct problem {
    const hunters_map *map;
    hunters_op op;
} problem;

typedef struct instance {
    problem asked;
    hunters_system *system;
} instance;

static kn_status run_kernels(hunters_system *system, hunters_op first, hunters_op end,
                             kn_error *error) {
    for (hunters_op op = first; op < end; op++)
        KN_TRY(hunters_run_kernel(system, op, 1, error));
    return KN_OK;
}

static kn_status open_instance(const void *asked, const kn_graph_settings *settings, void **opened,
                               kn_graph **graph, kn_error *error) {
    instance *self = *opened = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, "the study");
    self->asked = *(const problem *)asked;
    KN_TRY(hunters_open(self->asked.map, settings, hunters_gpu_kernels(), UP_TO_AVX512,
                        &self->system, error));
    *graph = hunters_graph(self->system);
    hunters_op op = self->asked.op;
    return op < HUNTERS_FUSED ? run_kernels(self->system, HUNTERS_DISTANCES, op, error) : KN_OK;
}

static kn_status run_instance(void *opened, uint64_t steps, kn_error *error) {
    const instance *self = opened;
    for (uint64_t step = 0; step < steps; step++)
        KN_TRY(self->asked.op == STEPPED
                   ? hunters_hunt(self->system, error)
                   : hunters_run_kernel(self->system, self->asked.op, 1, error));
    return KN_OK;
}

/* A kernel alone is checked by where the hunters stand after the first step. */
static kn_status give_result(void *opened, study_result *result, kn_error *error) {
    const instance *self = opened;
    const hunters_state *states;
    KN_TRY(run_kernels(self->system, self->asked.op + 1, HUNTERS_FUSED, error));
    KN_TRY(hunters_read(self->system, &states, error));
    *result = (study_result){states, self->asked.map->hunters * sizeof *states, NULL, 0};
    return KN_OK;
}

static void close_instance(void *opened) {
    hunters_close(((instance *)opened)->system);
    free(opened);
}

static const study_system mine_hunter = {open_instance, run_instance, give_result, close_instance,
                                         0};

static study_case case_for(const problem *asked, const char *variant) {
    return (study_case){.system = &mine_hunter,
                        .problem = asked,
                        .variant = variant,
                        .size = asked->map->hunters,
                        .checked_steps = 2};
}

static const struct {
    const char *name, *paper;
} kernels[HUNTERS_FUSED] = {{"A1 distances", "5%"},
                            {"A2 closest", "under 35%"},
                            {"A3 sensors", "over 330%"},
                            {"A4 positions", "over 330%"}};

static kn_status time_kernel(study_run *run, study_case *which, hunters_op op, kn_error *error) {
    const study_config launched = {.backend = "cuda", .schedule = "lockstep", .costs = true};
    report_row serial, openmp, gpu, queued;
    KN_TRY(study_try(run, which, (study_config){.backend = "scalar"}, &serial, error));
    KN_TRY(study_try(run, which, (study_config){.backend = "cpu", .schedule = "lockstep"}, &openmp,
                     error));
    KN_TRY(study_try(run, which, launched, &gpu, error));
    KN_TRY(study_try(run, which, (study_config){.backend = "cuda", .schedule = "queue"}, &queued,
                     error));
    char what[96];
    snprintf(what, sizeof what, "%.0f hunters, %s: GPU time over serial time", which->size,
             kernels[op].name);
    double share = gpu.step_us / serial.step_us;
    study_find(run, what, kernels[op].paper, share,
               isnan(openmp.step_us) ? "%.1f%%" : "%.1f%% (%.0f%% of OpenMP)", 100 * share,
               100 * gpu.step_us / openmp.step_us);
    return KN_OK;
}

static kn_status time_kernels(study_run *run, const hunters_map *map, kn_error *error) {
    kn_status status = KN_OK;
    for (hunters_op op = HUNTERS_DISTANCES; op < HUNTERS_FUSED && status == KN_OK; op++) {
        study_case which = case_for(&(problem){map, op}, kernels[op].name);
        status = time_kernel(run, &which, op, error);
        study_case_free(&which);
    }
    return status;
}

static void find_arrivals(study_run *run, const hunters_map *map, const hunters_state *states) {
    uint32_t arrived = 0, steps = hunters_longest_walk(states, map->hunters);
    for (const hunters_state *each = states; each < states + map->hunters; each++) {
        hunters_place mine = map->mine_places[each->target];
        arrived += hunters_has_arrived(each->place.x, each->place.y, mine.x, mine.y);
    }
    char what[96];
    snprintf(what, sizeof what, "%u hunters: targets reached", map->hunters);
    study_find(run, what, "all", arrived, "%u, in %u steps", arrived, steps);
}

static void find_gain(study_run *run, const char *over, const report_row *base,
                      const report_row *best) {
    char what[96];
    double gain = base->step_us / best->step_us;
    snprintf(what, sizeof what, "%.0f hunters, %s: best on the GPU over %s", best->size,
             best->variant, over);
    study_find(run, what, "", gain, "%.2f times, %s", gain, best->schedule);
}

static kn_status time_configs(study_run *run, study_case *which, kn_error *error) {
    const hunters_map *map = ((const problem *)which->problem)->map;
    const problem in_one_task = {map, HUNTERS_FUSED};
    study_config config = {.problem = &in_one_task, .variant = "fused"};
    study_rows stepped, fused;
    KN_TRY(study_try_all(run, which, true, &stepped, error));
    config.backend = "cpu";
    config.schedule = "lockstep";
    KN_TRY(study_try(run, which, config, &fused.cpu[0], error));
    config.backend = "cuda";
    for (int i = 0; i < STUDY_SCHEDULES; i++) {
        config.schedule = study_schedule_names[i];
        KN_TRY(study_try(run, which, config, &fused.gpu[i], error));
    }
    if (which->has_reference)
        find_arrivals(run, map, which->reference.exact);
    find_gain(run, "lock-step", &stepped.gpu[STUDY_LOCKSTEP], study_best(stepped.gpu));
    find_gain(run, "serial", &stepped.serial, study_best(stepped.gpu));
    find_gain(run, "serial", &stepped.serial, study_best(fused.gpu));
    return KN_OK;
}

static kn_status time_hunts(study_run *run, const hunters_map *map, kn_error *error) {
    study_case which = case_for(&(problem){map, STEPPED}, "four kernels");
    kn_status status = time_configs(run, &which, error);
    study_case_free(&which);
    return status;
}

static kn_status draw_map(study_run *run, const hunters_map *map, kn_error *error) {
    return hunters_picture_write(run->asked.picture, map, error);
}

typedef kn_status map_user(study_run *run, const hunters_map *map, kn_error *error);

static kn_status with_map(study_run *run, uint64_t hunters, map_user *use, kn_error *error) {
    hunters_map map;
    kn_status status =
        hunters_map_draw(&map, (uint32_t)hunters, PAPER_MINES, run->asked.seed, error);
    if (status == KN_OK)
        status = use(run, &map, error);
    hunters_map_free(&map);
    return status;
}

static double bytes_for(uint64_t hunters) {
    return (double)hunters * (PAPER_MINES + 32) * sizeof(float);
}

static kn_status run_experiment(study_run *run, const report_view *view, map_user *time,
                                kn_error *error) {
    study_numbers sizes = study_numbers_or(&run->asked.sizes, (const uint64_t[]){PAPER_HUNTERS, 0});
    if (!study_wants_experiment(run, view->name))
        return KN_OK;
    KN_TRY(report_begin(&run->results, view, error));
    for (size_t i = 0; i < sizes.count; i++)
        if (study_fits(run, sizes.values[i], bytes_for))
            KN_TRY(with_map(run, sizes.values[i], time, error));
    return KN_OK;
}

static kn_status run_study(study_run *run, kn_error *error) {
    static const report_view alone = {
        .name = "kernels",
        .title = "hunters: each kernel alone",
        .remark = "A step launches one kernel and waits for it. For A3 and A4 the paper says that "
                  "the CPU wins\n"
                  "\"by over 70%\". Read as time saved, that puts its GPU at over 330% of the "
                  "serial time.",
        .shown = "size variant backend schedule step_us interval over_serial kernel_share check"};
    static const report_view together = {
        .name = "hunt",
        .title = "hunters: the whole simulation",
        .remark = "A step is a whole hunt among 8,192 mines: A1 and A2 once, then A3 and A4 until "
                  "every hunter\n"
                  "has arrived. \"fused\" runs all of that as one task.",
        .shown = "size variant backend schedule step_us interval speedup over_serial launches "
                 "launch_share kernel_share check"};
    if (run->asked.picture)
        KN_TRY(with_map(run, PAPER_HUNTERS, draw_map, error));
    KN_TRY(run_experiment(run, &alone, time_kernels, error));
    return run_experiment(run, &together, time_hunts, error);
}

static kn_status check_request(study_run *run, kn_error *error) {
    if (run->asked.picture)
        KN_TRY(hunters_picture_check(run->asked.picture, error));
    return study_check_sizes(run, 1, HUNTERS_MOST, bytes_for, error);
}

const study hunters_study = {"hunters", "kernels,hunt", check_request, run_study};
