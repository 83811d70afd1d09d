#include "producers/numbers/layout.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "producers/finder/rows.h"

/* Digits of more unlike heights are in rows of their own, unless a chain joins them. */
#define LEAST_LIKENESS 0.5F

/* --- Rows --- */

static int in_reading_order(const void *first, const void *second) {
    const kn_glyph *a = first, *b = second;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    if (a->box.x != b->box.x)
        return a->box.x < b->box.x ? -1 : 1;
    return (a->box.y > b->box.y) - (a->box.y < b->box.y);
}

kn_status kn_order_digits(kn_chains *chains, kn_error *error) {
    kn_glyph *digits = chains->digits.at;
    size_t count = chains->digits.count;
    if (count == 0)
        return KN_OK;
    kn_placed *placed = malloc(count * sizeof *placed + chains->count * sizeof(int32_t));
    if (!placed)
        return KN_FAIL_MEMORY(error, "the rows");
    int32_t *latest = (int32_t *)(placed + count); /* of each chain */
    for (uint32_t chain = 0; chain < chains->count; chain++) {
        latest[chain] = KN_NO_LEADER;
        for (size_t i = 0; i < chains->at[chain].count; i++) {
            digits[chains->at[chain].first + i].chain = chain;
            digits[chains->at[chain].first + i].row = 0;
        }
    }
    qsort(digits, count, sizeof *digits, in_reading_order);
    for (size_t i = 0; i < count; i++) {
        const kn_glyph_box *box = &digits[i].box;
        placed[i] = (kn_placed){box->x, box->y, box->height, latest[digits[i].chain], 0};
        latest[digits[i].chain] = (int32_t)i;
    }
    kn_status status = kn_assign_rows(placed, count, LEAST_LIKENESS, &(float){0}, error);
    for (size_t i = 0; i < count; i++)
        digits[i].row = placed[i].row;
    qsort(digits, count, sizeof *digits, in_reading_order);
    free(placed);
    return status;
}

/* --- Spaces --- */

/* What is usual in a row. */
typedef struct spacing {
    float width, height, gap;
    bool is_even; /* as print and displays are */
} spacing;

/* A narrow digit has a place as wide as the others. */
static float gap_before(const kn_glyph *digit, float width) {
    const kn_glyph_box *left = &digit[-1].box, *right = &digit->box;
    return kn_gap_between(left, right) -
           (fmaxf(width - left->width, 0) + fmaxf(width - right->width, 0)) / 2;
}

/* A display's 1 stands at the right of its place, so the gaps beside it tell less. */
static float leeway_before(const kn_glyph *digit, float width) {
    bool is_narrow = digit->box.width < 0.5F * width,
         follows_narrow = digit[-1].box.width < 0.5F * width;
    return 0.4F * width * (float)(is_narrow - follows_narrow);
}

static spacing spacing_of(const kn_glyph *row, size_t count) {
    float gaps[KN_MAX_FOUND], heights = 0, unevenness = 0;
    for (size_t i = 0; i < count; i++)
        heights += row[i].box.height;
    spacing usual = {.height = heights / (float)count};
    usual.width = fmaxf(kn_usual_width(row, count), 0.5F * usual.height);
    for (size_t i = 1; i < count; i++) {
        gaps[i - 1] =
            gap_before(&row[i], usual.width) - fminf(leeway_before(&row[i], usual.width), 0);
        unevenness += fabsf(row[i].box.height - row[i - 1].box.height) / usual.height;
    }
    qsort(gaps, count - 1, sizeof *gaps, kn_compare_floats);
    usual.gap = fminf(fmaxf(gaps[(count - 2) / 3], 0), 1.5F * fmaxf(usual.height, usual.width));
    usual.is_even = unevenness < 0.05F * (float)(count - 1);
    return usual;
}

static bool is_space_before(const kn_glyph *digit, spacing usual) {
    float excess =
        gap_before(digit, usual.width) - fmaxf(leeway_before(digit, usual.width), 0) - usual.gap;
    float pitches = usual.is_even && usual.gap < 0.6F * usual.width ? 0.38F : 0.85F;
    pitches += digit->marks & KN_HINT_AFTER_POINT ? 0.7F : 0;
    return excess > pitches * (usual.width + usual.gap);
}

static void part_row(kn_glyph *row, size_t count) {
    row->marks |= KN_HINT_STARTS_NUMBER;
    if (count < 2)
        return;
    spacing usual = spacing_of(row, count);
    for (kn_glyph *digit = row + 1; digit < row + count; digit++) {
        if (digit->marks & KN_HINT_AFTER_MINUS)
            digit->marks |= KN_HINT_STARTS_NUMBER;
        /* A dot before a space ends a sentence. */
        else if (is_space_before(digit, usual))
            digit->marks =
                KN_HINT_STARTS_NUMBER |
                (digit->marks & ~(digit->chain == digit[-1].chain ? KN_HINT_AFTER_POINT : 0));
    }
}

void kn_part_numbers(kn_glyph *digits, size_t count) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && digits[end].row == digits[first].row)
            end++;
        part_row(digits + first, end - first);
    }
}
