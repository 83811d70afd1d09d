/* The detector on every back end, its place in a model, and the way from digits to numbers. */
#include <stdlib.h>
#include <string.h>

#include "kenyon/bundled.h"
#include "pipeline/model/format.h"
#include "producers/pen/pen.h"
#include "stages/detector.h"
#include "stages/model.h"
#include "stages/rules.h"
#include "tests/support/check.h"

enum { SIDE = KN_WINDOW_SIDE, WIDTH = 300, HEIGHT = 90, GLYPH = 56, DIGITS = 4 };

/* Dark on light. `text` gets the digits. */
static kn_grey draw_page(uint8_t pixels[WIDTH * HEIGHT], char text[DIGITS + 1]) {
    memset(pixels, 230, (size_t)WIDTH * HEIGHT);
    for (size_t place = 0; place < DIGITS; place++) {
        uint8_t glyph[GLYPH * GLYPH];
        text[place] = (char)('0' + kn_pen_draw(7, place, GLYPH, GLYPH, glyph));
        for (size_t at = 0; at < sizeof glyph; at++)
            pixels[(17 + at / GLYPH) * WIDTH + 30 + GLYPH * place + at % GLYPH] -=
                glyph[at] * 3 / 4;
    }
    text[DIGITS] = '\0';
    return (kn_grey){pixels, WIDTH, HEIGHT, WIDTH};
}

static kn_detector *detector_on(const char *backend, const char *kernels) {
    kn_model *model;
    kn_detector *detector = NULL;
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.backend = backend;
    settings.kernels = kernels;
    assert_ok(kn_model_load_bundled(&model, &test_error));
    kn_status status = kn_model_detector(model, &settings, &detector, &test_error);
    assert_true(status == KN_OK || status == KN_ERR_UNAVAILABLE);
    kn_model_free(model);
    return detector;
}

/* Drawn digits, noise and flat windows. */
static uint8_t *draw_windows(const kn_plan *plan, size_t count) {
    uint8_t *windows = test_calloc(count, plan->pixels);
    for (size_t i = 0; i < count; i++) {
        uint8_t *window = windows + i * plan->pixels;
        kn_pen_draw(3, i, plan->width, plan->height, window);
        for (uint32_t at = 0; i % 3 && at < plan->pixels; at++)
            window[at] =
                (uint8_t)(i % 50 == 1 ? i : window[at] / 2 + kn_draw_below(i, at, 1 + i % 128));
    }
    return windows;
}

static void assert_same_scores(const kn_detector *reference, const kn_detector *other, size_t most,
                               kn_window_scratch *scratch) {
    const size_t counts[] = {most, 1, 33};
    kn_window_scratch own = {0};
    kn_scores *wanted = test_malloc(2 * most * sizeof *wanted), *got = wanted + most;
    for (kn_window_role role = 0; role < KN_ROLES; role++) {
        uint8_t *windows = draw_windows(&reference->networks[role].plan, most);
        assert_ok(kn_detector_score(reference, role, windows, most, wanted, &own, &test_error));
        assert_memory_not_equal(wanted, wanted + 1, sizeof *wanted);
        for (size_t i = 0; i < KN_COUNT(counts); i++) {
            memset(got, 0, most * sizeof *got);
            assert_ok(
                kn_detector_score(other, role, windows, counts[i], got, scratch, &test_error));
            assert_memory_equal(wanted, got, counts[i] * sizeof *got);
        }
        test_free(windows);
    }
    kn_window_scratch_free(&own);
    test_free(wanted);
}

/* Gives the search, whose arrays the result has. */
static kn_search *search_with(const kn_detector *detector, const kn_grey *page,
                              kn_search_result *result) {
    kn_search *search;
    kn_search_settings settings = {sizeof settings, .detector = detector};
    assert_ok(kn_search_open(SIDE, SIDE, &search, &test_error));
    assert_ok(kn_search_picture(search, page, &settings, result, &test_error));
    return search;
}

