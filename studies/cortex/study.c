/* kenyon study cortex: whether it learns, the schedules over sizes, and the cortices that the rate
 * would carry. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/text.h"
#include "studies/common/gpu_kernels.h"
#include "studies/cortex/cortex.h"
#include "studies/layers/study.h"

enum { TIMED_DIGITS = 4096, BLOCKS_PER_SM = 8, SMALL = 256 };

static kn_status open_system(void *instance, const void *problem, layers_form form,
                             const kn_graph_settings *settings, kn_error *error) {
    return cortex_open(instance, problem, form, settings, error);
}

static kn_status run_system(void *instance, uint64_t steps, kn_error *error) {
    return cortex_show(instance, steps, true, error);
}

static kn_status give_result(void *instance, study_result *result, kn_error *error) {
    cortex_state state;
    KN_TRY(cortex_look(instance, &state, error));
    *result = (study_result){.exact = state.columns, .exact_bytes = state.bytes};
    return KN_OK;
}

static const layers_system cortex_system = {sizeof(cortex), open_system, run_system,
                                            give_result,    0,           BLOCKS_PER_SM};

/* The initial columns, the reference, the system and its copy. Sizes round up to a power of 2. */
static double bytes_for(uint64_t size) {
    const double columns = 2 * exp2(ceil(log2((double)size)));
    return columns * (4 * sizeof(hypercolumn) + LAYER_BUFFERS * MINICOLUMNS);
}

static kn_status try_size(study_run *run, uint64_t size, layers_experiment experiment,
                          const void *data, kn_error *error) {
    cortex_problem problem = *(const cortex_problem *)data;
    hypercolumn *initial = cortex_initial_columns((uint32_t)size, problem.seed);
    if (!initial)
        return KN_FAIL_MEMORY(error, "the study");
    problem.bottom = (uint32_t)size;
    problem.initial = initial;
    const double synapses = (double)cortex_columns(problem.bottom) * sizeof initial->weights;
    const study_case which = {.problem = &problem,
                              .size = (double)size,
                              .checked_steps = LAYER_BUFFERS + 2 + (1 << 14) / size,
                              .work = synapses,
                              .bytes = synapses};
    const kn_status status = layers_try(run, &cortex_system, which, experiment, NULL, error);
    free(initial);
    return status;
}

static const report_view views[] = LAYERS_VIEWS(
    "cortex",
    "The size is the number of hypercolumns in the lowest level, and a step trains on one image.\n"
    "GB/s counts the weights read.",
    "gigabytes_per_second");

static const layers_study experiments = {
    views, (const uint64_t[]){16, 64, 256, 1024, 4096, 32768, 0}, bytes_for, try_size};

static void find_launch_shares(study_run *run) {
    const row_filter lockstep = {.backend = "cuda", .schedule = "lockstep", .variant = ""};
    const row_range launch = range_of_rows(run, lockstep, offsetof(report_row, launch_share));
    const row_range busy = range_of_rows(run, lockstep, offsetof(report_row, kernel_share));
    study_find(run, "lock-step's time in launch calls, cuda", "1.9 to 13.5%", launch.most,
               "%.1f to %.1f%%", 100 * launch.least, 100 * launch.most);
    study_find(run, "lock-step's time with no item running, cuda", "1.9 to 13.5%", 1 - busy.least,
               "%.1f to %.1f%%", 100 - 100 * busy.most, 100 - 100 * busy.least);
}

static void find_best_when_small(study_run *run) {
    double least = NAN, most = NAN;
    for (uint32_t size = DIGIT_FIELDS; size <= SMALL; size *= 2) {
        const double best = ROW_RANGE(run, speedup, "schedules", "cuda", .size = size).most;
        least = fmin(least, best);
        most = fmax(most, best);
    }
    study_find(run, "best schedule over lock-step at sizes up to 256, cuda", "", least,
               "%.1f to %.1f×", least, most);
    const row_range gain = ROW_RANGE(run, over_serial, "schedules", "cuda", .size = 0);
    study_find(run, "the GPU over the serial reference", "4 to 330×", gain.most, "%.2g to %.0f×",
               gain.least, gain.most);
}

static int decimals_for(double count) {
    return count < 1 ? 2 : count < 100 ? 1 : 0;
}

/* Both sides come from the paper's equation 3, ours with the measured rate in place of cores times
 * clock. Its table 1 is 6.7 times what that equation gives, so the table is only quoted. The
 * largest size gives the rate, since a cortex would not fit a cache. */
static void find_animals(study_run *run, const char *backend, const char *machines) {
    static const struct {
        const char *name, *in_table;
        double neurons;
    } animals[] = {{"rat", "4", 15e6},
                   {"cat", "64", 300e6},
                   {"chimpanzee", "1,325", 6200e6},
                   {"human", "2,458", 11500e6}};
    const double size = ROW_RANGE(run, size, "schedules", backend, .size = 0).most;
    const double rate = ROW_RANGE(run, rate, "schedules", backend, .size = size).most;
    const double gain = rate / CORTEX_TESLA_RATE;
    char what[sizeof run->findings->what], paper[sizeof run->findings->paper];
    snprintf(what, sizeof what, "synapses a second at size %.0f, %s", size, backend);
    snprintf(paper, sizeof paper, "%.0f G (a Tesla C1060's cores × clock)",
             CORTEX_TESLA_RATE / 1e9);
    study_find(run, what, paper, rate, "%.1f G", rate / 1e9);
    study_find(run, "that rate over a Tesla C1060's peak", "", gain, "%.2g×", gain);
    for (size_t i = 0; i < KN_COUNT(animals); i++) {
        const double ours = cortex_processors_for(animals[i].neurons, rate);
        const double theirs = cortex_processors_for(animals[i].neurons, CORTEX_TESLA_RATE);
        snprintf(what, sizeof what, "%s for a %s's cortex in real time", machines, animals[i].name);
        snprintf(paper, sizeof paper, "%.*f by its equation 3 (its table says %s)",
                 decimals_for(theirs), theirs, animals[i].in_table);
        study_find(run, what, paper, ours, "%.*f", decimals_for(ours), ours);
    }
}

