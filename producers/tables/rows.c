#include "producers/tables/rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/tables/lines.h"

#define SMALL 16.0F     /* values up to this are not on the scale of bytes */
#define OVERSHOOT 0.25F /* of 0 to 1 or -1 to 1, as resampling leaves it */
#define LIGHT_EDGE 0.85

/* The values that become 0 and 255, and those beyond which a file is refused. */
typedef struct scale {
    float paper, ink;
    float least, most;
} scale;

typedef struct conversion {
    kn_rows *rows;
    kn_store *store;
    uint64_t count;
    kn_column *columns;
    float *values;
    uint8_t *bytes;
    kn_layout layout;
    scale scale;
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
        column->sum += value;
        column->has_fractions |= fabsf(value) < 1e9F && value != (float)(int32_t)value;
    }
}

static kn_status survey(conversion *c, kn_error *error) {
    kn_status status;
    for (; (status = c->rows->next(c->rows, c->values, error)) == KN_OK; c->count++)
        survey_row(c);
    return status == KN_ENDED ? KN_OK : status;
}

static scale scale_of_range(float low, float high, bool is_16_bit) {
    if (low >= -OVERSHOOT && high <= 1 + OVERSHOOT)
        return (scale){0, 1, low, high};
    if (fabsf(low + 1) <= OVERSHOOT && high <= 1 + OVERSHOOT)
        return (scale){-1, 1, low, high};
    if (low >= -SMALL && high <= SMALL) /* standardised, or counts as in scikit-learn's digits */
        return (scale){KN_MIN(low, 0), KN_MAX(high, 0), low, high};
    if (is_16_bit && high > 16 * UINT8_MAX)
        return (scale){0, UINT16_MAX, 0, UINT16_MAX};
    return (scale){0, UINT8_MAX, -0.5F, UINT8_MAX + 0.5F};
}

/* The mean of the frames' left and right edges. */
static double edge_mean(const conversion *c) {
    const kn_layout *layout = &c->layout;
    double sum = 0, cells = 0;
    for (size_t row = 0; row < layout->count; row += layout->width) {
        sum += c->columns[layout->pixels[row]].sum +
               c->columns[layout->pixels[row + layout->width - 1]].sum;
        cells += 2 * (double)c->count;
    }
    return sum / KN_MAX(cells, 1);
}

static scale find_scale(const conversion *c) {
    float low = 0, high = 0;
    for (size_t i = 0; i < c->layout.count; i++) {
        low = KN_MIN(low, c->columns[c->layout.pixels[i]].low);
        high = KN_MAX(high, c->columns[c->layout.pixels[i]].high);
    }
    scale found = scale_of_range(low, high, c->rows->is_16_bit);
    bool is_dark_on_light = (edge_mean(c) - found.paper) / (found.ink - found.paper) > LIGHT_EDGE;
    return is_dark_on_light ? (scale){found.ink, found.paper, found.least, found.most} : found;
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

static kn_status store_row(const conversion *c, kn_error *error) {
    const scale s = c->scale;
    const float gain = UINT8_MAX / (s.ink - s.paper);
    for (size_t i = 0; i < c->layout.count; i++) {
        float value = c->values[c->layout.pixels[i]], byte = (value - s.paper) * gain + 0.5F;
        if (!(value >= s.least && value <= s.most))
            return refuse_cell(c, c->layout.pixels[i],
                               "pixels are numbers from 0 to 255, 0 to 1 or -1 to 1", error);
        c->bytes[i] = (uint8_t)KN_MIN(KN_MAX(byte, 0), UINT8_MAX);
    }
    if (c->layout.label != KN_NO_COLUMN)
        KN_TRY(store_label(c, error));
    KN_TRY(kn_layout_store_key(&c->layout, c->rows, c->values, c->store, error));
    return kn_content_append(&c->store->made, c->bytes, c->layout.count, error);
}

static void tell_choices(const conversion *c) {
    char label[48] = "";
    if (c->layout.label != KN_NO_COLUMN)
        snprintf(label, sizeof label, ", and the label in column %zu", c->layout.label + 1);
    kn_notify(c->store->context, KN_NOTICE_CHOICE,
              "%s: %ux%u pixels, from %g (paper) to %g (ink)%s", c->rows->name, c->layout.width,
              c->layout.height, c->scale.paper, c->scale.ink, label);
}

static kn_status convert(conversion *c, kn_error *error) {
    kn_store *store = c->store;
    KN_TRY(survey(c, error));
    KN_TRY(kn_layout_find(&c->layout, c->rows, c->columns, c->count, store->context, error));
    c->scale = find_scale(c);
    c->rows->rewind(c->rows);
    kn_status status;
    while ((status = c->rows->next(c->rows, c->values, error)) == KN_OK)
        KN_TRY(store_row(c, error));
    if (status != KN_ENDED)
        return status;
    store->frames = &store->made;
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
                    .bytes = malloc(rows->columns),
                    .layout.pixels = calloc(rows->columns, sizeof *c.layout.pixels)};
    kn_status status = c.columns && c.values && c.bytes && c.layout.pixels
                           ? convert(&c, error)
                           : KN_FAIL_MEMORY(error, rows->name);
    free(c.columns);
    free(c.values);
    free(c.bytes);
    free(c.layout.pixels);
    return status;
}
