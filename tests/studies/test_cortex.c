/* The cortex: its rule, that it learns, and that every configuration gives the reference's bits. */
#include <stdlib.h>

#include "producers/pen/pen.h"
#include "studies/common/gpu_kernels.h"
#include "studies/cortex/cortex.h"
#include "tests/studies/layer_configs.h"

enum { SIDE = 28, TRAINING = 3000, HELD_OUT = 1000, DIGITS = TRAINING + HELD_OUT };

static uint8_t fields[DIGITS * PADDED_PIXELS], labels[DIGITS];

static int draw_digits(void **state) {
    (void)state;
    for (size_t i = 0; i < DIGITS; i++) {
        uint8_t frame[SIDE * SIDE];
        labels[i] = (uint8_t)kn_pen_draw(1, i, SIDE, SIDE, frame);
        cortex_pad(frame, 1, fields + i * PADDED_PIXELS);
    }
    return 0;
}

static cortex_problem problem_of(uint32_t bottom, uint32_t digits, uint32_t span) {
    const hypercolumn *initial = cortex_initial_columns(bottom, 7);
    assert_non_null(initial);
    return (cortex_problem){bottom, 7, initial, fields, digits, span, cortex_gpu_kernels()};
}

static void pixels_land_in_their_fields(void **state) {
    (void)state;
    uint8_t frame[SIDE * SIDE] = {0}, padded[PADDED_PIXELS], expected[PADDED_PIXELS] = {0};
    frame[0] = 255;
    expected[2 * 8 + 2] = 127;
    frame[6 * SIDE + 15] = 100;
    expected[6 * FIELD_INPUTS + 1] = 50;
    frame[SIDE * SIDE - 1] = 3;
    expected[15 * FIELD_INPUTS + 5 * 8 + 5] = 1;
    cortex_pad(frame, 1, padded);
    assert_memory_equal(padded, expected, sizeof padded);
}

/* Minicolumn m has all weights at 4m, and all inputs are 41. */
static void the_nearest_fires_most_and_alone_learns(void **state) {
    (void)state;
    hypercolumn column;
    uint8_t input[FIELD_INPUTS], output[MINICOLUMNS];
    for (int m = 0; m < MINICOLUMNS; m++)
        memset(column.weights[m], 4 * m, FIELD_INPUTS);
    memset(column.lessons, 1, MINICOLUMNS);
    memset(input, 41, sizeof input);
    hypercolumn expected = column;
    assert_int_equal(cortex_fire(&(cortex_site){&column, input, output, 5, true}), 10);
    assert_int_equal(output[10], 104); /* the distances' mean is 115,520, and the least 64 */
    assert_int_equal(output[19], 32);
    assert_int_equal(output[20], 0);
    uint32_t sum = 0;
    for (int i = 0; i < FIELD_INPUTS; i++) {
        assert_in_range(expected.weights[10][i] = column.weights[10][i], 40, 41);
        sum += column.weights[10][i] - 40;
    }
    assert_in_range(sum, 16, 48);
    expected.lessons[10] = 2;
    if (cortex_forgetter(5) < MINICOLUMNS)
        expected.lessons[cortex_forgetter(5)]--;
    assert_memory_equal(&column, &expected, sizeof column);
}

static void silence_teaches_nothing(void **state) {
    (void)state;
    hypercolumn *column = cortex_initial_columns(1, 3), before = *column;
    uint8_t input[FIELD_INPUTS] = {0}, output[MINICOLUMNS];
    cortex_fire(&(cortex_site){column, input, output, 5, true});
    assert_memory_equal(column, &before, sizeof before);
    free(column);
}

static void fill_at_random(uint8_t *bytes, size_t count, uint64_t key, bool extremes) {
    for (uint32_t i = 0; i < count; i++)
        bytes[i] = extremes ? (kn_draw(key, i / FIELD_INPUTS) & 1) * FULL_RATE
                            : kn_draw(key, i) & FULL_RATE;
}

static void vectors_give_the_rules_bits(void **state) {
    (void)state;
    if (!HAS_AVX2)
        skip_because("this processor lacks AVX2");
    for (uint64_t trial = 0; trial < 2000; trial++) {
        hypercolumn plain;
        uint8_t input[FIELD_INPUTS], outputs[2][MINICOLUMNS];
        fill_at_random((uint8_t *)&plain, sizeof plain, kn_mix(trial), trial & 1);
        fill_at_random(input, sizeof input, kn_mix(~trial), trial & 2);
        for (int m = 0; m < MINICOLUMNS; m++)
            plain.lessons[m] = (plain.lessons[m] & MOST_LESSONS) | (trial / 4 % (MOST_LESSONS + 1));
        hypercolumn wide = plain;
        assert_int_equal(cortex_fire(&(cortex_site){&plain, input, outputs[0], trial, true}),
                         cortex_fire_avx2(&(cortex_site){&wide, input, outputs[1], trial, true}));
        assert_memory_equal(outputs[0], outputs[1], MINICOLUMNS);
        assert_memory_equal(&plain, &wide, sizeof plain);
    }
}

static void purity_counts_each_units_favourite(void **state) {
    (void)state;
    const cortex_purity found = cortex_purity_of((uint8_t[]){0, 0, 0, 31, 31, 5, 5, 5},
                                                 (uint8_t[]){9, 9, 2, 9, 9, 0, 0, 1}, 8);
    assert_true(found.purity == 0.75);
    assert_int_equal(found.units, 3);
    assert_int_equal(found.digits, 2);
}

