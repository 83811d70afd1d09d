/* A report, or one row, as JSON. */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

#include "bench/report/report.h"

/* Nine digits, as in CSV. Escaping all but ASCII keeps users' text harmless on a terminal. */
enum { DUMP_FLAGS = JSON_REAL_PRECISION(9) | JSON_ENSURE_ASCII };
#define NINE_DIGITS 1e9

/* json_string would refuse a path that is not UTF-8. */
static json_t *text_value(const char *text) {
    char *quoted = text_quoted(text, QUOTE_JSON);
    json_t *value = json_loads(quoted, JSON_DECODE_ANY, NULL);
    free(quoted);
    return value;
}

static json_t *number_value(double number) {
    bool is_whole = fabs(number) < NINE_DIGITS && number == trunc(number);
    return is_whole ? json_integer((json_int_t)number) : json_real(number);
}

static json_t *cell_value(const table *rows, size_t index, const table_column *field) {
    if (!cell_is_filled(rows, index, field))
        return json_null();
    return field->kind == CELL_TEXT ? text_value(cell_text(rows, index, field, NULL))
                                    : number_value(cell_number(rows, index, field));
}

/* Jansson's setters fail on a NULL value or container, so a failure anywhere reaches the top. */
static json_t *unless_failed(json_t *value, int failed) {
    if (failed)
        json_decref(value);
    return failed ? NULL : value;
}

static json_t *row_value(const table *rows, size_t index) {
    json_t *object = json_object();
    int failed = 0;
    for (const table_column *field = rows->columns; field->key; field++)
        failed |= json_object_set_new(object, field->key, cell_value(rows, index, field));
    return unless_failed(object, failed);
}

static json_t *table_value(const table *rows) {
    json_t *array = json_array();
    int failed = 0;
    for (size_t i = 0; i < rows->count; i++)
        failed |= json_array_append_new(array, row_value(rows, i));
    return unless_failed(array, failed);
}

static json_t *conclusions_value(const report *whole) {
    json_t *array = json_array();
    int failed = 0;
    for (size_t i = 0; i < whole->conclusion_count; i++)
        failed |= json_array_append_new(array, text_value(whole->conclusions[i]));
    return unless_failed(array, failed);
}

/* Takes the value. */
static bool dump(FILE *out, json_t *value, size_t flags) {
    bool is_written = json_dumpf(value, out, flags) == 0;
    json_decref(value);
    fputc('\n', out);
    return is_written || ferror(out); /* which the caller reports */
}

bool table_json_line(FILE *out, const table *rows, size_t index) {
    return dump(out, row_value(rows, index), DUMP_FLAGS);
}

bool report_json(FILE *out, const report *whole) {
    json_t *object = json_object();
    int failed = 0;
    for (size_t i = 0; i < whole->fact_count; i++)
        failed |=
            json_object_set_new(object, whole->facts[i].key, text_value(whole->facts[i].text));
    failed |= json_object_set_new(object, "conclusions", conclusions_value(whole));
    failed |= json_object_set_new(object, "rows", table_value(&whole->rows));
    if (whole->derived_key)
        failed |= json_object_set_new(object, whole->derived_key, table_value(&whole->derived));
    return dump(out, unless_failed(object, failed), DUMP_FLAGS | JSON_INDENT(2));
}