static void teach(kn_detector **detector, kn_search *search, const kn_grey *page,
                  const char *text) {
    kn_alignment alignment;
    kn_window_scratch scratch = {0};
    kn_search_settings settings = {sizeof settings, .detector = *detector};
    assert_ok(kn_search_align(search, page, &settings, text, NULL, &alignment, &test_error));
    assert_int_equal(alignment.count, DIGITS);
    assert_ok(kn_detector_learn(detector, alignment.lessons, alignment.lesson_count, &scratch,
                                &test_error));
    kn_window_scratch_free(&scratch);
}

static void assert_agrees(const char *backend, const char *kernels, size_t windows) {
    uint8_t pixels[WIDTH * HEIGHT];
    char text[DIGITS + 1];
    kn_grey page = draw_page(pixels, text);
    kn_detector *other = detector_on(backend, kernels);
    if (!other)
        return;
    kn_detector *reference = detector_on("scalar", "auto");
    kn_window_scratch scratch = {0};
    kn_search_result wanted, got;
    assert_same_scores(reference, other, windows, &scratch);
    kn_search *first = search_with(reference, &page, &wanted),
              *second = search_with(other, &page, &got);
    assert_int_equal(wanted.found.count, DIGITS);
    assert_int_equal(got.found.count, DIGITS);
    assert_memory_equal(wanted.hints, got.hints, DIGITS * sizeof(kn_hint));
    assert_memory_equal(wanted.found.boxes, got.found.boxes, DIGITS * sizeof(kn_box));
    assert_memory_equal(wanted.found.frames, got.found.frames, (size_t)DIGITS * KN_WINDOW_PIXELS);
    for (size_t i = 0; i < DIGITS; i++)
        assert_int_equal(got.hints[i].digit, text[i] - '0');
    text[1] = text[1] == '8' ? '3' : '8'; /* so that there is something to learn */
    teach(&reference, first, &page, text);
    teach(&other, second, &page, text);
    assert_same_scores(reference, other, 40, &scratch);
    kn_window_scratch_free(&scratch);
    kn_search_close(first);
    kn_search_close(second);
    kn_detector_release(reference);
    kn_detector_release(other);
}

static void vector_kernels_search_and_learn_as_the_reference_does(void **state) {
    (void)state;
    assert_agrees("cpu", "auto", 70);
    assert_agrees("cpu", "avx2", 70);
}

static void the_gpu_searches_and_learns_as_the_reference_does(void **state) {
    (void)state;
    require_gpu();
    kn_detector *detector = detector_on("cuda", "auto");
    assert_non_null(detector->device.score);
    kn_detector_release(detector);
    assert_agrees("cuda", "auto", 2100);
}

static void a_snapshot_stays_as_it_was(void **state) {
    (void)state;
    kn_detector *taught = detector_on("cpu", "auto"), *snapshot = kn_detector_share(taught);
    kn_detector *fresh = detector_on("cpu", "auto");
    kn_window_scratch scratch = {0};
    kn_window_lesson lesson = {KN_CLASSIFIER, KN_MINUS, .step = KN_STEP_UNIT};
    kn_pen_draw(1, 0, SIDE, SIDE, lesson.window);
    assert_ok(kn_detector_learn(&taught, &lesson, 1, &scratch, &test_error));
    assert_same_scores(fresh, snapshot, 40, &scratch);
    kn_scores before, after;
    assert_ok(kn_detector_score(snapshot, KN_CLASSIFIER, lesson.window, 1, &before, &scratch,
                                &test_error));
    assert_ok(
        kn_detector_score(taught, KN_CLASSIFIER, lesson.window, 1, &after, &scratch, &test_error));
    assert_in_range(after.of[KN_MINUS] - before.of[KN_MINUS], KN_SCORE_UNIT / 4, KN_SCORE_UNIT);
    kn_window_scratch_free(&scratch);
    kn_detector_release(taught);
    kn_detector_release(snapshot);
    kn_detector_release(fresh);
}

/* Frees the model. */
static kn_status decode_again(kn_model *model, size_t cut) {
    size_t size = kn_model_encode(model, NULL);
    uint8_t *body = test_malloc(size);
    kn_model *again = NULL;
    kn_model_encode(model, body);
    kn_status status = kn_model_decode(2, body, size - cut, &again, &test_error);
    kn_model_free(again);
    kn_model_free(model);
    test_free(body);
    return status;
}

static kn_model *bundled(void) {
    kn_model *model;
    assert_ok(kn_model_load_bundled(&model, &test_error));
    return model;
}

