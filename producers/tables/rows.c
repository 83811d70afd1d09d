#include "producers/tables/rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/arrays/reader.h"
#include "producers/arrays/scale.h"
#include "producers/tables/lines.h"

typedef struct conversion {
    kn_rows *rows;
    kn_store *store;
    uint64_t count;
    kn_column *columns;
    float *values;
    kn_layout layout;
    kn_array_settings settings;
    float *frame; /* a table that is one grid takes many rows to fill it */
    size_t filled;
    uint8_t *bytes;
} conversion;

static void survey_row(conversion *c) {
    const kn_rows *rows = c->rows;
    for (size_t i = 0; i < rows->columns; i++) {
        kn_column *column = &c->columns[i];
        float value = c->values[i];
        column->unlike_next += value != c->values[i + 1];
        column->breaks_count |= c->count && value != column->last + 1;
        column->last = value;
        if (!isfinite(value)) {
            column->words += rows->cells && *rows->cells[i];
            continue;
        }
        column->low = column->numbers ? KN_MIN(column->low, value) : value;
        column->high = column->numbers ? KN_MAX(column->high, value) : value;
        column->numbers++;
        column->has_fractions |= fabsf(value) < 1e9F && value != (float)(int32_t)value;
    }
}

static kn_status survey(conversion *c, kn_error *error) {
    kn_status status;
    for (; (status = c->rows->next(c->rows, c->values, error)) == KN_OK; c->count++)
        survey_row(c);
    return status == KN_ENDED ? KN_OK : status;
}

static kn_status refuse_cell(const conversion *c, size_t column, const char *rule,
                             kn_error *error) {
    const kn_rows *rows = c->rows;
    char number[32];
    snprintf(number, sizeof number, "%g", c->values[column]);
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: %s %" PRIu64 ", column %zu, holds '%.70s'; %s",
                   rows->name, rows->unit, rows->place, column + 1,
                   rows->cells ? rows->cells[column] : number, rule);
}

static kn_status store_label(const conversion *c, kn_error *error) {
    const kn_rows *rows = c->rows;
    size_t column = c->layout.label;
    float value = c->values[column];
    if (rows->cells && isnan(value) && !kn_cell_is_missing(rows->cells[column]))
        return kn_labels_append_text(&c->store->labels, rows->cells[column], rows->name, error);
    if (!(fabsf(value) < 1 << 24) || value != floorf(value))
        return refuse_cell(c, column, "a label is a word, or a whole number below 16777216", error);
    return kn_labels_append_number(&c->store->labels, value, rows->name, error);
}

static size_t pixels_of(const conversion *c) {
    return (size_t)c->layout.width * c->layout.height;
}

/* Names the cell of the latest row that holds `stray`. */
static kn_status refuse_pixel(const conversion *c, float stray, kn_error *error) {
    const uint32_t *column = c->layout.pixels;
    while (column + 1 < c->layout.pixels + c->layout.count && c->values[*column] != stray &&
           !isnan(c->values[*column]))
        column++;
    return refuse_cell(c, *column, kn_scale_advice(c->values[*column], &c->settings), error);
}

/* A frame is checked as far as it has come, so that the row at fault is the one that is named. */
static kn_status store_row(conversion *c, kn_error *error) {
    for (size_t i = 0; i < c->layout.count; i++)
        c->frame[c->filled++] = c->values[c->layout.pixels[i]];
    kn_range scale;
    float stray;
    if (!kn_scale_of_frame(c->frame, c->filled, c->layout.width, c->rows->type, &c->settings,
                           &scale, &stray))
        return refuse_pixel(c, stray, error);
    if (c->layout.label != KN_NO_COLUMN)
        KN_TRY(store_label(c, error));
    KN_TRY(kn_layout_store_key(&c->layout, c->rows, c->values, c->store, error));
    if (c->filled < pixels_of(c))
        return KN_OK;
    c->filled = 0;
    kn_scale_apply(scale, c->frame, pixels_of(c), c->bytes);
    return kn_content_append(&c->store->made, c->bytes, pixels_of(c), error);
}

static void tell_choices(const conversion *c) {
    char label[48] = "";
    if (c->layout.label != KN_NO_COLUMN)
        snprintf(label, sizeof label, ", and the label in column %zu", c->layout.label + 1);
    kn_notify(c->store->context, KN_NOTICE_CHOICE, "%s: %ux%u pixels%s", c->rows->name,
              c->layout.width, c->layout.height, label);
}

static kn_status convert(conversion *c, kn_error *error) {
    kn_store *store = c->store;
    KN_TRY(survey(c, error));
    KN_TRY(kn_layout_find(&c->layout, c->rows, c->columns, c->count, store->context, error));
    KN_TRY(kn_array_settings_of_source(store->context->settings, &c->settings, error));
    c->settings.threshold = KN_MAX(c->settings.threshold, KN_SMALL_VALUE);
    c->frame = calloc(pixels_of(c), sizeof *c->frame);
    c->bytes = malloc(pixels_of(c));
    if (!c->frame || !c->bytes)
        return KN_FAIL_MEMORY(error, c->rows->name);
    c->rows->rewind(c->rows);
    kn_status status;
    while ((status = c->rows->next(c->rows, c->values, error)) == KN_OK)
        KN_TRY(store_row(c, error));
    if (status != KN_ENDED)
        return status;
    store->frames = &store->made;
    store->base.is_table = store->base.is_scaled = true;
    store->base.width = c->layout.width;
    store->base.height = c->layout.height;
    store->base.frames =
        c->layout.count == c->layout.width ? c->count / KN_MAX(c->layout.height, 1) : c->count;
    tell_choices(c);
    return KN_OK;
}

kn_status kn_rows_store(kn_rows *rows, kn_store *store, kn_error *error) {
    conversion c = {.rows = rows,
                    .store = store,
                    .columns = calloc(rows->columns, sizeof *c.columns),
                    .values = calloc(rows->columns + 1, sizeof *c.values),
                    .layout.pixels = calloc(rows->columns, sizeof *c.layout.pixels)};
    kn_status status = c.columns && c.values && c.layout.pixels ? convert(&c, error)
                                                                : KN_FAIL_MEMORY(error, rows->name);
    free(c.columns);
    free(c.values);
    free(c.frame);
    free(c.bytes);
    free(c.layout.pixels);
    return status;
}
