#include "bench/detector/shapes.h"

#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "bench/detector/cursive.h"
#include "producers/pen/pen.h"

enum { SIDE = SHAPE_SIDE, MOST_FONTS = 1024, DRAWINGS_A_FORM = 480 };

/* How handwriting leans on average: MNIST's, and `pen`'s. */
#define WRITTEN_SLANT 0.22F
#define PENNED_SLANT 0.14F

/* A byte for each pixel: whether it is ink. */
typedef uint8_t mask[SHAPE_PIXELS];

/* Zhang and Suen's test of whether a pixel can go, on the side that `pass` names. */
static bool is_spare(const uint8_t *pixel, int pass) {
    static const int ring[] = {-SIDE, 1 - SIDE, 1, SIDE + 1, SIDE, SIDE - 1, -1, -SIDE - 1, -SIDE};
    int neighbours = 0, rises = 0, step = pass % 2 ? -1 : 1;
    for (int i = 0; i < 8; i++) {
        neighbours += pixel[ring[i]];
        rises += !pixel[ring[i]] && pixel[ring[i + 1]];
    }
    const uint8_t *beside = pixel + step, *under = pixel + (ptrdiff_t)step * SIDE;
    bool is_inner = *beside && *under && (pixel[-step] || pixel[(ptrdiff_t)-step * SIDE]);
    return neighbours >= 3 && neighbours <= 6 && rises == 1 && !is_inner;
}

static void thin(mask ink) {
    for (int pass = 0, idle = 0; idle < 2; pass++) {
        mask before;
        memcpy(before, ink, sizeof before);
        for (int at = SIDE + 1; at < SHAPE_PIXELS - SIDE - 1; at++)
            ink[at] = before[at] && !is_spare(before + at, pass);
        idle = memcmp(before, ink, sizeof before) ? 0 : idle + 1;
    }
}

/* Euclidean, along rows and then along columns. */
static void find_distances(const mask ink, uint8_t wanted, float distances[SHAPE_PIXELS]) {
    enum { REACH = 10 };
    float rows[SIDE + 2 * REACH][SIDE];
    for (int y = -REACH; y < SIDE + REACH; y++) {
        float *row = rows[y + REACH], run = REACH;
        for (int x = 0; x < SIDE; x++)
            row[x] = run = y >= 0 && y < SIDE && ink[y * SIDE + x] == wanted ? 0 : run + 1;
        for (int x = SIDE - 2; x >= 0; x--)
            row[x] = KN_MIN(row[x], row[x + 1] + 1);
    }
    for (int at = 0; at < SHAPE_PIXELS; at++)
        distances[at] = REACH * REACH;
    for (int y = 0; y < SIDE; y++)
        for (int down = -REACH; down <= REACH; down++)
            for (int x = 0; x < SIDE; x++) {
                float across = rows[y + down + REACH][x], *least = &distances[y * SIDE + x];
                *least = KN_MIN(*least, across * across + (float)(down * down));
            }
    for (int at = 0; at < SHAPE_PIXELS; at++)
        distances[at] = sqrtf(distances[at]);
}

static void take_outline(shape *made, const mask ink) {
    float outside[SHAPE_PIXELS], inside[SHAPE_PIXELS], sum = 0, area = 0;
    find_distances(ink, 1, outside);
    find_distances(ink, 0, inside);
    for (int at = 0; at < SHAPE_PIXELS; at++) {
        float distance = ink[at] ? 0.5F - inside[at] : outside[at] - 0.5F;
        made->distance[at] = (int8_t)lroundf(distance * STEPS_A_PIXEL);
        sum += ink[at] ? -distance : 0;
        area += (float)ink[at];
    }
    made->depth = area > 0 ? 2 * sum / area : 0;
}

static void take_path(shape *made, mask ink) {
    float outside[SHAPE_PIXELS];
    thin(ink);
    find_distances(ink, 1, outside);
    for (int at = 0; at < SHAPE_PIXELS; at++)
        made->distance[at] = (int8_t)lroundf(outside[at] * STEPS_A_PIXEL);
}

