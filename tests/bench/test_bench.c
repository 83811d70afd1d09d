/* The statistics behind kenyon bench, and the expected results by which rows check each other. */
#include "tests/support/check.h"

/* These are part of the command, not of the library that tests link. */
#include "bench/expected.c" // NOLINT(bugprone-suspicious-include)
#include "bench/timing.c"   // NOLINT(bugprone-suspicious-include)

static void assert_near(double got, double wanted, double share) {
    if (!(fabs(got - wanted) <= share * fabs(wanted)))
        fail_msg("%.9g is not %.9g", got, wanted);
}

static void student_t_matches_the_tables(void **state) {
    (void)state;
    assert_near(student_t(0.95, 1), 12.706, 1e-3);
    assert_near(student_t(0.95, 9), 2.262, 1e-3);
    assert_near(student_t(0.99, 4), 4.604, 1e-3);
    assert_near(student_t(0.99, 30), 2.750, 1e-3);
    assert_near(student_t(0.95, 1000000), 1.960, 5e-3);
}

/* With equal times, the interval is the usual one for a mean: 2.776 * sqrt(2.5 / 5) of 10. */
static void the_interval_is_students(void **state) {
    (void)state;
    sampler samples = {0};
    sampler_add(&samples, 8, 2);
    assert_true(isnan(sampler_noise(&samples)));
    for (int work = 9; work <= 12; work++)
        sampler_add(&samples, work, 2);
    assert_near(sampler_rate(&samples), 5, 1e-12);
    assert_near(sampler_noise(&samples), 0.19632, 1e-3);
}

/* The same ten samples, first alternating and then in spells, where the means of the five
 * stretches are 9, 9, 10, 11 and 11. */
static void slow_drift_widens_the_interval(void **state) {
    (void)state;
    time_series alternating = {0}, drifting = {0};
    for (size_t round = 0; round < 10; round++) {
        series_add(&alternating, round, 10, round % 2 ? 9 : 11, 1);
        series_add(&drifting, round, 10, round < 5 ? 9 : 11, 1);
    }
    assert_near(series_noise(&alternating), 2.262 / 3 / 10, 1e-3);
    assert_near(series_noise(&drifting), 2.776 / sqrt(5) / 10, 1e-3);
}

/* Standard errors of 0.03 and 0.04 from 10 and 5 samples have 8.56 degrees of freedom together. */
static void two_figures_combine_by_welchs_method(void **state) {
    (void)state;
    estimate first = {0.03 * 2.262, 10}, second = {0.04 * 2.776, 5};
    assert_near(ratio_noise(first, second, 0.95), 0.05 * 2.306, 2e-3);
    assert_near(ratio_noise(first, first, 0.99), 0.03 * sqrt(2) * 2.878, 2e-3);
    assert_true(ratio_noise((estimate){0, 10}, (estimate){0, 10}, 0.95) == 0);
    assert_true(isnan(ratio_noise(first, (estimate){NAN, 1}, 0.95)));
}

static size_t samples_needed(double wobble, time_budget budget) {
    sampler samples = {0};
    while (!sampler_is_done(&samples, budget))
        sampler_add(&samples, 100 + (samples.count % 2 ? wobble : -wobble), 1);
    return samples.count;
}

static void sampling_stops_at_small_noise_or_at_the_cap(void **state) {
    (void)state;
    assert_int_equal(samples_needed(0, (time_budget){0, 50}), 5);
    assert_int_equal(samples_needed(0, (time_budget){20, 50}), 20);
    assert_in_range(samples_needed(2, (time_budget){0, 50}), 15, 25);
    assert_int_equal(samples_needed(30, (time_budget){0, 50}), 50);
}

/* Sxx is 10 and the residuals' squares add up to 3.6, so t(99%, 3) * s is 5.841 * sqrt(1.2). */
static void a_line_is_fitted_with_its_intervals(void **state) {
    (void)state;
    const double x[] = {1, 2, 3, 4, 5}, y[] = {1, 3, 2, 5, 4};
    fitted_line line = fit_line(x, y, 5, 0.99);
    assert_near(line.slope, 0.8, 1e-12);
    assert_near(line.offset, 0.6, 1e-12);
    assert_near(line.slope_interval, 5.841 * sqrt(1.2 / 10), 1e-3);
    assert_near(line.offset_interval, 5.841 * sqrt(1.2 * 1.1), 1e-3);
}

static void percentiles_are_by_nearest_rank(void **state) {
    (void)state;
    float values[200];
    for (int i = 0; i < 200; i++)
        values[i] = (float)(i * 7 % 200 + 1);
    percentiles one = percentiles_of(values + 1, 1), all = percentiles_of(values, 200);
    assert_true(one.p50 == 8 && one.p99 == 8);
    assert_true(all.p50 == 100 && all.p99 == 198);
}

static void the_first_answers_are_expected_of_later_rows(void **state) {
    (void)state;
    expected_results *expected = expected_create(3);
    const kn_answer first[] = {{0, 0, 0, 0}, {1, 2, 7, 0.5F}};
    const kn_answer others[] = {{0, 0, 1, 0}, {1, 2, 7, 0.25F}, {2, 3, 0, 0}, {3, 1, 4, 0}};
    assert_int_equal(expected_check(expected, first, 2), 0);
    assert_int_equal(expected_check(expected, others, 4), 3);
    assert_int_equal(expected_check(expected, first, 2), 0);
    assert_true(expected_hash_agrees(expected, 3, 11));
    assert_true(expected_hash_agrees(expected, BENCH_MOST_FRAMES, 12));
    assert_false(expected_hash_agrees(expected, 3, 12));
    expected_free(expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(student_t_matches_the_tables),
        cmocka_unit_test(the_interval_is_students),
        cmocka_unit_test(slow_drift_widens_the_interval),
        cmocka_unit_test(two_figures_combine_by_welchs_method),
        cmocka_unit_test(sampling_stops_at_small_noise_or_at_the_cap),
        cmocka_unit_test(a_line_is_fitted_with_its_intervals),
        cmocka_unit_test(percentiles_are_by_nearest_rank),
        cmocka_unit_test(the_first_answers_are_expected_of_later_rows),
    };
    return run_all_tests(tests, NULL, NULL);
}
