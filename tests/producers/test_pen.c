/* `pen`: the same pixels everywhere, placed as MNIST's are, and varied but still telling. */
#include <math.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/arith.h"
#include "kenyon/network.h"
#include "producers/pen/pen.h"
#include "producers/pen/strokes.h"
#include "tests/support/check.h"

#define SIDE 28
#define PIXELS (SIDE * SIDE)

/* Models learned from `pen` are compared between machines, so its pixels may never change. */
static void the_pixels_are_pinned(void **state) {
    (void)state;
    uint8_t frame[KN_MAX_SIDE * KN_MAX_SIDE];
    uLong sum = 0;
    for (uint32_t i = 0; i < 1000; i++) {
        uint32_t width = i % 2 ? SIDE : 8 + i % 57, height = i % 2 ? SIDE : 64 - i % 53;
        uint8_t digit = (uint8_t)kn_pen_draw(i % 3, i, width, height, frame);
        sum = crc32(crc32(sum, frame, width * height), &digit, 1);
    }
    assert_int_equal(sum, 0x4DCC482A);
}

static void forms_end_and_their_strokes_have_two_points(void **state) {
    (void)state;
    for (size_t i = 0; i < KN_PEN_DIGITS * KN_PEN_FORMS; i++) {
        const uint8_t *form = kn_pen_forms[i / KN_PEN_FORMS][i % KN_PEN_FORMS];
        assert_int_equal(form[KN_PEN_FORM_BYTES - 1], 0);
        do {
            size_t length = 0;
            for (; *form && *form != KN_PEN_LIFT; length++)
                assert_in_range(*form++, 1, 99);
            assert_true(length >= 4 && length % 2 == 0);
        } while (*form++);
    }
}

typedef struct moments {
    double x, y;
    uint32_t longer_side, brightest, greys;
} moments;

static moments measure(const uint8_t *frame, uint32_t width, uint32_t height) {
    moments found = {0};
    uint32_t left = width, right = 0, top = height, bottom = 0, mass = 0;
    for (uint32_t i = 0; i < width * height; i++) {
        uint32_t x = i % width, y = i / width;
        if (!frame[i])
            continue;
        left = KN_MIN(left, x), right = KN_MAX(right, x), top = KN_MIN(top, y), bottom = y;
        mass += frame[i];
        found.x += x * frame[i];
        found.y += y * frame[i];
        found.brightest = KN_MAX(found.brightest, frame[i]);
        found.greys += frame[i] < 255;
    }
    found.x /= mass;
    found.y /= mass;
    found.longer_side = 1 + KN_MAX(right - left, bottom - top);
    return found;
}

static void digits_fill_twenty_pixels_about_the_centre(void **state) {
    (void)state;
    uint32_t counts[KN_PEN_DIGITS] = {0};
    for (uint32_t i = 0; i < 3000; i++) {
        uint8_t frame[PIXELS];
        counts[kn_pen_draw(1, i, SIDE, SIDE, frame)]++;
        moments found = measure(frame, SIDE, SIDE);
        assert_in_range(found.longer_side, 18, 21);
        assert_true(fabs(found.x - 14) < 1.5 && fabs(found.y - 14) < 1.5);
        assert_true(found.greys > 10);
    }
    for (size_t digit = 0; digit < KN_PEN_DIGITS; digit++)
        assert_in_range(counts[digit], 240, 360);
}

static void every_size_is_drawn_whole(void **state) {
    (void)state;
    for (uint32_t width = KN_MIN_SIDE; width <= KN_MAX_SIDE; width++) {
        for (uint32_t height = KN_MIN_SIDE; height <= KN_MAX_SIDE; height++) {
            uint8_t *frame = test_malloc((size_t)width * height); /* guarded, and not zeroed */
            kn_pen_draw(width, height, width, height, frame);
            moments found = measure(frame, width, height);
            assert_true(found.brightest > 200);
            assert_true(fabs(found.longer_side - KN_MIN(width, height) * 20 / 28.0) < 2.5);
            test_free(frame);
        }
    }
}

static uint32_t distance(const uint8_t *a, const uint8_t *b) {
    uint32_t sum = 0;
    for (size_t i = 0; i < PIXELS; i++)
        sum += (uint32_t)abs(a[i] - b[i]);
    return sum;
}

/* How many of 200 digits have the label of their nearest among `known` others. */
static uint32_t nearest_neighbour_score(uint32_t known) {
    static uint8_t examples[400][PIXELS];
    uint32_t labels[400], right = 0;
    for (uint32_t i = 0; i < known; i++)
        labels[i] = kn_pen_draw(1, i, SIDE, SIDE, examples[i]);
    for (uint32_t i = 0; i < 200; i++) {
        uint8_t frame[PIXELS];
        uint32_t label = kn_pen_draw(2, i, SIDE, SIDE, frame), least = UINT32_MAX, guess = 0;
        for (uint32_t j = 0; j < known; j++) {
            uint32_t gap = distance(frame, examples[j]);
            guess = gap < least ? labels[j] : guess;
            least = KN_MIN(least, gap);
        }
        assert_true(least > 0);
        right += guess == label;
    }
    return right;
}

static void many_examples_tell_the_digits_apart_and_few_do_not(void **state) {
    (void)state;
    assert_in_range(nearest_neighbour_score(400), 160, 200);
    assert_in_range(nearest_neighbour_score(30), 40, 150);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_pixels_are_pinned),
        cmocka_unit_test(forms_end_and_their_strokes_have_two_points),
        cmocka_unit_test(digits_fill_twenty_pixels_about_the_centre),
        cmocka_unit_test(every_size_is_drawn_whole),
        cmocka_unit_test(many_examples_tell_the_digits_apart_and_few_do_not),
    };
    return run_all_tests(tests, NULL, NULL);
}
