/* Following digits through a video, and their votes. */
#include "kenyon/finder.h"
#include "tests/support/check.h"

static int open_tracker(void **state) {
    return kn_tracker_open((kn_tracker **)state, NULL);
}

static int close_tracker(void **state) {
    kn_tracker_close(*state);
    return 0;
}

static kn_sighting at(uint32_t x, uint32_t class_index, float confidence) {
    return (kn_sighting){{x, 100, 30, 50, 0}, 0, class_index, confidence};
}

static kn_sighting see(kn_tracker *tracker, kn_sighting one) {
    assert_ok(kn_tracker_update(tracker, &one, 1, &test_error));
    return one;
}

/* At the end they move further in one picture than they stand apart. */
static void a_row_that_gathers_speed_keeps_its_identities(void **state) {
    for (uint32_t picture = 0; picture < 20; picture++) {
        uint32_t x = 2 * picture * picture, first = picture % 2;
        kn_sighting row[2];
        row[first] = at(x, 4, 0.9F);
        row[!first] = at(x + 45, 7, 0.9F);
        assert_ok(kn_tracker_update(*state, row, 2, &test_error));
        assert_int_equal(row[first].track, 1);
        assert_int_equal(row[!first].track, 2);
        assert_int_equal(row[first].class_index, 4);
    }
}

static void a_flicker_is_outvoted_and_a_change_is_taken(void **state) {
    for (int i = 0; i < 30; i++)
        assert_float_equal(see(*state, at(10, 3, 0.9F)).confidence, 0.9F, 1e-4);
    kn_sighting flicker = see(*state, at(10, 8, 0.9F));
    assert_int_equal(flicker.class_index, 3);
    assert_float_equal(flicker.confidence, 0.72F, 0.01);
    int pictures = 2;
    while (pictures < 30 && see(*state, at(10, 8, 0.9F)).class_index == 3)
        pictures++;
    assert_int_equal(pictures, 4);
}

static void many_weak_answers_do_not_push_a_sure_one_out(void **state) {
    see(*state, at(10, 200, 1));
    for (uint32_t other = 0; other < 8; other++)
        assert_int_equal(see(*state, at(10, other, 0.1F)).class_index, 200);
}

static void a_digit_may_be_missing_for_eight_pictures(void **state) {
    see(*state, at(10, 3, 1));
    for (int missing = 8; missing <= 9; missing++) {
        for (int i = 0; i < missing; i++)
            assert_ok(kn_tracker_update(*state, NULL, 0, &test_error));
        assert_int_equal(see(*state, at(10, 3, 1)).track, missing == 8 ? 1 : 2);
    }
}

static void a_newcomer_gets_its_own_identity_and_answer(void **state) {
    see(*state, at(100, 3, 1));
    kn_sighting next[] = {at(75, 5, 0.5F), at(102, 3, 1), at(400, 6, 0)};
    assert_ok(kn_tracker_update(*state, next, 3, &test_error));
    assert_true(next[0].track == 2 && next[1].track == 1 && next[2].track == 3);
    assert_true(next[0].class_index == 5 && next[2].class_index == 6);
    assert_refused(kn_tracker_update(*state, next, KN_MAX_FOUND + 1, &test_error), KN_ERR_LIMIT,
                   "4096");
}

#define WITH_TRACKER(test) cmocka_unit_test_setup_teardown(test, open_tracker, close_tracker)

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_TRACKER(a_row_that_gathers_speed_keeps_its_identities),
        WITH_TRACKER(a_flicker_is_outvoted_and_a_change_is_taken),
        WITH_TRACKER(many_weak_answers_do_not_push_a_sure_one_out),
        WITH_TRACKER(a_digit_may_be_missing_for_eight_pictures),
        WITH_TRACKER(a_newcomer_gets_its_own_identity_and_answer),
    };
    return run_all_tests(tests, NULL, NULL);
}
