/* The four-layer net: its shape, that it learns, and that every configuration agrees. */
#include <math.h>
#include <stdlib.h>

#include "producers/pen/pen.h"
#include "studies/common/gpu_kernels.h"
#include "studies/common/measure.h"
#include "studies/feedforward/feedforward.h"
#include "tests/studies/layer_configs.h"

enum { SIDE = 28, TRAINING = 1000, HELD_OUT = 200, TIMED = 7, STEPS = LAYER_BUFFERS + 2 };

static uint8_t frames[TRAINING + HELD_OUT][SIDE * SIDE], labels[TRAINING + HELD_OUT];
static float inputs[TIMED][NET_INPUTS], *weights;
static double untrained;

static kn_status read_held_out(double *accuracy) {
    return net_pass(weights, frames[TRAINING], labels + TRAINING, HELD_OUT, 0, accuracy,
                    &test_error);
}

static int train(void **state) {
    (void)state;
    for (size_t i = 0; i < KN_COUNT(labels); i++)
        labels[i] = (uint8_t)kn_pen_draw(1, i, SIDE, SIDE, frames[i]);
    for (size_t i = 0; i < TIMED; i++)
        net_pad(frames[TRAINING + i], inputs[i]);
    double accuracy;
    return !(weights = net_initial_weights(3)) || read_held_out(&untrained) != KN_OK ||
           net_pass(weights, frames[0], labels, TRAINING, 0.005f, &accuracy, &test_error) != KN_OK;
}

static int forget(void **state) {
    (void)state;
    free(weights);
    return 0;
}

static void layers_have_their_sizes(void **state) {
    (void)state;
    static const uint32_t neurons[] = {1014, 1250, 100, 10}, taps[] = {25, 150, 1250, 100};
    const net_plan plan = net_plan_make();
    for (int level = 0; level < NET_LAYERS; level++) {
        const net_layer *layer = &plan.layers[level];
        assert_int_equal(layer->side * layer->side * layer->maps, neurons[level]);
        assert_int_equal(layer->window * layer->row, taps[level]);
    }
}

/* Map 2 has one weight, at row 1 and column 3, so pixel (7, 11) reaches position (2, 5) alone. */
static void a_pixel_reaches_the_window_that_holds_it(void **state) {
    (void)state;
    float lone[256] = {0}, input[NET_INPUTS] = {0}, output[1014];
    const net_site site = {net_plan_make().layers[0], lone, input, output, 0, 6};
    lone[net_first_weight(&site.layer, 2) + site.layer.padded_row + 3] = 2;
    input[11 * NET_SIDE + 7] = 0.5f;
    net_maps_plain(&site);
    for (size_t i = 0; i < KN_COUNT(output); i++)
        assert_true(output[i] == (i == (5 * 13 + 2) * 6 + 2 ? 28.0f / 36 : 0));
    assert_true(net_activate(&site.layer, -40) == -1);
    assert_true(isnan(net_activate(&site.layer, NAN)));
}

static void it_learns_to_read(void **state) {
    (void)state;
    double trained;
    assert_ok(read_held_out(&trained));
    assert_true(untrained < 0.3);
    assert_true(trained > 0.7);
}

/* The net in double precision, written apart from the code under test. The values of a layer lie by
 * row, column and map. Returns the cross-entropy of the scores' softmax. */
static double loss_of(const float *net, const float *input, uint32_t label) {
    const net_plan plan = net_plan_make();
    double values[2][1250] = {{0}}, total = 0;
    for (uint32_t i = 0; i < NET_SIDE * NET_SIDE; i++)
        values[0][i] = input[i];
    for (uint32_t level = 0; level < NET_LAYERS; level++) {
        const net_layer *layer = &plan.layers[level];
        for (uint32_t out = 0; out < layer->side * layer->side * layer->maps; out++) {
            const uint32_t map = out % layer->maps, place = out / layer->maps;
            const uint32_t top = place / layer->side * 2, left = place % layer->side * 2;
            double sum = net[layer->first_bias + map];
            for (uint32_t y = 0; y < layer->window; y++)
                for (uint32_t i = 0; i < layer->window * layer->in_maps; i++)
                    sum +=
                        net[net_first_weight(layer, map) + y * layer->padded_row + i] *
                        values[level % 2][((top + y) * layer->in_side + left) * layer->in_maps + i];
            const double x = fmax(-3, fmin(sum, 3));
            values[1 - level % 2][out] =
                level + 1 == NET_LAYERS ? sum : x * (27 + x * x) / (27 + 9 * x * x);
        }
    }
    for (uint32_t i = 0; i < NET_CLASSES; i++)
        total += exp(values[0][i]);
    return log(total) - values[0][label];
}

