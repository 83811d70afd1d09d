/* The studies' shared checks must be able to fail. */
#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "studies/common/measure.h"
#include "tests/support/check.h"

/* Off the serial path it gives `elsewhere`; on it, 100. */
typedef struct fake {
    float elsewhere, value;
} fake;

static kn_status open_fake(const void *problem, const kn_graph_settings *settings, void **instance,
                           kn_graph **graph, kn_error *error) {
    (void)graph, (void)error;
    fake *self = *instance = malloc(sizeof *self);
    self->value = settings ? ((const fake *)problem)->elsewhere : 100;
    return KN_OK;
}

static kn_status run_fake(void *instance, uint64_t steps, kn_error *error) {
    (void)instance, (void)error;
    timing_wait_until(timing_now() + 1e-5 * (double)steps, true);
    return KN_OK;
}

static kn_status fake_result(void *instance, study_result *result, kn_error *error) {
    (void)error;
    *result = (study_result){.floats = &((fake *)instance)->value, .float_count = 1};
    return KN_OK;
}

static study_run *new_run(void) {
    static const table_column no_columns[] = {{0}};
    study_run *run = calloc(1, sizeof *run);
    run->study = "fake";
    run->asked.seconds = 0.001;
    run->results.console.format = TABLE_NONE;
    report_open(&run->results, "fake", no_columns, "findings", (table){0});
    assert_ok(report_begin(&run->results, &(report_view){.name = "fake"}, &test_error));
    return run;
}

static void a_row_beyond_the_tolerance_or_not_a_number_differs(void **state) {
    (void)state;
    const study_system system = {open_fake, run_fake, fake_result, free, 0.01};
    const float values[] = {100.5f, 101.5f, NAN, INFINITY};
    study_run *run = new_run();
    for (size_t i = 0; i < KN_COUNT(values); i++) {
        fake problem = {.elsewhere = values[i]};
        study_case which = {.system = &system, .problem = &problem, .checked_steps = 1};
        report_row row;
        assert_ok(study_try(run, &which, (study_config){.backend = "cpu"}, &row, &test_error));
        assert_string_equal(row.check, i == 0 ? "ok" : "DIFFERS");
        assert_int_equal(run->results.differing, i);
        study_case_free(&which);
    }
    free(run);
}

static void results_differ_by_one_bit_a_length_or_a_nan_on_both_sides(void **state) {
    (void)state;
    const float nan = NAN;
    study_result one = {.exact = "ab", .exact_bytes = 2}, with_nan = {NULL, 0, &nan, 1};
    assert_true(study_difference(&one, &one) == 0);
    assert_true(isinf(study_difference(&one, &(study_result){.exact = "ac", .exact_bytes = 2})));
    assert_true(isinf(study_difference(&one, &(study_result){.exact = "a", .exact_bytes = 1})));
    assert_true(isinf(study_difference(&with_nan, &with_nan)));
}

static double hundred_bytes_each(uint64_t size) {
    return 100 * (double)size;
}

static void a_size_too_large_is_refused_with_the_one_that_fits(void **state) {
    (void)state;
    study_run *run = new_run();
    run->cpu.free_bytes = 1000050;
    run->asked.sizes = (study_numbers){{9000, 9001}, 1};
    assert_ok(study_check_sizes(run, 1, 1 << 20, hundred_bytes_each, &test_error));
    run->asked.sizes.count = 2;
    assert_refused(study_check_sizes(run, 1, 1 << 20, hundred_bytes_each, &test_error),
                   KN_ERR_LIMIT, "up to 9000 would fit");
    run->has_gpu = true;
    run->gpu.free_bytes = 1050;
    assert_refused(study_check_sizes(run, 1, 1 << 20, hundred_bytes_each, &test_error),
                   KN_ERR_LIMIT, "card has 0 MiB to spare; up to 9 would fit");
    free(run);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_row_beyond_the_tolerance_or_not_a_number_differs),
        cmocka_unit_test(results_differ_by_one_bit_a_length_or_a_nan_on_both_sides),
        cmocka_unit_test(a_size_too_large_is_refused_with_the_one_that_fits),
    };
    return run_all_tests(tests, NULL, NULL);
}