static void a_damaged_detector_is_refused(void **state) {
    (void)state;
    assert_ok(decode_again(bundled(), 0));
    assert_refused(decode_again(bundled(), 1), KN_ERR_FORMAT, "its settings call for");
    assert_refused(decode_again(bundled(), 700000), KN_ERR_FORMAT, "cut off");
    kn_model *model = bundled();
    model->detector->networks[KN_ALIGNER].cells.taps[5] = UINT16_MAX;
    assert_refused(decode_again(model, 0), KN_ERR_FORMAT, "out of range");
    model = bundled();
    model->detector->networks[KN_CLASSIFIER].table[9] = KN_TABLE_MAX + 1;
    assert_refused(decode_again(model, 0), KN_ERR_FORMAT, "out of range");
    model = bundled();
    model->classes.names[3][0] = 'x';
    assert_refused(decode_again(model, 0), KN_ERR_FORMAT, "first classes are not 0 to 9");
}

static void only_the_floored_classes_must_lead_nothing(void **state) {
    (void)state;
    kn_plan plan = {.floored_classes = 10, .early_lead_q8 = 256, .read_scale = 1};
    kn_result digit = {-50, -900, 100, 9, 1}, symbol = {-50, -900, 100, 10, 1};
    assert_true(kn_confidence(1, kn_with_floor(&plan, digit)) == 0);
    assert_true(kn_confidence(1, kn_with_floor(&plan, symbol)) > 0.99F);
    assert_false(kn_is_sure(&plan, false, digit));
    assert_true(kn_is_sure(&plan, false, symbol));
}

/* `shown` has a character for each digit, with '-', '.' and ' ' for the hints before it. */
static void assert_spelled(const char *shown, const char *pattern, const char *texts,
                           const char *values) {
    kn_answered_digit digits[16];
    char names[16][2] = {0}, all_texts[80] = "", all_values[80] = "";
    size_t count = 0;
    for (uint16_t flags = KN_HINT_STARTS_NUMBER; *shown; shown++) {
        flags |= *shown == '-'   ? KN_HINT_AFTER_MINUS
                 : *shown == '.' ? KN_HINT_AFTER_POINT
                 : *shown == ' ' ? KN_HINT_STARTS_NUMBER
                                 : 0;
        if (strchr("-. ", *shown))
            continue;
        names[count][0] = *shown;
        digits[count] = (kn_answered_digit){
            *shown == '?' ? NULL : names[count], {.flags = flags}, .confidence = 1};
        count++;
        flags = 0;
    }
    kn_reading reading = {0};
    char *text = all_texts, *value = all_values;
    while (kn_next_reading(digits, count, pattern, &reading, NULL) == KN_OK) {
        text = stpcpy(stpcpy(text, reading.text), "|");
        value = stpcpy(stpcpy(value, reading.value), "|");
    }
    assert_string_equal(all_texts, texts);
    assert_string_equal(all_values, values);
}

static void digits_become_texts_and_values(void **state) {
    (void)state;
    assert_spelled("-12.5 007 .5", NULL, "-12.5|007|.5|", "-12.5|7|0.5|");
    assert_spelled("1.234.5 4?2 000", NULL, "1.234.5|4?2|000|", "||0|");
    assert_spelled("00463", "###.## m3", "004.63 m3|", "|");
    assert_spelled("00463", "###,## kWh", "004,63 kWh|", "4.63|");
    assert_spelled("-125", "~???#.#", "-12.5|", "-12.5|");
    assert_spelled("-12.5", "* g", "12.5 g|", "12.5|");
    assert_spelled("1230", "##:##", "12:30|", "|");
    assert_spelled("7", "\\##", "#7|", "7|");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(vector_kernels_search_and_learn_as_the_reference_does),
        cmocka_unit_test(the_gpu_searches_and_learns_as_the_reference_does),
        cmocka_unit_test(a_snapshot_stays_as_it_was),
        cmocka_unit_test(a_damaged_detector_is_refused),
        cmocka_unit_test(only_the_floored_classes_must_lead_nothing),
        cmocka_unit_test(digits_become_texts_and_values),
    };
    return run_all_tests(tests, NULL, NULL);
}
