/* kenyon study feedforward: the four-layer net, trained here and then run on each schedule. */
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "studies/common/gpu_kernels.h"
#include "studies/feedforward/feedforward.h"
#include "studies/layers/study.h"

enum { TIMED_DIGITS = 1024, STRETCH = 5000, STRETCHES = 4, BLOCKS_PER_SM = 4 };
#define FIRST_RATE 0.01f

static kn_status open_system(void *instance, const void *problem, layers_form form,
                             const kn_graph_settings *settings, kn_error *error) {
    return feedforward_open(instance, problem, form, settings, error);
}

static kn_status run_system(void *instance, uint64_t steps, kn_error *error) {
    return feedforward_run(instance, steps, error);
}

static kn_status give_result(void *instance, study_result *result, kn_error *error) {
    return feedforward_scores(instance, &result->floats, &result->float_count, error);
}

static const layers_system net_system = {sizeof(feedforward), open_system,           run_system,
                                         give_result,         FEEDFORWARD_TOLERANCE, BLOCKS_PER_SM};

static kn_status try_size(study_run *run, uint64_t size, layers_experiment experiment,
                          const void *data, kn_error *error) {
    feedforward_problem problem = *(const feedforward_problem *)data;
    problem.batch = (uint32_t)size;
    const study_case which = {.problem = &problem,
                              .size = (double)size,
                              .checked_steps = size == 1 ? NET_KEPT_STEPS : LAYER_BUFFERS + 2,
                              .work = (double)size};
    return layers_try(run, &net_system, which, experiment, NULL, error);
}

/* The scores are there three times: the reference's, the system's and their copy. */
static double bytes_for(uint64_t size) {
    return (double)size * sizeof(float) *
           (LAYER_BUFFERS * net_plan_make().activations + 3 * NET_KEPT_STEPS * NET_CLASSES);
}

static const report_view views[] = LAYERS_VIEWS(
    "feedforward", "The size is the number of digits classified in a step.", "per_second");

static const layers_study experiments = {views, (const uint64_t[]){1, 32, 0}, bytes_for, try_size};

static const report_view training_view = {
    "learning", "feedforward: training on one core",
    "The size is the number of digits trained on. Accuracy is on the test set.",
    .shown = "size accuracy"};

static kn_status add_accuracy(study_run *run, float *weights, size_t seen, kn_error *error) {
    const digits *held_out = &run->testing;
    report_row row = report_blank_row();
    row.size = (double)seen;
    KN_TRY(net_pass(weights, held_out->frames, held_out->labels, held_out->count, 0, &row.accuracy,
                    error));
    study_find(run, "accuracy of the trained net", "", row.accuracy, "%.1f%%", 100 * row.accuracy);
    return study_add(run, &row, error);
}

/* The rate falls in even steps, a stretch of digits at a time. */
static kn_status train(study_run *run, float *weights, kn_error *error) {
    const digits *training = &run->training;
    const size_t all = run->asked.epochs ? run->asked.epochs * training->count
                                         : KN_MIN(training->count, (size_t)STRETCHES * STRETCH);
    KN_TRY(report_begin(&run->results, &training_view, error));
    for (size_t seen = 0, count; seen < all; seen += count) {
        const size_t first = seen % training->count;
        double accuracy;
        count = KN_MIN(KN_MIN(all - seen, training->count - first), STRETCH);
        KN_TRY(net_pass(weights, training->frames + first * training->pixels,
                        training->labels + first, count,
                        FIRST_RATE * (float)(all - seen) / (float)all, &accuracy, error));
    }
    return add_accuracy(run, weights, all, error);
}

static kn_status run_on(study_run *run, float *weights, float *inputs, kn_error *error) {
    const digits *held_out = &run->testing;
    const feedforward_problem problem = {weights, inputs,
                                         (uint32_t)KN_MIN(held_out->count, TIMED_DIGITS), 0,
                                         feedforward_gpu_kernels()};
    for (size_t i = 0; i < problem.digits; i++)
        net_pad(held_out->frames + i * held_out->pixels, inputs + i * NET_INPUTS);
    if (study_wants_experiment(run, training_view.name))
        KN_TRY(train(run, weights, error));
    KN_TRY(layers_run_experiments(run, &experiments, &problem, error));
    find_forms(run, NULL, "about 0.33× (nearly 3 times slower)", "1.10 to 1.16×");
    return KN_OK;
}

static kn_status run_study(study_run *run, kn_error *error) {
    KN_TRY(study_load_digits(run, error));
    float *weights = net_initial_weights(run->asked.seed);
    float *inputs = malloc(sizeof(float) * TIMED_DIGITS * NET_INPUTS);
    const kn_status status = weights && inputs ? run_on(run, weights, inputs, error)
                                               : KN_FAIL_MEMORY(error, "the study");
    free(inputs);
    free(weights);
    return status;
}

static kn_status check_request(study_run *run, kn_error *error) {
    return study_check_sizes(run, 1, FEEDFORWARD_MOST_BATCH, bytes_for, error);
}

const study feedforward_study = {"feedforward", "learning,schedules,forms,blocks", check_request,
                                 run_study};
