/* Puts digits in reading order. Rows may slope, as when the paper is turned, and wander. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "producers/finder/candidate.h"

typedef struct row {
    float level, height; /* of its latest digits, with the slope taken out */
    float first_level;
} row;

static float centre_x(const kn_mark *mark) {
    return (float)(mark->left + mark->right) / 2;
}

static float centre_y(const kn_mark *mark) {
    return (float)(mark->top + mark->bottom) / 2;
}

static int by_row_and_column(const void *first, const void *second) {
    const kn_mark *a = first, *b = second;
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
static float slope_to_next(const kn_page *page, size_t index) {
    const kn_mark *mark = &page->marks[index];
    float nearest = INFINITY, slope = NAN;
    for (size_t i = index + 1; i < page->mark_count; i++) {
        float x = centre_x(&page->marks[i]) - centre_x(mark);
        float y = centre_y(&page->marks[i]) - centre_y(mark);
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
static float find_slope(const kn_page *page, float *slopes) {
    size_t count = 0, agreeing = 0;
    for (size_t i = 0; i < page->mark_count; i++) {
        slopes[count] = slope_to_next(page, i);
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
static uint32_t assign_rows(kn_page *page, row *rows) {
    uint32_t count = 0;
    for (size_t i = 0; i < page->mark_count; i++) {
        kn_mark *mark = &page->marks[i];
        float level = centre_y(mark) - page->slope * centre_x(mark), height = kn_mark_height(mark);
        float nearest = 0.75f;
        mark->row = count;
        for (uint32_t j = 0; j < count; j++) {
            float off = fabsf(level - rows[j].level) / fmaxf(height, rows[j].height);
            if (off < nearest) {
                nearest = off;
                mark->row = j;
            }
        }
        row *own = &rows[mark->row];
        if (mark->row == count)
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

kn_status kn_page_order_rows(kn_page *page, kn_error *error) {
    if (page->mark_count == 0)
        return KN_OK;
    KN_TRY(kn_reserve(&page->scratch, &page->scratch_capacity, page->mark_count * sizeof(row), 1,
                      error));
    qsort(page->marks, page->mark_count, sizeof *page->marks, by_row_and_column);
    page->slope = find_slope(page, (float *)page->scratch);
    row *rows = (row *)page->scratch;
    uint32_t count = assign_rows(page, rows);
    for (size_t i = 0; i < page->mark_count; i++)
        page->marks[i].row = rows_above(rows, count, page->marks[i].row);
    qsort(page->marks, page->mark_count, sizeof *page->marks, by_row_and_column);
    return KN_OK;
}
