/* The perceptron. Each test of a back end runs on the CPU, and again on the GPU if there is one. */
#include <math.h>
#include <stdlib.h>

#include "studies/common/gpu_kernels.h"
#include "studies/mlp/problem.h"
#include "studies/mlp/published.h"
#include "studies/mlp/stream.h"
#include "studies/mlp/train.h"
#include "tests/support/check.h"

static const char *const schedules[] = {"lockstep", "pipelined", "queue", "queue-follow", "graph"};

typedef struct sizes {
    uint32_t inputs, layers, neurons[MLP_MOST_LAYERS], examples, batch;
} sizes;

/* Sizes at and around the padding, short last batches, slices, and layers of several tiles. */
static const sizes awkward[] = {
    {1, 1, {1}, 2, 1},          {15, 1, {10}, 7, 4},         {16, 2, {32, 3}, 20, 13},
    {47, 2, {33, 35}, 45, 37},  {50, 3, {70, 31, 8}, 17, 8}, {20000, 2, {5, 2}, 2, 1},
    {2100, 2, {40, 4}, 19, 10}, {9, 3, {1100, 40, 3}, 4, 3},
};

static mlp_problem problem_of(sizes given) {
    mlp_problem problem = {.examples.count = given.examples, .batch = given.batch, .rate = 0.25f};
    assert_ok(
        mlp_shape_for(&problem.shape, given.inputs, given.neurons, given.layers, &test_error));
    assert_ok(mlp_problem_make(&problem, 7, &test_error));
    mlp_draw_noise(&problem, 7);
    return problem;
}

static float *weights_of(const mlp_problem *problem) {
    float *copy = calloc(problem->shape.weights + MLP_MOST_LAYERS, sizeof *copy);
    assert_non_null(copy);
    return memcpy(copy, problem->weights, problem->shape.weights * sizeof *copy);
}

static kn_graph_settings settings_for(const char *backend, size_t schedule) {
    if (strcmp(backend, "cuda") == 0)
        require_gpu();
    kn_graph_settings settings;
    kn_graph_defaults(&settings, sizeof settings);
    settings.backend = backend;
    settings.schedule = schedules[schedule];
    settings.threads = 1 + (uint32_t)schedule % 3;
    return settings;
}

static mlp_kernels kernels_named(const char *name) {
    return (mlp_kernels){name, mlp_gpu_kernels()};
}

static size_t schedules_of(const char *backend) {
    return KN_COUNT(schedules) - (strcmp(backend, "cpu") == 0);
}

static float *reference_steps(const mlp_problem *problem, uint32_t steps) {
    mlp_reference net;
    assert_ok(mlp_reference_open(&net, &problem->shape, weights_of(problem), problem->batch,
                                 &test_error));
    for (uint32_t step = 0; step < steps; step++)
        mlp_reference_learn(&net, mlp_batch_at(problem, problem->examples, step), problem->rate);
    mlp_reference_close(&net);
    return net.weights;
}

/* NULL if the processor lacks the kernels. */
static float *graph_steps(const mlp_problem *problem, uint32_t steps, const char *kernels,
                          kn_graph_settings settings) {
    mlp_net net;
    mlp_examples placed;
    kn_status status = mlp_open(&net, &problem->shape, (mlp_batches){{problem->batch, 0}},
                                kernels_named(kernels), &settings, &test_error);
    if (status == KN_ERR_UNAVAILABLE && strncmp(kernels, "avx", 3) == 0)
        return NULL;
    assert_ok(status);
    float *weights = weights_of(problem);
    assert_ok(mlp_place_examples(&net, problem->examples, &placed, &test_error));
    assert_ok(mlp_set_weights(&net, MLP_LEARNER, weights, &test_error));
    for (uint32_t i = 0; i < steps; i++)
        assert_ok(
            mlp_post_step(&net, mlp_batch_at(problem, placed, i), problem->rate, &test_error));
    assert_ok(mlp_get_weights(&net, MLP_LEARNER, weights, &test_error));
    mlp_close(&net);
    return weights;
}

