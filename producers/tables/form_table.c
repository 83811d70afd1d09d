/* The table that `kenyon read` writes for forms, after a spreadsheet has had it: a row for each
 * page, and a column for each field. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "producers/fields/fields.h"
#include "producers/pictures/true_readings.h"
#include "producers/tables/lines.h"
#include "producers/tables/tables.h"

/* The columns that are not fields follow those that are. */
enum { SOURCE = KN_MAX_FIELDS, PAGE, ROLES, MOST_COLUMNS = 2 * KN_MAX_FIELDS };

typedef struct loader {
    kn_label_table *table;
    const kn_fields *fields;
    kn_lines lines;
    char separator;
    uint16_t roles[MOST_COLUMNS]; /* ROLES for a column that is passed over */
    bool has[ROLES + 1];
} loader;

/* Without the apostrophe that keeps a spreadsheet from taking it for a formula. */
static const char *next_cell(char **rest, char separator) {
    const char *cell = kn_cell_next(rest, separator);
    return cell + (cell[0] == '\'' && cell[1] && strchr("=+-@", cell[1]));
}

static uint16_t role_of(const loader *self, const char *heading) {
    for (size_t i = 0; i < self->fields->count; i++)
        if (strcmp(heading, self->fields->at[i].name) == 0)
            return (uint16_t)i;
    if (strcmp(heading, "source") == 0 || strcmp(heading, "file") == 0)
        return SOURCE;
    return strcmp(heading, "page") == 0 ? PAGE : ROLES;
}

static kn_status read_header(loader *self, kn_error *error) {
    char *rest;
    kn_lines_rewind(&self->lines);
    memset(self->has, 0, sizeof self->has);
    kn_status status = kn_lines_next(&self->lines, &rest, error);
    if (status != KN_OK)
        return status == KN_ENDED ? KN_OK : status;
    for (size_t column = 0; column < MOST_COLUMNS; column++) {
        const char *heading = rest ? next_cell(&rest, self->separator) : "";
        uint16_t role = self->roles[column] = role_of(self, heading);
        if (role != ROLES && self->has[role])
            return KN_FAIL(error, KN_ERR_FORMAT, "%s: has two columns for '%s'", self->table->name,
                           heading);
        self->has[role] = true;
    }
    return KN_OK;
}

static kn_status find_header(loader *self, kn_error *error) {
    for (const char *each = ",;\t"; *each; each++) {
        self->separator = *each;
        KN_TRY(read_header(self, error));
        if (self->has[SOURCE] && memchr(self->has, true, self->fields->count))
            return KN_OK;
    }
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "%s: with fields, its first line must name the column 'source' and at least one "
                   "field, as 'kenyon read --format csv' writes it",
                   self->table->name);
}

static kn_status add_reading(const loader *self, const char *cell, kn_error *error) {
    if (cell && strstr(cell, "E+"))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: line %" PRIu64 " has '%.64s': a spreadsheet has shortened a long "
                       "number; import the columns as text",
                       self->table->name, self->lines.number, cell);
    const char *text = !cell || strchr(cell, '?') ? "" : *cell ? cell : KN_BLANK_READING;
    return kn_strings_append(&self->table->labels, text, self->table->name, error);
}

/* A row may end before its last empty cells. */
static kn_status add_row(const loader *self, char *rest, kn_error *error) {
    kn_label_table *table = self->table;
    const char *cells[ROLES + 1] = {[SOURCE] = "", [PAGE] = "1"};
    for (size_t column = 0; column < MOST_COLUMNS; column++)
        cells[self->roles[column]] = rest ? next_cell(&rest, self->separator) : "";
    if (!*cells[SOURCE] || !(kn_cell_number(cells[PAGE]) >= 1))
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: line %" PRIu64 " lacks its source or its page",
                       table->name, self->lines.number);
    KN_TRY(kn_strings_append(&table->names.cells, cells[SOURCE], table->name, error));
    KN_TRY(kn_strings_append(&table->pages, cells[PAGE], table->name, error));
    for (size_t i = 0; i < self->fields->count; i++)
        KN_TRY(add_reading(self, cells[i], error));
    return KN_OK;
}

static kn_status load_rows(loader *self, kn_error *error) {
    char *line;
    kn_status status;
    KN_TRY(find_header(self, error));
    self->table->holds_readings = true;
    self->table->names.rank = KN_KEY_FILE;
    while ((status = kn_lines_next(&self->lines, &line, error)) == KN_OK)
        KN_TRY(add_row(self, line, error));
    return status == KN_ENDED ? KN_OK : status;
}

kn_status kn_form_table_load(const kn_label_load *load, kn_content *file, kn_error *error) {
    loader self = {load->table, .fields = load->context->search.fields};
    kn_status status = kn_lines_open(&self.lines, file, error);
    if (status == KN_OK)
        status = load_rows(&self, error);
    kn_lines_close(&self.lines);
    return status;
}
