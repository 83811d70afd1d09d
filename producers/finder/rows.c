#include "producers/finder/rows.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "producers/finder/candidate.h"

typedef struct row {
    float level, height; /* of its latest digits, with the slope taken out */
    float first_level;
} row;

static int by_row_and_column(const void *first, const void *second) {
    const kn_component *a = first, *b = second;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    int32_t order = a->left + a->right - b->left - b->right;
    return order ? order : a->first - b->first;
}

int kn_compare_floats(const void *first, const void *second) {
    float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

/* The slope to the nearest digit that lies more to the right than up or down, or NAN. */
static float slope_to_next(const kn_placed *digit, const kn_placed *end) {
    float nearest = INFINITY, slope = NAN;
    for (const kn_placed *other = digit + 1; other < end; other++) {
        float x = other->x - digit->x, y = other->y - digit->y;
        if (x * x > nearest)
            break;
        if (fabsf(y) < 1.2f * x && x * x + 2 * y * y < nearest) {
            nearest = x * x + 2 * y * y;
            slope = y / x;
        }
    }
    return slope;
}

/* The median of those slopes, if most of them agree with it. */
static float find_slope(const kn_placed *digits, size_t digit_count, float *slopes) {
    size_t count = 0, agreeing = 0;
    for (size_t i = 0; i < digit_count; i++) {
        slopes[count] = slope_to_next(digits + i, digits + digit_count);
        count += !isnan(slopes[count]);
    }
    if (count < 2)
        return 0;
    qsort(slopes, count, sizeof *slopes, kn_compare_floats);
    float median = (slopes[(count - 1) / 2] + slopes[count / 2]) / 2;
    for (size_t i = 0; i < count; i++)
        agreeing += fabsf(slopes[i] - median) < 0.1f + 0.4f * fabsf(median);
    return 3 * agreeing >= 2 * count ? median : 0;
}

/* Or `count`, for a new one. */
static uint32_t nearest_row(const row *rows, uint32_t count, float level, float height,
                            float least_likeness) {
    float nearest = 0.75f;
    uint32_t found = count;
    for (uint32_t i = 0; i < count; i++) {
        float off = fabsf(level - rows[i].level) / fmaxf(height, rows[i].height);
        if (off < nearest && kn_likeness(height, rows[i].height) >= least_likeness) {
            nearest = off;
            found = i;
        }
    }
    return found;
}

static uint32_t rows_above(const row *rows, uint32_t count, uint32_t own) {
    uint32_t above = 0;
    for (uint32_t i = 0; i < count; i++)
        above += rows[i].first_level < rows[own].first_level ||
                 (rows[i].first_level == rows[own].first_level && i < own);
    return above;
}

/* From left to right, each digit goes on with the nearest row, or starts one. */
kn_status kn_assign_rows(kn_placed *digits, size_t count, float least_likeness, float *slope,
                         kn_error *error) {
    row *rows = malloc((count + 1) * sizeof *rows);
    uint32_t row_count = 0;
    if (!rows)
        return KN_FAIL_MEMORY(error, "the rows");
    *slope = find_slope(digits, count, (float *)rows);
    for (kn_placed *digit = digits; digit < digits + count; digit++) {
        float level = digit->y - *slope * digit->x;
        digit->row = digit->leader == KN_NO_LEADER
                         ? nearest_row(rows, row_count, level, digit->height, least_likeness)
                         : digits[digit->leader].row;
        row *own = &rows[digit->row];
        if (digit->row == row_count)
            rows[row_count++] = (row){level, digit->height, level};
        own->level += 0.7f * (level - own->level);
        own->height += 0.5f * (digit->height - own->height);
    }
    for (size_t i = 0; i < count; i++)
        digits[i].row = rows_above(rows, row_count, digits[i].row);
    free(rows);
    return KN_OK;
}

kn_status kn_candidate_order_rows(kn_candidate *candidate, kn_error *error) {
    kn_component *components = candidate->components;
    size_t count = candidate->component_count;
    if (count == 0)
        return KN_OK;
    KN_TRY(kn_reserve(&candidate->scratch, &candidate->scratch_capacity, count * sizeof(kn_placed),
                      1, error));
    qsort(components, count, sizeof *components, by_row_and_column);
    kn_placed *placed = (kn_placed *)candidate->scratch;
    for (size_t i = 0; i < count; i++)
        placed[i] = (kn_placed){(float)(components[i].left + components[i].right) / 2,
                                (float)(components[i].top + components[i].bottom) / 2,
                                kn_component_height(&components[i]), KN_NO_LEADER, 0};
    KN_TRY(kn_assign_rows(placed, count, 0, &candidate->slope, error));
    for (size_t i = 0; i < count; i++)
        components[i].row = placed[i].row;
    qsort(components, count, sizeof *components, by_row_and_column);
    return KN_OK;
}
