/* The digit finder, on pictures drawn here from `pen` and read by the bundled model. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "kenyon/bundled.h"
#include "kenyon/finder.h"
#include "kenyon/pipeline.h"
#include "producers/pen/pen.h"
#include "tests/support/check.h"

#define SIDE 28
#define PIXELS (SIDE * SIDE)
#define DRAWN 64 /* the side at which `pen` draws a digit for a picture */
#define MOST_DIGITS 32
#define PAPER 210
#define INK 40

static kn_finder *finder;
static kn_model *model;
static kn_pipeline *pipeline;

static int open_all(void **state) {
    (void)state;
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.backend = "cpu";
    settings.threads = 1;
    settings.batch = MOST_DIGITS;
    return kn_finder_open(SIDE, SIDE, &finder, NULL) || kn_model_load_bundled(&model, NULL) ||
           kn_pipeline_open(model, &settings, &pipeline, NULL);
}

static int close_all(void **state) {
    (void)state;
    kn_pipeline_close(pipeline);
    kn_model_free(model);
    kn_finder_close(finder);
    return 0;
}

typedef struct sheet {
    uint8_t *pixels;
    int width, height;
} sheet;

static sheet blank(int width, int height) {
    sheet paper = {malloc((size_t)width * height), width, height};
    assert_non_null(paper.pixels);
    memset(paper.pixels, PAPER, (size_t)width * height);
    return paper;
}

static kn_grey view(sheet paper) {
    return (kn_grey){paper.pixels, paper.width, paper.height, paper.width};
}

/* Multiplies a rectangle's grey by `percent`. */
static void tint(sheet paper, int left, int top, int width, int height, int percent) {
    for (int y = KN_MAX(top, 0); y < KN_MIN(top + height, paper.height); y++)
        for (int x = KN_MAX(left, 0); x < KN_MIN(left + width, paper.width); x++) {
            uint8_t *pixel = &paper.pixels[y * paper.width + x];
            *pixel = (uint8_t)KN_MIN(*pixel * percent / 100, 255);
        }
}

static void add_noise(sheet paper, uint32_t reach) {
    for (int i = 0; i < paper.width * paper.height; i++) {
        int noise = (int)kn_draw_below(1, i, 2 * reach + 1) - (int)reach;
        paper.pixels[i] = (uint8_t)kn_clamp(paper.pixels[i] + noise, 0, 255);
    }
}

/* In a square of `size` pixels, of which the digit's height takes five sevenths. */
static void write_digit(sheet paper, char digit, int left, int top, int size) {
    uint8_t drawn[DRAWN * DRAWN];
    for (uint64_t i = 0; kn_pen_draw(1, i, DRAWN, DRAWN, drawn) != (uint32_t)(digit - '0');)
        i++;
    for (int y = KN_MAX(-top, 0); y < KN_MIN(size, paper.height - top); y++)
        for (int x = KN_MAX(-left, 0); x < KN_MIN(size, paper.width - left); x++) {
            uint8_t *pixel = &paper.pixels[(top + y) * paper.width + left + x];
            int ink = drawn[y * DRAWN / size * DRAWN + x * DRAWN / size];
            *pixel = (uint8_t)KN_MIN(*pixel, PAPER - (PAPER - INK) * ink / 255);
        }
}

/* A space starts a new row. Each digit stands `rise` pixels above the one before. */
static void write_text(sheet paper, const char *text, int left, int top, int size, int rise) {
    for (int column = 0; *text; text++, column++)
        if (*text == ' ') {
            top += size * 5 / 4;
            column = -1;
        } else {
            write_digit(paper, *text, left + column * size, top - column * rise, size);
        }
}

static char answer(const uint8_t *frame) {
    kn_buffer buffer;
    kn_answer said;
    size_t count;
    assert_ok(kn_pipeline_acquire(pipeline, &buffer, KN_FOREVER, &test_error));
    memcpy(buffer.frames, frame, PIXELS);
    assert_ok(kn_pipeline_submit(pipeline, 1, &test_error));
    assert_ok(kn_pipeline_poll(pipeline, &said, 1, &count, KN_FOREVER, &test_error));
    return (char)('0' + said.class_index);
}