/* The paper's table 1 has 4, 64, 1,325 and 2,458, which its own equation does not give. */
static void equation_3_gives_the_counts_worked_by_hand(void **state) {
    (void)state;
    const double neurons[] = {15e6, 300e6, 6200e6, 11500e6},
                 teslas[] = {0.4808, 9.615, 198.7, 368.6};
    for (size_t i = 0; i < KN_COUNT(neurons); i++)
        assert_true(fabs(cortex_processors_for(neurons[i], CORTEX_TESLA_RATE) / teslas[i] - 1) <
                    2e-4);
}

/* With a threshold of half its squared weights, the minicolumn whose dot product exceeds it most is
 * the nearest one. */
static void the_winner_has_the_largest_dot_product_less_its_threshold(void **state) {
    (void)state;
    for (uint64_t trial = 0; trial < 100; trial++) {
        hypercolumn column;
        uint8_t input[FIELD_INPUTS], output[MINICOLUMNS];
        fill_at_random((uint8_t *)&column, sizeof column, kn_mix(trial), false);
        fill_at_random(input, sizeof input, kn_mix(~trial), false);
        double margins[MINICOLUMNS] = {0};
        uint32_t best = 0;
        for (uint32_t m = 0; m < MINICOLUMNS; m++) {
            for (uint32_t i = 0; i < FIELD_INPUTS; i++)
                margins[m] += column.weights[m][i] * (input[i] - column.weights[m][i] / 2.0);
            best = margins[m] > margins[best] ? m : best;
        }
        assert_int_equal(cortex_fire(&(cortex_site){&column, input, output, 0, false}), best);
    }
}

static cortex_purity held_out_purity(cortex *net) {
    cortex_state seen;
    net->next_image = TRAINING;
    assert_ok(cortex_show(net, HELD_OUT, false, &test_error));
    assert_ok(cortex_look(net, &seen, &test_error));
    return cortex_purity_of(seen.answers + TRAINING, labels + TRAINING, HELD_OUT);
}

static void top_units_come_to_answer_to_distinct_digits(void **state) {
    (void)state;
    const cortex_problem problem = problem_of(DIGIT_FIELDS, DIGITS, 0);
    cortex net;
    assert_ok(cortex_open(&net, &problem, LAYERS_OVERLAPPED, NULL, &test_error));
    assert_true(held_out_purity(&net).purity < 0.3);
    assert_memory_equal(net.tree.columns, problem.initial, 31 * sizeof(hypercolumn));
    net.next_image = 0;
    assert_ok(cortex_show(&net, TRAINING, true, &test_error));
    const cortex_purity trained = held_out_purity(&net);
    assert_true(trained.purity > 0.5);
    assert_int_equal(trained.digits, 10);
    assert_true(trained.units >= 30);
    layers_close(&net.stack);
    free((void *)problem.initial);
}

typedef struct trial {
    cortex_problem problem;
    uint32_t images;
    cortex_state expected;
} trial;

/* Calls that are shorter than the tree is high, then longer; the last only reads. */
static cortex_state run_trial(const trial *plan, cortex *net, layers_form form,
                              const kn_graph_settings *settings) {
    cortex_state seen;
    assert_ok(cortex_open(net, &plan->problem, form, settings, &test_error));
    assert_ok(cortex_show(net, 0, true, &test_error));
    assert_ok(cortex_show(net, 2, true, &test_error));
    assert_ok(cortex_show(net, plan->images, true, &test_error));
    assert_ok(cortex_show(net, 2 * LAYER_BUFFERS, false, &test_error));
    assert_ok(cortex_look(net, &seen, &test_error));
    return seen;
}

static void check_config(const void *data, layers_form form, const kn_graph_settings *settings) {
    const trial *plan = data;
    cortex net;
    const cortex_state seen = run_trial(plan, &net, form, settings);
    assert_int_equal(seen.bytes, plan->expected.bytes);
    if (memcmp(seen.columns, plan->expected.columns, seen.bytes) != 0)
        fail_msg("%s in form %d differs at size %u", settings->schedule, form, net.tree.bottom);
    layers_close(&net.stack);
}

static void check_size(const char *backend, uint32_t bottom, uint32_t span, uint32_t images) {
    trial plan = {.problem = problem_of(bottom, 53, span), .images = images};
    cortex reference;
    plan.expected = run_trial(&plan, &reference, LAYERS_OVERLAPPED, NULL);
    check_each_config(backend, check_config, &plan);
    layers_close(&reference.stack);
    free((void *)plan.problem.initial);
}

/* The larger has more levels than there are lanes. */
static void cpu_schedules_equal_the_reference(void **state) {
    (void)state;
    check_size("cpu", 16, 1, 70);
    check_size("cpu", 512, 0, 10);
}

static void gpu_schedules_equal_the_reference(void **state) {
    (void)state;
    require_gpu();
    check_size("cuda", 16, 0, 300);
    check_size("cuda", 512, 8, 10);
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pixels_land_in_their_fields),
        cmocka_unit_test(the_nearest_fires_most_and_alone_learns),
        cmocka_unit_test(silence_teaches_nothing),
        cmocka_unit_test(vectors_give_the_rules_bits),
        cmocka_unit_test(purity_counts_each_units_favourite),
        cmocka_unit_test(equation_3_gives_the_counts_worked_by_hand),
        cmocka_unit_test(the_winner_has_the_largest_dot_product_less_its_threshold),
        cmocka_unit_test(top_units_come_to_answer_to_distinct_digits),
        cmocka_unit_test(cpu_schedules_equal_the_reference),
        cmocka_unit_test(gpu_schedules_equal_the_reference),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return run_all_tests(tests, draw_digits, NULL);
}