static double numerical_slope(float *net, size_t at, uint32_t label) {
    const float middle = net[at], above = middle + 0x1p-12f, below = middle - 0x1p-12f;
    net[at] = above;
    const double upper = loss_of(net, inputs[0], label);
    net[at] = below;
    const double lower = loss_of(net, inputs[0], label);
    net[at] = middle;
    return (upper - lower) / ((double)above - below);
}

/* The label is a wrong one, so that the gradient is large. */
static void a_step_goes_down_the_numerical_gradient(void **state) {
    (void)state;
    const net_plan plan = net_plan_make();
    const uint8_t label = (labels[TRAINING] + 1) % NET_CLASSES;
    float *stepped = malloc(plan.weights * sizeof *stepped);
    assert_non_null(stepped);
    memcpy(stepped, weights, plan.weights * sizeof *stepped);
    double accuracy;
    assert_ok(net_pass(stepped, frames[TRAINING], &label, 1, 1, &accuracy, &test_error));
    for (const net_layer *layer = plan.layers; layer < plan.layers + NET_LAYERS; layer++) {
        double errors = 0, slopes = 0;
        for (uint32_t i = 0; i < 12; i++) {
            const uint32_t map = i / 2 * 7 % layer->maps;
            const size_t at = i % 2
                                  ? layer->first_bias + map
                                  : net_first_weight(layer, map) +
                                        i % layer->window * layer->padded_row + i * 23 % layer->row;
            const double slope = numerical_slope(weights, at, label);
            errors += fabs((double)weights[at] - stepped[at] - slope);
            slopes += fabs(slope);
        }
        if (!(errors < 1e-3 * slopes))
            fail_msg("layer %d is off by %g of its gradient", (int)(layer - plan.layers),
                     errors / slopes);
    }
    free(stepped);
}

static void portable_vectors_agree(void **state) {
    (void)state;
    const net_plan plan = net_plan_make();
    float *plain = calloc(plan.activations, 2 * sizeof *plain), *wide = plain + plan.activations;
    assert_non_null(plain);
    for (const net_layer *layer = plan.layers; layer < plan.layers + NET_LAYERS; layer++) {
        const float *input = layer > plan.layers ? plain + layer[-1].first_output : inputs[0];
        net_site site = {*layer, weights, input, plain + layer->first_output, 0, layer->maps};
        net_maps_plain(&site);
        site.output = wide + layer->first_output;
        net_maps_portable(&site);
    }
    const study_result expected = {.floats = plain, .float_count = plan.activations};
    const study_result found = {.floats = wide, .float_count = plan.activations};
    assert_true(study_difference(&expected, &found) <= FEEDFORWARD_TOLERANCE);
    free(plain);
}

typedef struct trial {
    feedforward_problem problem;
    study_result expected;
} trial;

static study_result run_trial(const trial *plan, feedforward *net, layers_form form,
                              const kn_graph_settings *settings) {
    study_result result = {0};
    assert_ok(feedforward_open(net, &plan->problem, form, settings, &test_error));
    assert_ok(feedforward_run(net, 1, &test_error));
    assert_ok(feedforward_run(net, STEPS, &test_error));
    assert_ok(feedforward_scores(net, &result.floats, &result.float_count, &test_error));
    return result;
}

static void check_config(const void *data, layers_form form, const kn_graph_settings *settings) {
    const trial *plan = data;
    feedforward net;
    const study_result found = run_trial(plan, &net, form, settings);
    const double difference = study_difference(&plan->expected, &found);
    if (difference > FEEDFORWARD_TOLERANCE)
        fail_msg("%s in form %d differs by %g", settings->schedule, form, difference);
    layers_close(&net.stack);
}

static void check_backend(const char *backend) {
    trial plan = {.problem = {weights, inputs[0], TIMED, 2, feedforward_gpu_kernels()}};
    feedforward reference;
    plan.expected = run_trial(&plan, &reference, LAYERS_OVERLAPPED, NULL);
    assert_true(plan.expected.floats[(2 * STEPS + 1) * NET_CLASSES] != 0);
    check_each_config(backend, check_config, &plan);
    layers_close(&reference.stack);
}

static void cpu_schedules_agree_with_the_reference(void **state) {
    (void)state;
    check_backend("cpu");
}

static void gpu_schedules_agree_with_the_reference(void **state) {
    (void)state;
    require_gpu();
    check_backend("cuda");
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_have_their_sizes),
        cmocka_unit_test(a_pixel_reaches_the_window_that_holds_it),
        cmocka_unit_test(it_learns_to_read),
        cmocka_unit_test(a_step_goes_down_the_numerical_gradient),
        cmocka_unit_test(portable_vectors_agree),
        cmocka_unit_test(cpu_schedules_agree_with_the_reference),
        cmocka_unit_test(gpu_schedules_agree_with_the_reference),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return run_all_tests(tests, train, forget);
}
