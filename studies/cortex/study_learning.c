/* Whether the cortex learns: the purity of its top units on digits that it never learned from. */
#include <math.h>
#include <stdlib.h>

#include "studies/common/gpu_kernels.h"
#include "studies/common/measure.h"
#include "studies/cortex/study.h"

static const report_view view = {
    "learning",
    "cortex: learning without labels",
    "The size is the digits seen. Accuracy is purity: the share of held-out digits whose top unit "
    "answers to that digit more than to any other.",
    "size backend schedule accuracy check",
    .plots = {{"size", "accuracy"}},
    .series = "backend"};

static const size_t early_evaluations[] = {0, 100, 1000, 10000};

typedef struct training_run {
    study_run *run;
    cortex_problem problem; /* its digits are the training ones, then the held-out ones */
    cortex learner, reference;
    uint64_t seen;
} training_run;

static kn_status train(const training_run *training, cortex *learner, uint64_t until,
                       kn_error *error) {
    const size_t in_pass = training->run->training.count;
    for (uint64_t seen = training->seen, count; seen < until; seen += count) {
        learner->next_image = (uint32_t)(seen % in_pass);
        count = LEAST(until - seen, in_pass - learner->next_image);
        BENCH_TRY(cortex_show(learner, count, true, error));
    }
    return KN_OK;
}

static kn_status train_and_test(const training_run *training, cortex *learner, uint64_t until,
                                cortex_state *state, kn_error *error) {
    BENCH_TRY(train(training, learner, until, error));
    learner->next_image = (uint32_t)training->run->training.count;
    BENCH_TRY(cortex_show(learner, training->run->testing.count, false, error));
    return cortex_look(learner, state, error);
}

static kn_status check_learner(training_run *training, uint64_t until, const cortex_state *state,
                               report_row *row, kn_error *error) {
    cortex_state expected;
    kn_graph_info info;
    BENCH_TRY(train_and_test(training, &training->reference, until, &expected, error));
    kn_graph_describe(training->learner.stack.graph, &info, sizeof info);
    SET_TEXT(row->backend, info.backend);
    SET_TEXT(row->schedule, info.schedule);
    SET_TEXT(row->check, memcmp(expected.columns, state->columns, state->bytes) ? "DIFFERS" : "ok");
    return KN_OK;
}

static kn_status evaluate(training_run *training, uint64_t until, cortex_purity *found,
                          kn_error *error) {
    study_run *run = training->run;
    report_row row = report_blank_row();
    cortex_state state;
    BENCH_TRY(train_and_test(training, &training->learner, until, &state, error));
    SET_TEXT(row.backend, "scalar");
    if (training->learner.stack.graph)
        BENCH_TRY(check_learner(training, until, &state, &row, error));
    *found = cortex_purity_of(state.answers + run->training.count, run->testing.labels,
                              run->testing.count);
    row.size = (double)(training->seen = until);
    row.accuracy = found->purity;
    return study_add(run, &row, error);
}

static void find_purity(study_run *run, const char *what, cortex_purity found) {
    study_find(run, what, "", found.purity, "%.1f%%; %u units, %u digits", 100 * found.purity,
               found.units, found.digits);
}

static kn_status run_training(training_run *training, kn_error *error) {
    study_run *run = training->run;
    const uint64_t all = (uint64_t)run->training.count * KN_MAX(run->asked.epochs, 1);
    cortex_purity found;
    for (size_t i = 0; i < COUNT_OF(early_evaluations) && early_evaluations[i] < all; i++) {
        BENCH_TRY(evaluate(training, early_evaluations[i], &found, error));
        if (i == 0)
            find_purity(run, "purity of the top units, untrained", found);
    }
    BENCH_TRY(evaluate(training, all, &found, error));
    find_purity(run, "purity of the top units, trained", found);
    return KN_OK;
}

/* The learner runs on the best back end that is wanted. */
static kn_status open_training(training_run *training, kn_error *error) {
    const study_run *run = training->run;
    const kn_graph_settings settings =
        study_settings(run, (study_config){.backend = run->has_gpu ? "cuda" : "cpu", "queue"});
    BENCH_TRY(
        cortex_open(&training->reference, &training->problem, LAYERS_OVERLAPPED, NULL, error));
    return cortex_open(&training->learner, &training->problem, LAYERS_OVERLAPPED,
                       study_wants_backend(run, settings.backend) ? &settings : NULL, error);
}

static kn_status run_on(study_run *run, const hypercolumn *initial, uint8_t *fields,
                        kn_error *error) {
    cortex_pad(run->training.frames, run->training.count, fields);
    cortex_pad(run->testing.frames, run->testing.count,
               fields + run->training.count * PADDED_PIXELS);
    training_run training = {
        .run = run,
        .problem = {.bottom = DIGIT_FIELDS,
                    .seed = run->asked.seed,
                    .initial = initial,
                    .fields = fields,
                    .digits = (uint32_t)(run->training.count + run->testing.count),
                    .gpu_kernels = cortex_gpu_kernels()}};
    kn_status status = open_training(&training, error);
    if (status == KN_OK)
        status = run_training(&training, error);
    layers_close(&training.learner.stack);
    layers_close(&training.reference.stack);
    return status;
}

kn_status cortex_study_learning(study_run *run, kn_error *error) {
    BENCH_TRY(report_begin(&run->results, &view, error));
    hypercolumn *initial = cortex_initial_columns(DIGIT_FIELDS, run->asked.seed);
    uint8_t *fields = malloc((run->training.count + run->testing.count) * PADDED_PIXELS);
    const kn_status status =
        initial && fields ? run_on(run, initial, fields, error) : BENCH_FAIL_MEMORY(error);
    free(fields);
    free(initial);
    return status;
}