static void assert_same_change(const mlp_problem *problem, float *found, uint32_t steps) {
    float *expected = reference_steps(problem, steps);
    mlp_measure_change(problem, expected);
    mlp_measure_change(problem, found);
    for (size_t i = 0; i < problem->shape.weights + problem->shape.count; i++)
        if (!(fabsf(found[i] - expected[i]) <= MLP_CHANGE_TOLERANCE))
            fail_msg("%u inputs: change %zu is %g, not %g", problem->shape.layers[0].inputs, i,
                     found[i], expected[i]);
    free(expected);
    free(found);
}

static void every_schedule_takes_the_references_steps(void **state) {
    const kn_graph_settings lockstep = settings_for(*state, 0);
    for (size_t i = 0; i < KN_COUNT(awkward); i++) {
        mlp_problem problem = problem_of(awkward[i]);
        float *first = graph_steps(&problem, 3, "auto", lockstep);
        for (size_t schedule = 1; schedule < schedules_of(*state); schedule++) {
            float *other = graph_steps(&problem, 3, "auto", settings_for(*state, schedule));
            assert_memory_equal(other, first, problem.shape.weights * sizeof *first);
            free(other);
        }
        assert_same_change(&problem, first, 3);
        mlp_problem_free(&problem);
    }
}

static void every_set_of_kernels_takes_the_references_steps(void **state) {
    (void)state;
    const char *const sets[] = {"portable", "avx2", "avx512"};
    for (size_t i = 0; i < KN_COUNT(awkward) * KN_COUNT(sets); i++) {
        mlp_problem problem = problem_of(awkward[i / KN_COUNT(sets)]);
        float *found = graph_steps(&problem, 3, sets[i % KN_COUNT(sets)], settings_for("cpu", 0));
        if (found)
            assert_same_change(&problem, found, 3);
        mlp_problem_free(&problem);
    }
}

static double gradient_error(const mlp_problem *problem, float *stepped) {
    mlp_reference judge;
    assert_ok(mlp_reference_open(&judge, &problem->shape, problem->weights, 1, &test_error));
    double error =
        mlp_gradient_error(&judge, problem->examples, problem->rate, stepped, UINT32_MAX);
    mlp_reference_close(&judge);
    free(stepped);
    return error;
}

static void a_step_goes_down_the_numerical_gradient(void **state) {
    const kn_graph_settings settings = settings_for(*state, 2);
    for (uint32_t layers = 1; layers <= MLP_MOST_LAYERS; layers++) {
        mlp_problem problem = problem_of((sizes){17, layers, {9, 7, 4}, 3, 3});
        assert_true(gradient_error(&problem, reference_steps(&problem, 1)) <
                    MLP_GRADIENT_TOLERANCE);
        assert_true(gradient_error(&problem, graph_steps(&problem, 1, "auto", settings)) <
                    MLP_GRADIENT_TOLERANCE);
        mlp_problem_free(&problem);
    }
}

static void the_gradient_check_sees_one_bias_left_out_or_nan(void **state) {
    (void)state;
    mlp_problem problem = problem_of((sizes){17, 3, {9, 7, 4}, 3, 3});
    for (uint32_t i = 0; i < 2 * MLP_MOST_LAYERS; i++) {
        const mlp_layer *layer = &problem.shape.layers[i / 2];
        float *stepped = reference_steps(&problem, 1);
        stepped[layer->first_weight + layer->inputs * layer->width] = i % 2 ? NAN : 0;
        assert_false(gradient_error(&problem, stepped) < MLP_GRADIENT_TOLERANCE);
    }
    mlp_problem_free(&problem);
}

static void a_nan_is_not_hidden_by_the_sigmoid(void **state) {
    const kn_graph_settings settings = settings_for(*state, 0);
    mlp_problem problem = problem_of((sizes){4, 1, {2}, 1, 1});
    problem.weights[0] = NAN;
    problem.weights[1] = -1e30f;
    float *stepped = graph_steps(&problem, 1, "auto", settings);
    assert_true(isnan(stepped[MLP_WIDTH_STEP]));
    assert_true(fabsf(stepped[MLP_WIDTH_STEP + 1] - problem.weights[MLP_WIDTH_STEP + 1]) < 1e-6f);
    free(stepped);
    mlp_problem_free(&problem);
}

