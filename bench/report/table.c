#include "bench/report/table.h"

#include <math.h>
#include <string.h>

table table_from(const table *rows, size_t first) {
    table rest = *rows;
    rest.rows = (const char *)rows->rows + first * rows->row_size;
    rest.count -= first;
    return rest;
}

static const void *cell_at(const table *rows, size_t index, const table_column *field) {
    return (const char *)rows->rows + index * rows->row_size + field->offset;
}

double cell_number(const table *rows, size_t index, const table_column *field) {
    return *(const double *)cell_at(rows, index, field);
}

phrase number_text(double number, cell_kind kind) {
    phrase result = {"-"};
    double size = fabs(number);
    if (!isfinite(number))
        return result;
    if (kind == CELL_SHARE || kind == CELL_PERCENT)
        snprintf(result.text, sizeof result.text, "%.*f%%", kind == CELL_SHARE ? 0 : 2,
                 100 * number);
    else if (kind == CELL_WHOLE || size >= 100)
        snprintf(result.text, sizeof result.text, "%s%.40s", number < 0 ? "-" : "",
                 grouped((uint64_t)(size + 0.5)).text);
    else if (size > 0 && size < 0.001)
        snprintf(result.text, sizeof result.text, "%.1e", number);
    else
        snprintf(result.text, sizeof result.text, "%.*f",
                 size >= 10  ? 1
                 : size >= 1 ? 2
                             : 3,
                 number);
    return result;
}

const char *cell_text(const table *rows, size_t index, const table_column *field, phrase *room) {
    if (index == TITLES)
        return field->title;
    if (field->kind == CELL_TEXT) {
        const char *text = cell_at(rows, index, field);
        return *text ? text : "-";
    }
    *room = number_text(cell_number(rows, index, field), field->kind);
    return room->text;
}

column_set column_bit(const table *rows, const table_column *field) {
    return UINT64_C(1) << (field - rows->columns);
}

const table_column *column_named(const table *rows, const char *key) {
    const table_column *field = rows->columns;
    size_t length = strcspn(key, " ");
    while (field->key && (strlen(field->key) != length || strncmp(field->key, key, length) != 0))
        field++;
    return field;
}

column_set columns_named(const table *rows, const char *keys) {
    column_set set = 0;
    for (; keys && *keys; keys += strspn(keys, " ")) {
        set |= column_bit(rows, column_named(rows, keys));
        keys += strcspn(keys, " ");
    }
    return set;
}

bool cell_is_filled(const table *rows, size_t index, const table_column *field) {
    return field->kind == CELL_TEXT ? *(const char *)cell_at(rows, index, field) != '\0'
                                    : isfinite(cell_number(rows, index, field));
}

column_set table_filled(const table *rows, size_t index) {
    column_set set = 0;
    for (const table_column *field = rows->columns; field->key; field++)
        if (cell_is_filled(rows, index, field))
            set |= column_bit(rows, field);
    return set;
}

static bool cells_differ(const table *rows, size_t a, size_t b, const table_column *field) {
    if (field->kind == CELL_TEXT)
        return strcmp(cell_at(rows, a, field), cell_at(rows, b, field)) != 0;
    return cell_is_filled(rows, a, field) != cell_is_filled(rows, b, field) ||
           islessgreater(cell_number(rows, a, field), cell_number(rows, b, field));
}

column_set table_differences(const table *rows, size_t a, size_t b, column_set among) {
    column_set set = 0;
    for (const table_column *field = rows->columns; field->key; field++)
        if ((among & column_bit(rows, field)) && cells_differ(rows, a, b, field))
            set |= column_bit(rows, field);
    return set;
}

column_set table_varying(const table *rows) {
    column_set set = 0;
    for (size_t i = 1; i < rows->count; i++)
        set |= table_differences(rows, 0, i, ~set);
    return set;
}

description table_description(const table *rows, size_t index, column_set which) {
    description result = {""};
    which &= table_filled(rows, index);
    for (const table_column *field = rows->columns; field->key; field++) {
        phrase room;
        size_t used = strlen(result.text);
        if (which & column_bit(rows, field))
            snprintf(result.text + used, sizeof result.text - used, "%s%s %s", used ? ", " : "",
                     field->title, cell_text(rows, index, field, &room));
    }
    return result;
}

/* Spaces wait until something follows them. */
static void text_line(FILE *out, const table *rows, size_t index) {
    int owed = 0;
    for (const table_column *field = rows->columns; field->key; field++) {
        if (!(rows->shown & column_bit(rows, field)))
            continue;
        phrase room;
        const char *text = cell_text(rows, index, field, &room);
        int width = (int)fmax(field->width, text_width(field->title));
        int spare = (int)fmax(width - text_width(text), 0);
        fprintf(out, "%*s", owed + (field->kind == CELL_TEXT ? 0 : spare), "");
        text_print(out, text, QUOTE_PLAIN);
        owed = 2 + (field->kind == CELL_TEXT ? spare : 0);
    }
    fputc('\n', out);
}

void table_text_row(FILE *out, const table *rows, size_t index) {
    if (index == 0 || table_differences(rows, index - 1, index, rows->context)) {
        text_print(out, table_description(rows, index, rows->context).text, QUOTE_PLAIN);
        if (rows->context)
            fputc('\n', out);
        text_line(out, rows, TITLES);
    }
    text_line(out, rows, index);
}

static void print_csv_cell(FILE *out, const table *rows, size_t index, const table_column *field) {
    if (!cell_is_filled(rows, index, field))
        return;
    if (field->kind == CELL_TEXT)
        text_print(out, cell_at(rows, index, field), QUOTE_CSV);
    else
        fprintf(out, "%.9g", cell_number(rows, index, field));
}

/* With TITLES, the keys. */
static void csv_line(FILE *out, const table *rows, size_t index) {
    const column_set parts[] = {~rows->last_in_csv, rows->last_in_csv};
    const char *joint = "";
    for (int part = 0; part < 2; part++)
        for (const table_column *field = rows->columns; field->key; field++) {
            if (!(parts[part] & column_bit(rows, field)))
                continue;
            fputs(joint, out);
            joint = ",";
            if (index == TITLES)
                fputs(field->key, out);
            else
                print_csv_cell(out, rows, index, field);
        }
    fputc('\n', out);
}

void table_csv_row(FILE *out, const table *rows, size_t index) {
    if (index == 0)
        csv_line(out, rows, TITLES);
    csv_line(out, rows, index);
}