/* Frees the sheet. The text lasts until the next call. */
static const char *read_sheet(sheet paper) {
    static char text[2 * MOST_DIGITS + 1];
    kn_grey picture = view(paper);
    kn_found found;
    assert_ok(kn_finder_find(finder, &picture, &found, &test_error));
    free(paper.pixels);
    assert_in_range(found.count, 0, MOST_DIGITS);
    char *end = text;
    for (size_t i = 0; i < found.count; i++) {
        if (i > 0 && found.boxes[i].row != found.boxes[i - 1].row)
            *end++ = ' ';
        *end++ = answer(found.frames + i * PIXELS);
    }
    *end = '\0';
    return text;
}

#define TEXT "01234 56789"

static sheet two_rows(void) {
    sheet paper = blank(640, 400);
    write_text(paper, TEXT, 110, 100, 80, 0);
    return paper;
}

static void rows_come_in_reading_order_at_any_size(void **state) {
    (void)state;
    for (int size = 24; size <= 400; size *= 2) {
        sheet paper = blank(6 * size + 31, 3 * size + 17);
        write_text(paper, TEXT, size / 2, size / 3, size, 0);
        add_noise(paper, 8);
        assert_string_equal(read_sheet(paper), TEXT);
    }
}

static void ink_may_be_light(void **state) {
    (void)state;
    static const int sizes[] = {28, 100, 280};
    for (size_t i = 0; i < 10 * KN_COUNT(sizes); i++) {
        char text[] = {(char)('0' + i % 10), '\0'};
        sheet paper = blank(sizes[i / 10], sizes[i / 10]);
        write_text(paper, text, 0, 0, paper.width, 0);
        for (int at = 0; at < paper.width * paper.height; at++)
            paper.pixels[at] = (uint8_t)(PAPER - paper.pixels[at]);
        assert_string_equal(read_sheet(paper), text);
    }
}

static void cast_shadow(sheet paper) {
    tint(paper, 310, 0, paper.width, paper.height, 55);
    for (int y = 0; y < paper.height; y++)
        tint(paper, 0, y, paper.width, 1, 100 - 40 * y / paper.height);
}

static void rule_lines(sheet paper) {
    for (int y = 5; y < paper.height + 20; y += 45)
        for (int x = 0; x < paper.width; x++)
            tint(paper, x, y - x / 40, 1, 2, 45);
}

static void rule_squares(sheet paper) {
    for (int at = 7; at < paper.width; at += 33) {
        tint(paper, at, 0, 2, paper.height, 65);
        tint(paper, 0, at, paper.width, 2, 65);
    }
}

static void lay_on_gravel(sheet paper) {
    for (int y = 0; y < paper.height; y += 5)
        for (int x = 0; x < paper.width; x += 5)
            if (x < 70 || y < 60 || x > 560 + y / 10)
                tint(paper, x, y, 5, 5, 10 + (int)kn_draw_below(2, y * paper.width + x, 70));
}

static void drop_crumbs(sheet paper) {
    for (int i = 0; i < 12; i++)
        tint(paper, 20 + 50 * i, i % 2 ? 30 : 360, 2 + i % 5, 2 + i % 4, 30);
}

static void (*const nuisances[])(sheet) = {cast_shadow, rule_lines, rule_squares, lay_on_gravel,
                                           drop_crumbs};

static void nuisances_do_not_change_the_text(void **state) {
    (void)state;
    for (size_t i = 0; i < KN_COUNT(nuisances); i++) {
        sheet paper = two_rows();
        nuisances[i](paper);
        add_noise(paper, 6);
        assert_string_equal(read_sheet(paper), TEXT);
    }
}

static void paper_without_digits_gives_none(void **state) {
    (void)state;
    assert_string_equal(read_sheet(blank(640, 400)), "");
    for (size_t i = 0; i < KN_COUNT(nuisances); i++) {
        sheet paper = blank(640, 400);
        nuisances[i](paper);
        add_noise(paper, 6);
        assert_string_equal(read_sheet(paper), "");
    }
}

static void the_boxes_of_a_form_are_no_digits(void **state) {
    (void)state;
    sheet paper = blank(640, 400);
    write_text(paper, "315", 110, 100, 80, 0);
    for (int i = 0; i < 4; i++) {
        tint(paper, 110 + 80 * i, 90, 2, 100, 20);
        tint(paper, 110, 90 + i % 2 * 100, 242, 2, 45);
    }
    assert_string_equal(read_sheet(paper), "315");
}