static uint8_t reference_answer(const mlp_problem *problem, float *weights, const float *row) {
    mlp_reference net;
    assert_ok(mlp_reference_open(&net, &problem->shape, weights, 1, &test_error));
    const double *outputs = mlp_reference_respond(&net, row);
    uint8_t best = 0;
    for (uint32_t each = 1; each < mlp_last_layer(&problem->shape)->neurons; each++)
        best = outputs[each] > outputs[best] ? (uint8_t)each : best;
    mlp_reference_close(&net);
    return best;
}

static float *trained(const mlp_problem *problem, mlp_examples held_out, kn_graph_settings settings,
                      mlp_progress *progress) {
    mlp_net net;
    mlp_training_plan plan = {.epochs = 6, .rate = 2, .seed = 3};
    float *weights = weights_of(problem);
    assert_ok(mlp_open(&net, &problem->shape, (mlp_batches){{problem->batch, 50}},
                       kernels_named("auto"), &settings, &test_error));
    assert_ok(mlp_place_examples(&net, problem->examples, &plan.training, &test_error));
    assert_ok(mlp_place_validation(&net, held_out, &plan.validation, &test_error));
    assert_ok(mlp_train(&net, &plan, weights, progress, &test_error));
    mlp_close(&net);
    return weights;
}

/* The class is which of the first three inputs is largest, and the held-out truths are moved on by
 * `twist` classes. Twisted, it gets worse as the net learns, so an early epoch must be kept. */
static mlp_progress train_every_way(const char *backend, uint8_t twist) {
    const kn_graph_settings lockstep = settings_for(backend, 0);
    mlp_problem problem = problem_of((sizes){4, 2, {8, 3}, 120, 9});
    uint8_t truths[120];
    const mlp_examples held_out = {problem.examples.rows, truths, sizeof truths};
    for (uint32_t i = 0; i < held_out.count; i++) {
        const float *row = mlp_some_examples(&problem.shape, held_out, i, 1).rows;
        problem.examples.labels[i] = row[2] > fmaxf(row[0], row[1]) ? 2 : row[1] > row[0];
        truths[i] = (problem.examples.labels[i] + twist) % 3;
    }
    mlp_progress first = {0}, other = {0};
    float *best = trained(&problem, held_out, lockstep, &first);
    for (size_t schedule = 1; schedule < schedules_of(backend); schedule++) {
        free(trained(&problem, held_out, settings_for(backend, schedule), &other));
        assert_memory_equal(&other, &first, sizeof first);
    }
    uint32_t right = 0;
    for (uint32_t i = 0; i < held_out.count; i++)
        right +=
            truths[i] == reference_answer(&problem, best,
                                          mlp_some_examples(&problem.shape, held_out, i, 1).rows);
    assert_int_equal(right, first.right[first.best_epoch]);
    free(best);
    mlp_problem_free(&problem);
    return first;
}

static void training_keeps_the_epoch_that_validates_best(void **state) {
    mlp_progress straight = train_every_way(*state, 0), twisted = train_every_way(*state, 1);
    assert_in_range(straight.right[straight.best_epoch], 100, 120);
    assert_true(straight.right[0] < straight.right[straight.best_epoch]);
    assert_true(twisted.right[5] < twisted.right[twisted.best_epoch]);
}

/* Frame i has about i dots, so the first ones are blank or lean as far as a frame can. */
static mlp_frames dotted_frames(uint32_t count, uint32_t width, uint32_t height) {
    uint8_t *pixels = calloc(count, width * height);
    assert_non_null(pixels);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t dot = 0; dot < i; dot++)
            pixels[i * width * height + kn_draw_below(kn_mix(i), dot, width * height)] =
                255 - dot % 3 * 100;
    return (mlp_frames){pixels, count, width, height};
}

static void features_have_the_references_bits(void **state) {
    (void)state;
    static float expected[KN_MAX_SIDE * KN_MAX_SIDE + 1], found[KN_COUNT(expected)];
    const uint32_t sides[][2] = {{28, 28}, {1, 1}, {64, 64}, {5, 64}, {64, 3}};
    for (size_t size = 0; size < KN_COUNT(sides); size++) {
        mlp_frames frames = dotted_frames(100, sides[size][0], sides[size][1]);
        for (uint32_t i = 0; i < frames.count; i++) {
            mlp_reference_features(&frames, i, expected);
            mlp_features(&frames, i, found);
            assert_memory_equal(found, expected, sizeof found);
        }
        free((void *)frames.pixels);
    }
}

