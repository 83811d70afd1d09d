/* Whether the cortex learns: the purity of its top units on digits that it never learned from. */
#include <math.h>
#include <stdlib.h>

#include "studies/common/gpu_kernels.h"
#include "studies/common/measure.h"
#include "studies/cortex/study.h"

static const study_view view = {
    "learning",
    "cortex: learning without labels",
    "The size is the digits seen. Accuracy is purity: the share of held-out digits whose top unit "
    "answers to that digit more than to any other.",
    "size backend schedule accuracy check",
    "size",
    "accuracy",
    "backend"};

static const size_t early_looks[] = {0, 100, 1000, 10000};

typedef struct course {
    study_run *run;
    cortex_problem problem; /* its digits are the training ones, then the held-out ones */
    cortex pupil, reference;
    uint64_t seen;
} course;

static kn_status teach(const course *lessons, cortex *pupil, uint64_t until, kn_error *error) {
    const size_t in_pass = lessons->run->training.count;
    for (uint64_t seen = lessons->seen, count; seen < until; seen += count) {
        pupil->next_image = (uint32_t)(seen % in_pass);
        count = LEAST(until - seen, in_pass - pupil->next_image);
        BENCH_TRY(cortex_show(pupil, count, true, error));
    }
    return KN_OK;
}

static kn_status teach_and_test(const course *lessons, cortex *pupil, uint64_t until,
                                cortex_state *state, kn_error *error) {
    BENCH_TRY(teach(lessons, pupil, until, error));
    pupil->next_image = (uint32_t)lessons->run->training.count;
    BENCH_TRY(cortex_show(pupil, lessons->run->testing.count, false, error));
    return cortex_look(pupil, state, error);
}

static kn_status check_pupil(course *lessons, uint64_t until, const cortex_state *state,
                             study_row *row, kn_error *error) {
    cortex_state expected;
    kn_graph_info info;
    BENCH_TRY(teach_and_test(lessons, &lessons->reference, until, &expected, error));
    kn_graph_describe(lessons->pupil.stack.graph, &info, sizeof info);
    SET_TEXT(row->backend, info.backend);
    SET_TEXT(row->schedule, info.schedule);
    SET_TEXT(row->check, memcmp(expected.columns, state->columns, state->bytes) ? "DIFFERS" : "ok");
    return KN_OK;
}

static kn_status add_look(course *lessons, uint64_t until, cortex_purity *found, kn_error *error) {
    study_run *run = lessons->run;
    study_row row = study_blank_row();
    cortex_state state;
    BENCH_TRY(teach_and_test(lessons, &lessons->pupil, until, &state, error));
    SET_TEXT(row.backend, "scalar");
    if (lessons->pupil.stack.graph)
        BENCH_TRY(check_pupil(lessons, until, &state, &row, error));
    *found = cortex_purity_of(state.answers + run->training.count, run->testing.labels,
                              run->testing.count);
    row.size = (double)(lessons->seen = until);
    row.accuracy = found->purity;
    return study_add(run, &row, error);
}

static void find_purity(study_run *run, const char *what, cortex_purity found) {
    study_find(run, what, "", found.purity, "%.1f%%; %u units, %u digits", 100 * found.purity,
               found.units, found.digits);
}

static kn_status run_course(course *lessons, kn_error *error) {
    study_run *run = lessons->run;
    const uint64_t all = (uint64_t)run->training.count * KN_MAX(run->asked.epochs, 1);
    cortex_purity found;
    for (size_t i = 0; i < COUNT_OF(early_looks) && early_looks[i] < all; i++) {
        BENCH_TRY(add_look(lessons, early_looks[i], &found, error));
        if (i == 0)
            find_purity(run, "purity of the top units, untrained", found);
    }
    BENCH_TRY(add_look(lessons, all, &found, error));
    find_purity(run, "purity of the top units, trained", found);
    return KN_OK;
}

/* The pupil runs on the best back end that is wanted. */
static kn_status open_course(course *lessons, kn_error *error) {
    const study_run *run = lessons->run;
    const kn_graph_settings settings =
        study_settings(run, (study_way){.backend = run->has_gpu ? "cuda" : "cpu", "queue"});
    BENCH_TRY(cortex_open(&lessons->reference, &lessons->problem, LAYERS_OVERLAPPED, NULL, error));
    return cortex_open(&lessons->pupil, &lessons->problem, LAYERS_OVERLAPPED,
                       study_wants_backend(run, settings.backend) ? &settings : NULL, error);
}

static kn_status run_on(study_run *run, const hypercolumn *newborn, uint8_t *fields,
                        kn_error *error) {
    cortex_pad(run->training.frames, run->training.count, fields);
    cortex_pad(run->testing.frames, run->testing.count,
               fields + run->training.count * PADDED_PIXELS);
    course lessons = {.run = run,
                      .problem = {.bottom = DIGIT_FIELDS,
                                  .seed = run->asked.seed,
                                  .newborn = newborn,
                                  .fields = fields,
                                  .digits = (uint32_t)(run->training.count + run->testing.count),
                                  .gpu_kernels = cortex_gpu_kernels()}};
    kn_status status = open_course(&lessons, error);
    if (status == KN_OK)
        status = run_course(&lessons, error);
    cortex_close(&lessons.pupil);
    cortex_close(&lessons.reference);
    return status;
}

kn_status cortex_study_learning(study_run *run, kn_error *error) {
    BENCH_TRY(study_begin(run, &view, error));
    hypercolumn *newborn = cortex_newborn(DIGIT_FIELDS, run->asked.seed);
    uint8_t *fields = malloc((run->training.count + run->testing.count) * PADDED_PIXELS);
    const kn_status status =
        newborn && fields ? run_on(run, newborn, fields, error) : BENCH_FAIL_MEMORY(error);
    free(fields);
    free(newborn);
    return status;
}