static void broken_strokes_are_joined(void **state) {
    (void)state;
    sheet paper = two_rows();
    memset(paper.pixels + 140 * paper.width, PAPER, 3 * (size_t)paper.width);
    memset(paper.pixels + 228 * paper.width, PAPER, 3 * (size_t)paper.width);
    assert_string_equal(read_sheet(paper), TEXT);
}

static void touching_digits_are_parted(void **state) {
    (void)state;
    sheet paper = blank(400, 160);
    for (int i = 0; i < 3; i++)
        write_digit(paper, "080"[i], 60 + 56 * i, 30, 100);
    tint(paper, 130, 66, 22, 6, 20);
    tint(paper, 180, 66, 22, 6, 20);
    assert_string_equal(read_sheet(paper), "080");
}

static void a_sloping_row_is_one_row(void **state) {
    (void)state;
    sheet paper = blank(640, 400);
    write_text(paper, TEXT, 80, 130, 80, 15);
    assert_string_equal(read_sheet(paper), TEXT);
}

static void boxes_are_in_the_pixels_of_a_large_picture_with_a_stride(void **state) {
    (void)state;
    sheet paper = blank(3000, 2600);
    tint(paper, 2000, 900, 30, 300, 20);
    tint(paper, 2900, 900, 30, 300, 20); /* outside the picture */
    kn_grey picture = {paper.pixels, 2850, 2600, 3000};
    kn_found found;
    assert_ok(kn_finder_find(finder, &picture, &found, &test_error));
    assert_int_equal(found.count, 1);
    assert_in_range(found.boxes->x, 1992, 2004);
    assert_in_range(found.boxes->y, 892, 904);
    assert_in_range(found.boxes->width, 24, 42);
    assert_in_range(found.boxes->height, 294, 312);
    free(paper.pixels);
}

/* A ring 200 pixels high, as a frame. Returns its ink in whole pixels, and checks its place. */
static double ink_of_ring(double stroke) {
    sheet paper = blank(400, 300);
    for (int y = 0; y < paper.height; y++)
        for (int x = 0; x < paper.width; x++)
            if (fabs(hypot(x - 150, y - 140) - (100 - stroke / 2)) < stroke / 2)
                tint(paper, x, y, 1, 1, 20);
    kn_grey picture = view(paper);
    kn_found found;
    assert_ok(kn_finder_find(finder, &picture, &found, &test_error));
    assert_int_equal(found.count, 1);
    double ink = 0, x = 0, y = 0;
    int rows = 0;
    for (int i = 0; i < PIXELS; i++) {
        int row = i / SIDE;
        ink += found.frames[i];
        x += found.frames[i] * (i % SIDE);
        y += found.frames[i] * row;
        rows = found.frames[i] > 40 ? rows | 1 << row : rows;
    }
    assert_true(fabs(x / ink - 14) < 0.1 && fabs(y / ink - 14) < 0.1);
    assert_in_range(__builtin_popcount(rows), 20, 21);
    free(paper.pixels);
    return ink / 255;
}

static void strokes_are_evened_and_digits_centred(void **state) {
    (void)state;
    double thin = ink_of_ring(2), thick = ink_of_ring(40);
    assert_true(thin > 100 && thick < 1.7 * thin);
}

static void a_cropped_digit_of_any_size_and_ink_is_normalised(void **state) {
    (void)state;
    static const int sizes[] = {16, 45, 700};
    for (size_t i = 0; i < 10 * KN_COUNT(sizes); i++) {
        int size = sizes[i / 10];
        sheet paper = blank(size, size);
        write_digit(paper, (char)('0' + i % 10), -size / 6, -size / 6, size * 4 / 3);
        for (int at = 0; i % 3 == 0 && at < size * size; at++)
            paper.pixels[at] ^= 255;
        kn_grey picture = view(paper);
        uint8_t frame[PIXELS];
        assert_ok(kn_finder_normalise(finder, &picture, frame, &test_error));
        assert_int_equal(answer(frame), '0' + i % 10);
        memset(paper.pixels, PAPER, (size_t)size * size);
        assert_ok(kn_finder_normalise(finder, &picture, frame, &test_error));
        assert_memory_equal(frame, (uint8_t[PIXELS]){0}, PIXELS);
        free(paper.pixels);
    }
}