/* By its second moments. */
static float slant_of(const shape *glyph) {
    float area = 0, xs = 0, ys = 0, products = 0, squares = 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            if (glyph->distance[y * SIDE + x] <= 0) {
                area++;
                xs += (float)x;
                ys += (float)y;
                products += (float)(x * y);
                squares += (float)(y * y);
            }
    float spread = squares * area - ys * ys;
    return spread > 0 ? (xs * ys - products * area) / spread : 0;
}

static void measure(shape *glyph, float slant) {
    glyph->slant = fminf(fmaxf(slant, -0.6F), 0.9F);
    glyph->left = glyph->top = SIDE;
    glyph->right = glyph->bottom = 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            if (glyph->distance[y * SIDE + x] <= 0) {
                float upright = (float)x + glyph->slant * ((float)y - SIDE / 2.0F);
                glyph->left = fminf(glyph->left, upright - 0.5F);
                glyph->right = fmaxf(glyph->right, upright + 0.5F);
                glyph->top = fminf(glyph->top, (float)y - 0.5F);
                glyph->bottom = fmaxf(glyph->bottom, (float)y + 0.5F);
            }
}

/* A 7 leans by its form, so a writer's slant is what a glyph has beyond others of its form. */
static void measure_among_like(shape *glyphs, uint32_t count, float usual) {
    float sums[10] = {0}, counts[10] = {0};
    for (shape *glyph = glyphs; glyph < glyphs + count; glyph++) {
        sums[glyph->digit] += glyph->slant = slant_of(glyph);
        counts[glyph->digit]++;
    }
    for (shape *glyph = glyphs; glyph < glyphs + count; glyph++)
        measure(glyph, glyph->slant - sums[glyph->digit] / counts[glyph->digit] + usual);
}

/* --- Fonts --- */

static void add_font(shape_set *set, font_style style, mask squares[CHARACTERS]) {
    shape *font = set->at + set->count;
#pragma omp parallel for
    for (int character = 0; character < CHARACTERS; character++) {
        for (int at = 0; at < SHAPE_PIXELS; at++)
            squares[character][at] = squares[character][at] != 0;
        if (style == HANDWRITTEN)
            take_path(&font[character], squares[character]);
        else
            take_outline(&font[character], squares[character]);
        font[character].digit = (uint8_t)KN_MIN(character, 9);
    }
    float slant = slant_of(&font[style == SEGMENTED ? 8 : FIRST_CAPITAL + 'H' - 'A']);
    for (int character = 0; character < CHARACTERS; character++)
        measure(&font[character], slant);
    set->count += CHARACTERS;
}

static kn_status load_fonts(shapes *all, const char *path, kn_error *error) {
    static mask squares[CHARACTERS];
    gzFile file = gzopen(path, "rb");
    if (!file)
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot open the glyphs", path);
    int style = gzgetc(file);
    for (int fonts = 0; fonts < MOST_FONTS && style >= 0 && style < FONT_STYLES &&
                        gzread(file, squares, sizeof squares) == sizeof squares;
         fonts++, style = gzgetc(file))
        add_font(&all->fonts[style], (font_style)style, squares);
    gzclose(file);
    for (int each = 0; each < FONT_STYLES; each++)
        if (style >= 0 || all->fonts[each].count == 0)
            return KN_FAIL(error, KN_ERR_FORMAT, "%s: not up to %d whole fonts, of every style",
                           path, MOST_FONTS);
    return KN_OK;
}

/* --- Handwriting --- */

/* To twice its size. */
static void enlarge(const uint8_t *frame, mask ink) {
    enum { MARGIN = (SIDE - 2 * MNIST_SIDE) / 2, LAST = MNIST_SIDE - 1 };
    memset(ink, 0, sizeof(mask));
    for (int y = 0; y < 2 * MNIST_SIDE; y++)
        for (int x = 0; x < 2 * MNIST_SIDE; x++) {
            const uint8_t *near = frame + (ptrdiff_t)(y / 2) * MNIST_SIDE;
            const uint8_t *far =
                frame + (ptrdiff_t)kn_clamp(y / 2 + y % 2 * 2 - 1, 0, LAST) * MNIST_SIDE;
            int beside = kn_clamp(x / 2 + x % 2 * 2 - 1, 0, LAST);
            int sum = 9 * near[x / 2] + 3 * (near[beside] + far[x / 2]) + far[beside];
            ink[(y + MARGIN) * SIDE + x + MARGIN] = sum > 16 * 110;
        }
}

