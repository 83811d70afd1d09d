/* The perceptron learns digits. Validation chooses the epoch and the net; the test set is read
 * once, by the net that was chosen. */
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/text.h"
#include "studies/mlp/study.h"

enum {
    PIXELS = 28 * 28,
    CLASSES = 10,
    ALL_FRAMES = 60000,
    VALIDATING_SHARE = 6,
    BATCH = 64,
    READ_BATCH = 10000,
    EPOCHS = 8,
    STEPPED_FRAMES = 64 * BATCH,
    CHECKED_STEPS = 3
};

static const float first_rates[MLP_MOST_LAYERS] = {0.5f, 1, 2};
static const uint64_t usual_hidden[] = {MLP_HIDDEN, 0};

static kn_status shape_for(mlp_shape *shape, uint32_t layers, uint32_t hidden, kn_error *error) {
    uint32_t neurons[MLP_MOST_LAYERS] = {hidden, hidden / 2};
    neurons[layers - 1] = CLASSES;
    return mlp_shape_for(shape, PIXELS, neurons, layers, error);
}

/* The examples are there twice, and so are the weights of the best net and of the one in hand. */
double mlp_bytes_for_hidden(uint64_t hidden) {
    mlp_shape shape;
    kn_error unused;
    if (shape_for(&shape, MLP_MOST_LAYERS, (uint32_t)hidden, &unused) != KN_OK)
        return 0;
    size_t floats = 2 * shape.weights + (size_t)2 * ALL_FRAMES * shape.layers[0].depth;
    return (double)(mlp_bytes(&shape, (mlp_batches){{BATCH, READ_BATCH}}) + floats * sizeof(float));
}

mlp_frames mlp_frames_of(const digits *data) {
    return (mlp_frames){data->frames, (uint32_t)data->count, data->width, data->height};
}