/* Mostly for the sanitizers. */
static void any_picture_gives_boxes_inside_it_and_frames_of_any_size(void **state) {
    (void)state;
    size_t total = 0;
    for (uint32_t i = 0; i < 300; i++) {
        int long_side = i % 50 ? 1 + (int)kn_draw_below(3, i, 200) : 9000;
        int short_side = 1 + (int)kn_draw_below(4, i, i % 3 ? 120 : 12);
        sheet paper = i % 4 ? blank(long_side, short_side) : blank(short_side, long_side);
        for (uint32_t j = 0; j < i % 9; j++)
            write_digit(paper, (char)('0' + j), (int)kn_draw_below(i, 2 * j, 150) - 30,
                        (int)kn_draw_below(i, 2 * j + 1, 100) - 30, 10 + (int)i % 90);
        add_noise(paper, i % 7 ? 0 : i);
        uint32_t width = KN_MIN_SIDE + i % 57, height = KN_MAX_SIDE - i % 53;
        uint8_t *frame = malloc((size_t)width * height);
        kn_finder *own;
        kn_grey picture = view(paper);
        kn_found found;
        assert_ok(kn_finder_open(width, height, &own, &test_error));
        assert_ok(kn_finder_normalise(own, &picture, frame, &test_error));
        assert_ok(kn_finder_find(own, &picture, &found, &test_error));
        for (size_t j = 0; j < found.count; j++, total++) {
            kn_box box = found.boxes[j];
            assert_true(box.width > 0 && box.x + box.width <= picture.width);
            assert_true(box.height > 0 && box.y + box.height <= picture.height);
        }
        kn_finder_close(own);
        free(frame);
        free(paper.pixels);
    }
    assert_true(total > 50);
}

static void limits_are_named(void **state) {
    (void)state;
    kn_finder *none;
    kn_found found;
    uint8_t frame[PIXELS] = {0};
    assert_refused(kn_finder_open(7, 28, &none, &test_error), KN_ERR_LIMIT, "8 to 64");
    assert_refused(kn_finder_find(finder, &(kn_grey){frame, 0, 9, 9}, &found, &test_error),
                   KN_ERR_ARGUMENT, "no pixels");
    assert_refused(kn_finder_normalise(finder, &(kn_grey){frame, 9, 9, 8}, frame, &test_error),
                   KN_ERR_ARGUMENT, "stride");
    assert_refused(kn_finder_find(finder, &(kn_grey){frame, 1, 65536, 1}, &found, &test_error),
                   KN_ERR_LIMIT, "65535");
    sheet paper = blank(1700, 1700);
    for (int i = 0; i < 65 * 65; i++)
        tint(paper, 20 + i % 65 * 25, 20 + i / 65 * 25, 2, 14, 10);
    kn_grey crowded = view(paper);
    assert_refused(kn_finder_find(finder, &crowded, &found, &test_error), KN_ERR_LIMIT, "4096");
    assert_int_equal(found.count, 0);
    free(paper.pixels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_come_in_reading_order_at_any_size),
        cmocka_unit_test(ink_may_be_light),
        cmocka_unit_test(nuisances_do_not_change_the_text),
        cmocka_unit_test(paper_without_digits_gives_none),
        cmocka_unit_test(the_boxes_of_a_form_are_no_digits),
        cmocka_unit_test(broken_strokes_are_joined),
        cmocka_unit_test(touching_digits_are_parted),
        cmocka_unit_test(a_sloping_row_is_one_row),
        cmocka_unit_test(boxes_are_in_the_pixels_of_a_large_picture_with_a_stride),
        cmocka_unit_test(strokes_are_evened_and_digits_centred),
        cmocka_unit_test(a_cropped_digit_of_any_size_and_ink_is_normalised),
        cmocka_unit_test(any_picture_gives_boxes_inside_it_and_frames_of_any_size),
        cmocka_unit_test(limits_are_named),
    };
    return run_all_tests(tests, open_all, close_all);
}
