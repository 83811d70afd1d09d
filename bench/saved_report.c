#include "bench/saved_report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "bench/columns.h"

#define NOT_OURS "%.700s is not a report from 'kenyon bench --summary': "

/* No figure comes near this, and every count below it fits an integer. */
#define LARGEST_NUMBER 1e15

typedef struct bounded_file {
    FILE *file;
    size_t taken;
    int failure; /* an errno */
} bounded_file;

static size_t read_some(void *buffer, size_t room, void *context) {
    bounded_file *from = context;
    size_t count = fread(buffer, 1, room, from->file);
    from->failure = ferror(from->file) ? errno : 0;
    return (from->taken += count) > SAVED_REPORT_MOST_BYTES ? 0 : count;
}

static kn_status parse(saved_report *saved, const char *path, kn_error *error) {
    bounded_file from = {.file = fopen(path, "re")};
    if (!from.file)
        return KN_FAIL_SYSTEM(error, errno, "cannot read %.900s", path);
    json_error_t why;
    saved->whole = json_load_callback(read_some, &from, 0, &why);
    fclose(from.file);
    if (from.failure)
        return KN_FAIL_SYSTEM(error, from.failure, "cannot read %.900s", path);
    if (from.taken > SAVED_REPORT_MOST_BYTES)
        return KN_FAIL(error, KN_ERR_LIMIT, "%.900s is over %u MiB, the limit for a report", path,
                       SAVED_REPORT_MOST_BYTES >> 20);
    if (!saved->whole)
        return KN_FAIL(error, KN_ERR_FORMAT, NOT_OURS "line %d: %s", path, why.line, why.text);
    return KN_OK;
}

/* A key that an earlier release lacked stays blank. */
static bool take_cell(report_row *row, const table_column *field, const json_t *value) {
    char *cell = (char *)row + field->offset;
    if (!value || json_is_null(value))
        return true;
    if (field->kind != CELL_TEXT) {
        double number = json_number_value(value);
        memcpy(cell, &number, sizeof number);
        return json_is_number(value) && number >= 0 && number < LARGEST_NUMBER;
    }
    size_t room = cell == row->tuning ? sizeof row->tuning : NAME_SIZE;
    if (json_is_string(value))
        snprintf(cell, room, "%s", json_string_value(value));
    return json_is_string(value);
}

/* The key of a value that is wrong or missing, or NULL. */
static const char *take_row(report_row *row, const json_t *object) {
    *row = report_blank_row();
    for (const table_column *field = bench_columns; field->key; field++)
        if (!take_cell(row, field, json_object_get(object, field->key)))
            return field->key;
    return row->rate > 1 / LARGEST_NUMBER ? NULL : "frames_per_second";
}

kn_status saved_report_read(saved_report *saved, const char *path, kn_error *error) {
    *saved = (saved_report){0};
    KN_TRY(parse(saved, path, error));
    const json_t *rows = json_object_get(saved->whole, "rows");
    size_t count = json_array_size(rows);
    if (count == 0)
        return KN_FAIL(error, KN_ERR_FORMAT, NOT_OURS "it has no rows", path);
    if (count > BENCH_MOST_ROWS)
        return KN_FAIL(error, KN_ERR_LIMIT, "%.900s has over %s, the limit for a report", path,
                       counted(BENCH_MOST_ROWS, "row").text);
    if (!(saved->storage = malloc(count * sizeof *saved->storage)))
        return KN_FAIL_MEMORY(error, "a report");
    for (size_t i = 0; i < count; i++) {
        const char *key = take_row(&saved->storage[i], json_array_get(rows, i));
        if (key)
            return KN_FAIL(error, KN_ERR_FORMAT, NOT_OURS "row %zu has no valid %s", path, i + 1,
                           key);
    }
    saved->rows = (table){.columns = bench_columns,
                          .rows = saved->storage,
                          .row_size = sizeof *saved->storage,
                          .count = count};
    return KN_OK;
}

void saved_report_free(saved_report *saved) {
    json_decref(saved->whole);
    free(saved->storage);
}

const char *saved_report_fact(const saved_report *saved, const char *key) {
    return json_string_value(json_object_get(saved->whole, key));
}