static kn_status run_timed_experiments(study_run *run, kn_error *error) {
    const size_t count = KN_MIN(run->training.count, TIMED_DIGITS);
    uint8_t *fields = malloc(count * PADDED_PIXELS);
    if (!fields)
        return KN_FAIL_MEMORY(error, "the study");
    cortex_pad(run->training.frames, count, fields);
    const cortex_problem problem = {.seed = run->asked.seed,
                                    .fields = fields,
                                    .digits = (uint32_t)count,
                                    .gpu_kernels = cortex_gpu_kernels()};
    const kn_status status = layers_run_experiments(run, &experiments, &problem, error);
    free(fields);
    return status;
}

/* The purity of the top units, on digits that they never learned from. */
static const report_view learning_view = {
    "learning",
    "cortex: unsupervised learning",
    "The size is the number of digits trained on. Accuracy is purity: the share of test digits\n"
    "that belong to the most common class of their top-level unit.",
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
        count = KN_MIN(until - seen, in_pass - learner->next_image);
        KN_TRY(cortex_show(learner, count, true, error));
    }
    return KN_OK;
}

static kn_status train_and_test(const training_run *training, cortex *learner, uint64_t until,
                                cortex_state *state, kn_error *error) {
    KN_TRY(train(training, learner, until, error));
    learner->next_image = (uint32_t)training->run->training.count;
    KN_TRY(cortex_show(learner, training->run->testing.count, false, error));
    return cortex_look(learner, state, error);
}

static kn_status check_learner(training_run *training, uint64_t until, const cortex_state *state,
                               report_row *row, kn_error *error) {
    cortex_state expected;
    kn_graph_info info;
    KN_TRY(train_and_test(training, &training->reference, until, &expected, error));
    kn_graph_describe(training->learner.stack.graph, &info, sizeof info);
    KN_SET_TEXT(row->backend, info.backend);
    KN_SET_TEXT(row->schedule, info.schedule);
    KN_SET_TEXT(row->check,
                memcmp(expected.columns, state->columns, state->bytes) ? "DIFFERS" : "ok");
    return KN_OK;
}

static kn_status evaluate(training_run *training, uint64_t until, cortex_purity *found,
                          kn_error *error) {
    study_run *run = training->run;
    report_row row = report_blank_row();
    cortex_state state;
    KN_TRY(train_and_test(training, &training->learner, until, &state, error));
    KN_SET_TEXT(row.backend, "scalar");
    if (training->learner.stack.graph)
        KN_TRY(check_learner(training, until, &state, &row, error));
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
    for (size_t i = 0; i < KN_COUNT(early_evaluations) && early_evaluations[i] < all; i++) {
        KN_TRY(evaluate(training, early_evaluations[i], &found, error));
        if (i == 0)
            find_purity(run, "purity of the top units, untrained", found);
    }
    KN_TRY(evaluate(training, all, &found, error));
    find_purity(run, "purity of the top units, trained", found);
    return KN_OK;
}

/* The learner runs on the best back end that is wanted. */
static kn_status open_training(training_run *training, kn_error *error) {
    const study_run *run = training->run;
    const kn_graph_settings settings =
        study_settings(run, (study_config){.backend = run->has_gpu ? "cuda" : "cpu", "queue"});
    KN_TRY(cortex_open(&training->reference, &training->problem, LAYERS_OVERLAPPED, NULL, error));
    return cortex_open(&training->learner, &training->problem, LAYERS_OVERLAPPED,
                       study_wants_backend(run, settings.backend) ? &settings : NULL, error);
}

static kn_status learn_from(study_run *run, const hypercolumn *initial, uint8_t *fields,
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

static kn_status run_learning(study_run *run, kn_error *error) {
    KN_TRY(report_begin(&run->results, &learning_view, error));
    hypercolumn *initial = cortex_initial_columns(DIGIT_FIELDS, run->asked.seed);
    uint8_t *fields = malloc((run->training.count + run->testing.count) * PADDED_PIXELS);
    const kn_status status = initial && fields ? learn_from(run, initial, fields, error)
                                               : KN_FAIL_MEMORY(error, "the study");
    free(fields);
    free(initial);
    return status;
}

static kn_status run_study(study_run *run, kn_error *error) {
    KN_TRY(study_load_digits(run, error));
    if (study_wants_experiment(run, "learning"))
        KN_TRY(run_learning(run, error));
    KN_TRY(run_timed_experiments(run, error));
    find_launch_shares(run);
    find_best_when_small(run);
    find_forms(run, NULL, "wins up to size 2,048 at 1 block/SM; smallest only at 8", "up to 3.5×");
    find_animals(run, run->has_gpu ? "cuda" : "cpu", run->has_gpu ? "GPUs" : "machines like this");
    return KN_OK;
}

static kn_status check_request(study_run *run, kn_error *error) {
    KN_TRY(study_check_sizes(run, DIGIT_FIELDS, CORTEX_MOST_BOTTOM, bytes_for, error));
    for (size_t i = 0; i < run->asked.sizes.count; i++) {
        const uint64_t size = run->asked.sizes.values[i];
        if (size & (size - 1))
            return KN_FAIL(error, KN_ERR_ARGUMENT, "cortex: a size is a power of two, not %" PRIu64,
                           size);
    }
    return KN_OK;
}

const study cortex_study = {"cortex", "learning,schedules,forms,blocks", check_request, run_study};