/* Shuffled, since a file may be sorted by class. */
static kn_status take_digits(const digits *data, uint64_t seed, mlp_problem *problem,
                             kn_error *error) {
    const mlp_frames frames = mlp_frames_of(data);
    const uint64_t key = kn_key(seed, KN_FOR_AUGMENT, 0);
    uint32_t *order = calloc(frames.count, sizeof *order);
    if (!order)
        return KN_FAIL_MEMORY(error, "the study");
    for (uint32_t i = 0; i < frames.count; i++) {
        uint32_t other = kn_draw_below(key, i, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (uint32_t i = 0; i < problem->examples.count; i++) {
        mlp_examples one = mlp_some_examples(&problem->shape, problem->examples, i, 1);
        mlp_features(&frames, order[i], one.rows);
        *one.labels = data->labels[order[i]];
    }
    free(order);
    return KN_OK;
}

kn_status mlp_digit_problem(study_run *run, uint32_t layers, uint32_t hidden, uint32_t most,
                            mlp_problem *problem, kn_error *error) {
    *problem = (mlp_problem){.batch = BATCH, .rate = first_rates[layers - 1]};
    KN_TRY(study_load_digits(run, error));
    if (run->training.count < VALIDATING_SHARE)
        return KN_FAIL(error, KN_ERR_LIMIT, "mlp: it takes %d training frames or more, not %zu",
                       VALIDATING_SHARE, run->training.count);
    problem->examples.count = (uint32_t)KN_MIN(most, run->training.count);
    KN_TRY(shape_for(&problem->shape, layers, hidden, error));
    KN_TRY(mlp_problem_make(problem, run->asked.seed, error));
    return take_digits(&run->training, run->asked.seed, problem, error);
}

static kn_status train_net(mlp_net *net, mlp_training_plan *plan, mlp_problem *problem,
                           mlp_fit_result *fitted, kn_error *error) {
    const mlp_examples all = problem->examples;
    const mlp_examples trained = mlp_some_examples(&problem->shape, all, 0, fitted->trained);
    const mlp_examples rest = mlp_some_examples(&problem->shape, all, fitted->trained, all.count);
    KN_TRY(mlp_place_examples(net, trained, &plan->training, error));
    KN_TRY(mlp_place_validation(net, rest, &plan->validation, error));
    const double start = timing_now();
    KN_TRY(mlp_train(net, plan, problem->weights, &fitted->progress, error));
    fitted->seconds = timing_now() - start;
    return KN_OK;
}

kn_status mlp_fit(const study_run *run, study_config config, uint32_t epochs, mlp_problem *problem,
                  mlp_fit_result *fitted, kn_error *error) {
    const kn_graph_settings settings = study_settings(run, config);
    mlp_training_plan plan = {.epochs = epochs, .rate = problem->rate, .seed = run->asked.seed};
    fitted->validated = problem->examples.count / VALIDATING_SHARE;
    fitted->trained = problem->examples.count - fitted->validated;
    mlp_batches batches = {{problem->batch, KN_MIN(fitted->validated, READ_BATCH)}};
    mlp_net net;
    kn_status status =
        mlp_open(&net, &problem->shape, batches, mlp_best_kernels(), &settings, error);
    if (status == KN_OK)
        status = train_net(&net, &plan, problem, fitted, error);
    mlp_close(&net);
    return status;
}

/* The nets so far, and the best of them, whose examples are gone. */
typedef struct selection {
    study_config config;
    uint32_t epochs;
    mlp_problem best;
    double accuracy;
} selection;

static kn_status add_epochs(study_run *run, const selection *all, const mlp_shape *shape,
                            const mlp_fit_result *fitted, kn_error *error) {
    report_row row = report_blank_row();
    row.layers = shape->count;
    mlp_name_layers(shape, row.variant, sizeof row.variant);
    KN_SET_TEXT(row.backend, all->config.backend);
    KN_SET_TEXT(row.schedule, all->config.schedule);
    for (uint32_t epoch = 0; epoch < all->epochs; epoch++) {
        row.epoch = epoch + 1;
        row.accuracy = (double)fitted->progress.right[epoch] / fitted->validated;
        if (epoch + 1 == all->epochs) {
            row.seconds = fitted->seconds;
            row.rate = row.epoch * fitted->trained / fitted->seconds;
        }
        KN_TRY(study_add(run, &row, error));
    }
    return KN_OK;
}

static kn_status add_candidate(study_run *run, selection *all, mlp_problem *problem,
                               kn_error *error) {
    mlp_fit_result fitted;
    KN_TRY(mlp_fit(run, all->config, all->epochs, problem, &fitted, error));
    double accuracy = (double)fitted.progress.right[fitted.progress.best_epoch] / fitted.validated;
    if (!all->best.weights || accuracy > all->accuracy) {
        mlp_problem_free(&all->best);
        all->best = (mlp_problem){.shape = problem->shape, .weights = problem->weights};
        all->accuracy = accuracy;
        problem->weights = NULL;
    }
    return add_epochs(run, all, &problem->shape, &fitted, error);
}

static kn_status try_net(study_run *run, selection *all, uint32_t layers, uint64_t hidden,
                         kn_error *error) {
    if (!study_fits(run, hidden, mlp_bytes_for_hidden))
        return KN_OK;
    mlp_problem problem;
    kn_status status =
        mlp_digit_problem(run, layers, (uint32_t)hidden, ALL_FRAMES, &problem, error);
    if (status == KN_OK)
        status = add_candidate(run, all, &problem, error);
    mlp_problem_free(&problem);
    return status;
}

static kn_status test_net(study_run *run, mlp_net *net, const float *weights, kn_error *error) {
    const mlp_frames frames = mlp_frames_of(&run->testing);
    const size_t depth = net->plan.shape.layers[0].depth;
    mlp_examples test = {.count = frames.count};
    KN_TRY(kn_graph_alloc(net->graph, KN_MEMORY_OF_HOST, test.count * depth * sizeof(float),
                          &test.rows, error));
    KN_TRY(kn_graph_alloc(net->graph, KN_MEMORY_OF_HOST, test.count, &test.labels, error));
    for (uint32_t i = 0; i < test.count; i++)
        mlp_features(&frames, i, test.rows + i * depth);
    KN_TRY(mlp_set_weights(net, MLP_READER, weights, error));
    KN_TRY(mlp_post_reading(net, test, 0, error));
    KN_TRY(mlp_wait(net, MLP_READER, error));
    double share =
        (double)mlp_count_right(test.labels, run->testing.labels, test.count) / test.count;
    char name[32];
    mlp_name_layers(&net->plan.shape, name, sizeof name);
    study_find(run, "test accuracy of the net that validated best", "not given", share,
               "%.2f%% (%s)", 100 * share, name);
    return KN_OK;
}

static kn_status select_net(study_run *run, selection *all, kn_error *error) {
    const study_numbers sizes = study_numbers_or(&run->asked.sizes, usual_hidden);
    KN_TRY(try_net(run, all, 1, MLP_LEAST_SIZE, error));
    for (size_t i = 0; i < sizes.count; i++)
        for (uint32_t layers = 2; layers <= MLP_MOST_LAYERS; layers++)
            KN_TRY(try_net(run, all, layers, sizes.values[i], error));
    if (!all->best.weights)
        return KN_OK;
    const kn_graph_settings settings = study_settings(run, all->config);
    mlp_net net;
    kn_status status = mlp_open(&net, &all->best.shape, (mlp_batches){{0, READ_BATCH}},
                                mlp_best_kernels(), &settings, error);
    if (status == KN_OK)
        status = test_net(run, &net, all->best.weights, error);
    mlp_close(&net);
    return status;
}

kn_status mlp_run_learn(study_run *run, kn_error *error) {
    static const report_view view = {
        "learn",
        "mlp: training on digits",
        "Accuracy is on the validation set: one sixth of the training set, held out.",
        "variant backend schedule epoch accuracy seconds per_second",
        .plots = {{"epoch", "accuracy"}},
        .series = "variant"};
    selection all = {.epochs = run->asked.epochs ? run->asked.epochs : EPOCHS};
    if (!mlp_choose_config(run, "cuda", &all.config) &&
        !mlp_choose_config(run, "cpu", &all.config)) {
        report_skip(&run->results,
                    "mlp: learning digits takes a schedule of the cpu or cuda back end");
        return KN_OK;
    }
    KN_TRY(report_begin(&run->results, &view, error));
    kn_status status = select_net(run, &all, error);
    mlp_problem_free(&all.best);
    return status;
}

static kn_status time_steps(study_run *run, uint64_t hidden, kn_error *error) {
    mlp_problem problem;
    study_case which = {.system = &mlp_stepping,
                        .problem = &problem,
                        .size = (double)hidden,
                        .checked_steps = CHECKED_STEPS};
    study_rows rows;
    kn_status status = mlp_digit_problem(run, 2, (uint32_t)hidden, STEPPED_FRAMES, &problem, error);
    if (status == KN_OK) {
        problem.batch = KN_MIN(problem.batch, problem.examples.count);
        problem.examples.count -= problem.examples.count % problem.batch;
        which.work = problem.batch;
        status = study_try_all(run, &which, true, &rows, error);
    }
    study_case_free(&which);
    mlp_problem_free(&problem);
    return status;
}

kn_status mlp_run_steps(study_run *run, kn_error *error) {
    static const report_view view = {
        .name = "steps",
        .title = "mlp: training time for a batch of 64 digits",
        .remark = "The net has two layers, and the size is the number of hidden neurons.",
        .shown = "size backend schedule step_us interval per_second speedup launch_share "
                 "difference check"};
    const study_numbers sizes = study_numbers_or(&run->asked.sizes, usual_hidden);
    KN_TRY(report_begin(&run->results, &view, error));
    for (size_t i = 0; i < sizes.count; i++)
        if (study_fits(run, sizes.values[i], mlp_bytes_for_hidden))
            KN_TRY(time_steps(run, sizes.values[i], error));
    return KN_OK;
}