static void assert_stream_answers(const mlp_problem *problem, const mlp_frames *frames,
                                  kn_graph_settings settings, bool overlaps,
                                  const uint8_t *expected) {
    const kn_workload workload = mlp_features_workload(frames);
    const kn_graph_settings on_cpu = settings_for("cpu", 2);
    kn_graph *features;
    mlp_net net;
    mlp_stream stream;
    assert_ok(mlp_open(&net, &problem->shape, (mlp_batches){{0, 70}}, kernels_named("auto"),
                       &settings, &test_error));
    assert_ok(mlp_set_weights(&net, MLP_READER, problem->weights, &test_error));
    assert_ok(kn_graph_open(&workload, &on_cpu, &features, &test_error));
    assert_ok(mlp_stream_place(&stream, &net, features, frames->count, &test_error));
    assert_ok(mlp_stream_run(&stream, kn_ceil_div(frames->count, 70), overlaps, &test_error));
    assert_memory_equal(stream.answers, expected, frames->count);
    kn_graph_close(features);
    mlp_close(&net);
}

static void a_stream_gives_the_references_answers(void **state) {
    settings_for(*state, 0);
    uint8_t expected[300];
    mlp_problem problem = problem_of((sizes){20 * 20, 1, {10}, 1, 1});
    mlp_frames frames = dotted_frames(sizeof expected, 20, 20);
    uint32_t classes_seen = 0;
    for (uint32_t i = 0; i < frames.count; i++) {
        mlp_reference_features(&frames, i, problem.examples.rows);
        expected[i] = reference_answer(&problem, problem.weights, problem.examples.rows);
        classes_seen |= 1u << expected[i];
    }
    assert_true(__builtin_popcount(classes_seen) > 5);
    for (size_t config = 0; config < 2 * schedules_of(*state); config++)
        assert_stream_answers(&problem, &frames, settings_for(*state, config / 2), config % 2,
                              expected);
    free((void *)frames.pixels);
    mlp_problem_free(&problem);
}

static void what_does_not_fit_the_net_is_refused(void **state) {
    (void)state;
    const kn_graph_settings settings = settings_for("cpu", 0);
    const uint32_t neurons[] = {4, 300, 0, 4};
    mlp_shape shape;
    mlp_net net;
    assert_refused(mlp_shape_for(&shape, 9, neurons, 4, &test_error), KN_ERR_ARGUMENT,
                   "1 to 3 layers");
    assert_refused(mlp_shape_for(&shape, 0, neurons, 1, &test_error), KN_ERR_ARGUMENT, "inputs");
    assert_refused(mlp_shape_for(&shape, 9, neurons, 2, &test_error), KN_ERR_ARGUMENT, "1 to 256");
    assert_refused(mlp_shape_for(&shape, 9, neurons, 3, &test_error), KN_ERR_ARGUMENT, "layer 3");
    assert_ok(mlp_shape_for(&shape, 9, neurons, 1, &test_error));
    assert_ok(mlp_open(&net, &shape, (mlp_batches){{2, 0}}, kernels_named("auto"), &settings,
                       &test_error));
    const mlp_examples three = {.count = 3};
    assert_refused(mlp_post_step(&net, three, 1, &test_error), KN_ERR_ARGUMENT, "1 to 2 examples");
    assert_refused(mlp_post_reading(&net, three, 0, &test_error), KN_ERR_ARGUMENT, "reader");
    mlp_close(&net);
}

/* Two inputs, two hidden neurons, two classes, and one example of class 1 at the paper's rate.
 * Worked in double precision: the hidden outputs are 0.586618 and 0.450166, the outputs 0.526447
 * and 0.541610. */
