/* Puts digits in reading order. Rows may slope, as when the paper is turned, and wander. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "producers/finder/candidate.h"

typedef struct row {
    float level, height; /* of its latest digits, with the slope taken out */
    float first_level;
} row;

static float centre_x(const kn_component *component) {
    return (float)(component->left + component->right) / 2;
}

static float centre_y(const kn_component *component) {
    return (float)(component->top + component->bottom) / 2;
}

static int by_row_and_column(const void *first, const void *second) {
    const kn_component *a = first, *b = second;
    if (a->row != b->row)
        return a->row < b->row ? -1 : 1;
    int32_t order = a->left + a->right - b->left - b->right;
    return order ? order : a->first - b->first;
}

static int by_value(const void *first, const void *second) {
    float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

/* The slope to the nearest digit that lies more to the right than up or down, or NAN. */
static float slope_to_next(const kn_candidate *candidate, size_t index) {
    const kn_component *component = &candidate->components[index];
    float nearest = INFINITY, slope = NAN;
    for (size_t i = index + 1; i < candidate->component_count; i++) {
        float x = centre_x(&candidate->components[i]) - centre_x(component);
        float y = centre_y(&candidate->components[i]) - centre_y(component);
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
static float find_slope(const kn_candidate *candidate, float *slopes) {
    size_t count = 0, agreeing = 0;
    for (size_t i = 0; i < candidate->component_count; i++) {
        slopes[count] = slope_to_next(candidate, i);
        count += !isnan(slopes[count]);
    }
    if (count < 2)
        return 0;
    qsort(slopes, count, sizeof *slopes, by_value);
    float median = (slopes[(count - 1) / 2] + slopes[count / 2]) / 2;
    for (size_t i = 0; i < count; i++)
        agreeing += fabsf(slopes[i] - median) < 0.1f + 0.4f * fabsf(median);
    return 3 * agreeing >= 2 * count ? median : 0;
}

/* From left to right, each digit goes on with the nearest row, or starts one. */
static uint32_t assign_rows(kn_candidate *candidate, row *rows) {
    uint32_t count = 0;
    for (size_t i = 0; i < candidate->component_count; i++) {
        kn_component *component = &candidate->components[i];
        float level = centre_y(component) - candidate->slope * centre_x(component),
              height = kn_component_height(component);
        float nearest = 0.75f;
        component->row = count;
        for (uint32_t j = 0; j < count; j++) {
            float off = fabsf(level - rows[j].level) / fmaxf(height, rows[j].height);
            if (off < nearest) {
                nearest = off;
                component->row = j;
            }
        }
        row *own = &rows[component->row];
        if (component->row == count)
            rows[count++] = (row){level, height, level};
        own->level += 0.7f * (level - own->level);
        own->height += 0.5f * (height - own->height);
    }
    return count;
}

static uint32_t rows_above(const row *rows, uint32_t count, uint32_t own) {
    uint32_t above = 0;
    for (uint32_t i = 0; i < count; i++)
        above += rows[i].first_level < rows[own].first_level ||
                 (rows[i].first_level == rows[own].first_level && i < own);
    return above;
}

kn_status kn_candidate_order_rows(kn_candidate *candidate, kn_error *error) {
    if (candidate->component_count == 0)
        return KN_OK;
    KN_TRY(kn_reserve(&candidate->scratch, &candidate->scratch_capacity,
                      candidate->component_count * sizeof(row), 1, error));
    qsort(candidate->components, candidate->component_count, sizeof *candidate->components,
          by_row_and_column);
    candidate->slope = find_slope(candidate, (float *)candidate->scratch);
    row *rows = (row *)candidate->scratch;
    uint32_t count = assign_rows(candidate, rows);
    for (size_t i = 0; i < candidate->component_count; i++)
        candidate->components[i].row = rows_above(rows, count, candidate->components[i].row);
    qsort(candidate->components, candidate->component_count, sizeof *candidate->components,
          by_row_and_column);
    return KN_OK;
}