static void add_written(shape_set *set, const mnist *digits, bool as_paths) {
#pragma omp parallel for
    for (size_t i = 0; i < set->count; i++) {
        mask ink;
        enlarge(digits->frames + i * MNIST_PIXELS, ink);
        if (as_paths)
            take_path(&set->at[i], ink);
        else
            take_outline(&set->at[i], ink);
        set->at[i].digit = (uint8_t)digits->origins[i].label;
    }
    measure_among_like(set->at, set->count, WRITTEN_SLANT);
}

static void add_form(shape_set *set, const uint8_t *form, uint8_t digit) {
    shape *drawings = set->at + set->count;
#pragma omp parallel for
    for (uint32_t i = 0; i < DRAWINGS_A_FORM; i++) {
        mask ink;
        kn_pen_draw_form(1, set->count + i, form, SIDE, SIDE, ink);
        for (int at = 0; at < SHAPE_PIXELS; at++)
            ink[at] = ink[at] > 200;
        take_path(&drawings[i], ink);
        drawings[i].digit = digit;
    }
    measure_among_like(drawings, DRAWINGS_A_FORM, PENNED_SLANT);
    set->count += DRAWINGS_A_FORM;
}

static void add_penned(shapes *all) {
    for (uint8_t digit = 0; digit < KN_PEN_DIGITS; digit++)
        for (int form = 0; form < KN_PEN_FORMS; form++)
            add_form(&all->penned, kn_pen_forms[digit][form], digit);
    for (const kn_rare_form *form = kn_rare_forms; form < kn_rare_forms + kn_rare_form_count;
         form++)
        if (!form->printed)
            add_form(&all->penned, form->points, form->digit);
    for (size_t i = 0; i < KN_COUNT(cursive_forms); i++)
        add_form(&all->penned, cursive_forms[i].points, cursive_forms[i].digit);
    for (uint32_t i = 0; i < kn_letter_form_count; i++)
        add_form(&all->penned_letters, kn_letter_forms[i], 0);
}

static bool make_room(shape_set *set, size_t count) {
    set->at = calloc(count, sizeof *set->at);
    return set->at;
}

kn_status shapes_load(shapes *all, const char *glyph_path, const mnist *digits, kn_error *error) {
    uint32_t count = (uint32_t)digits->count;
    size_t forms =
        (size_t)KN_PEN_DIGITS * KN_PEN_FORMS + kn_rare_form_count + KN_COUNT(cursive_forms);
    *all = (shapes){.written.count = count, .written_bold.count = count / 2};
    bool has_room = make_room(&all->written, count) && make_room(&all->written_bold, count / 2) &&
                    make_room(&all->penned, forms * DRAWINGS_A_FORM) &&
                    make_room(&all->penned_letters, (size_t)kn_letter_form_count * DRAWINGS_A_FORM);
    for (int style = 0; style < FONT_STYLES; style++)
        has_room = has_room && make_room(&all->fonts[style], (size_t)MOST_FONTS * CHARACTERS);
    if (!has_room)
        return KN_FAIL_MEMORY(error, "the glyphs");
    KN_TRY(load_fonts(all, glyph_path, error));
    add_written(&all->written, digits, true);
    add_written(&all->written_bold, digits, false);
    add_penned(all);
    return KN_OK;
}

void shapes_free(shapes *all) {
    for (int style = 0; style < FONT_STYLES; style++)
        free(all->fonts[style].at);
    free(all->written.at);
    free(all->written_bold.at);
    free(all->penned.at);
    free(all->penned_letters.at);
}