static void a_step_gives_the_weights_worked_by_hand(void **state) {
    static const float before[2][3][2] = {{{0.1f, -0.2f}, {0.4f, 0.2f}, {0.05f, -0.1f}},
                                          {{0.3f, -0.5f}, {-0.6f, 0.8f}, {0.2f, 0.1f}}};
    static const double after[2][3][2] = {
        {{0.081224, -0.16621}, {0.390612, 0.216895}, {0.031224, -0.06621}},
        {{0.238235, -0.44622}, {-0.647398, 0.84127}, {0.094711, 0.191678}}};
    const kn_graph_settings settings = settings_for(*state, 0);
    mlp_problem problem = problem_of((sizes){2, 2, {2, 2}, 1, 1});
    problem.rate = 0.2f;
    problem.examples.rows[0] = 1;
    problem.examples.rows[1] = 0.5f;
    problem.examples.labels[0] = 1;
    size_t places[2][3];
    for (size_t i = 0; i < 6; i++) {
        places[i / 3][i % 3] = problem.shape.layers[i / 3].first_weight + i % 3 * MLP_WIDTH_STEP;
        memcpy(problem.weights + places[i / 3][i % 3], before[i / 3][i % 3], sizeof **before);
    }
    float *stepped[] = {reference_steps(&problem, 1), graph_steps(&problem, 1, "auto", settings)};
    for (size_t way = 0; way < KN_COUNT(stepped); way++) {
        for (size_t i = 0; i < 6; i++)
            for (size_t neuron = 0; neuron < 2; neuron++)
                assert_true(fabs(stepped[way][places[i / 3][i % 3] + neuron] -
                                 after[i / 3][i % 3][neuron]) < 2e-6);
        free(stepped[way]);
    }
    mlp_problem_free(&problem);
}

/* At 128×128 the paper's GPU takes 69 s and its OpenMP 23 s. At 256×256 they take 45 and 96. */
static void the_papers_gpu_wins_above_128_and_not_at_it(void **state) {
    (void)state;
    static const mlp_crossing expected[] = {
        {128, 256, 1024, 12.2}, {512, 1024, 2048, 2.8}, {32, 64, 512, 5.4}};
    static const double over_opencl[] = {6.4, 6.2, 5.9};
    for (size_t i = 0; i < KN_COUNT(expected); i++) {
        const mlp_published_table *paper = &mlp_published[i];
        const mlp_crossing openmp = mlp_published_crossing(paper, paper->openmp);
        const mlp_crossing opencl = mlp_published_crossing(paper, paper->cpu_opencl);
        assert_int_equal(openmp.last_loss, expected[i].last_loss);
        assert_int_equal(openmp.first_win, expected[i].first_win);
        assert_int_equal(opencl.first_win, expected[i].first_win);
        assert_int_equal(openmp.largest, expected[i].largest);
        assert_true(fabs(openmp.gain - expected[i].gain) < 0.05);
        assert_true(fabs(opencl.gain - over_opencl[i]) < 0.05);
    }
}

static void a_win_counts_only_above_every_loss_and_tie(void **state) {
    (void)state;
    const uint64_t sides[] = {64, 8, 128, 16, 32};
    mlp_crossing found = mlp_crossing_of(sides, (double[]){3, 2, NAN, 1, 1.5}, 5);
    assert_int_equal(found.last_loss, 16);
    assert_int_equal(found.first_win, 32);
    assert_int_equal(found.largest, 64);
    assert_true(found.gain == 3);
    assert_int_equal(mlp_crossing_of(sides, (double[]){0.9, 2}, 2).first_win, 0);
    found = mlp_crossing_of(sides, (double[]){NAN, NAN}, 2);
    assert_true(!found.first_win && !found.last_loss && isnan(found.gain));
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        ON_CPU_AND_GPU(every_schedule_takes_the_references_steps),
        ON_CPU_AND_GPU(a_step_goes_down_the_numerical_gradient),
        ON_CPU_AND_GPU(a_step_gives_the_weights_worked_by_hand),
        ON_CPU_AND_GPU(a_nan_is_not_hidden_by_the_sigmoid),
        ON_CPU_AND_GPU(training_keeps_the_epoch_that_validates_best),
        ON_CPU_AND_GPU(a_stream_gives_the_references_answers),
        cmocka_unit_test(every_set_of_kernels_takes_the_references_steps),
        cmocka_unit_test(the_gradient_check_sees_one_bias_left_out_or_nan),
        cmocka_unit_test(features_have_the_references_bits),
        cmocka_unit_test(the_papers_gpu_wins_above_128_and_not_at_it),
        cmocka_unit_test(a_win_counts_only_above_every_loss_and_tie),
        cmocka_unit_test(what_does_not_fit_the_net_is_refused),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return run_all_tests(tests, NULL, NULL);
}
