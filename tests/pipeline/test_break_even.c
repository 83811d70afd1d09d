/* The break-even model, on figures that can be worked out by hand. */
#include <math.h>

#include "kenyon/break_even.h"
#include "tests/support/check.h"

static void assert_close(double got, double wanted) {
    if (!(fabs(got - wanted) <= 1e-9 * wanted))
        fail_msg("%.12g is not %.12g", got, wanted);
}

static void a_fit_splits_a_batch_from_its_frames(void **state) {
    (void)state;
    kn_pace pace = kn_pace_fit(10, 210, 100);
    assert_close(kn_pace_seconds(pace, 100, 0), 210);
    assert_close(kn_pace_seconds(pace, 100, 20), 250);
    assert_close(kn_pace_steady(pace, 20), 2.5);
    assert_close(kn_pace_fit(10, 8, 100).a_frame, 0.04);
}

static void both_take_as_long_at_the_break_even(void **state) {
    (void)state;
    const kn_pace usual = {0, 1, 5}, rival = {300, 41, 1};
    assert_close(kn_break_even(usual, rival, 0), 85);
    assert_close(kn_break_even(usual, rival, 20), 150);
    assert_close(kn_pace_seconds(usual, 150, 20), kn_pace_seconds(rival, 150, 20));
}

static void a_rival_may_win_always_or_never(void **state) {
    (void)state;
    const kn_pace usual = {2, 1, 5};
    assert_true(kn_break_even(usual, (kn_pace){0, 1, 4}, 0) == 0);
    assert_true(kn_break_even(usual, (kn_pace){0, 1, 5}, 0) == 0);
    assert_true(isinf(kn_break_even(usual, usual, 0)));
    assert_true(isinf(kn_break_even(usual, (kn_pace){0, 0, 6}, 0)));
    assert_true(isinf(kn_break_even(usual, (kn_pace){300, 41, 1}, 10)));
}

static void the_best_batch_balances_overhead_and_filling(void **state) {
    (void)state;
    assert_close(kn_pace_best_batch((kn_pace){0, 8, 2}, 10000), 200);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fit_splits_a_batch_from_its_frames),
        cmocka_unit_test(both_take_as_long_at_the_break_even),
        cmocka_unit_test(a_rival_may_win_always_or_never),
        cmocka_unit_test(the_best_batch_balances_overhead_and_filling),
    };
    return run_all_tests(tests, NULL, NULL);
}
