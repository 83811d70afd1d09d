/* Labels as text: one a line, a column of a table, one-hot rows, or all on one line. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "producers/tables/label_text.h"

#define DIGITS "0123456789"

typedef struct loader {
    const kn_label_load *load;
    kn_label_text text;
    kn_label_columns columns;
    size_t prefix; /* of the one-hot columns' headings, which is no part of the classes' names */
    char number[24];
} loader;

static kn_status check_label(const kn_label_text *text, const char *cell, kn_error *error) {
    if (!kn_cell_is_missing(cell))
        return KN_OK;
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: line %" PRIu64 " has '%.70s' for a label", text->name,
                   text->lines.number, cell);
}

static kn_status load_one_line(kn_label_text *text, kn_labels *labels, kn_error *error) {
    char *line;
    KN_TRY(kn_lines_next(&text->lines, &line, error));
    for (char separator = kn_label_separator(line); line;) {
        const char *cell = kn_cell_next(&line, separator);
        if (!*cell)
            continue;
        KN_TRY(check_label(text, cell, error));
        KN_TRY(kn_labels_append_cell(labels, cell, text->name, error));
    }
    return KN_OK;
}

/* What all headings start with, up to an underscore or a number: "label_cat", "class7". */
static size_t common_prefix(const loader *self) {
    const kn_label_columns *columns = &self->columns;
    const char *first = self->text.headings[columns->hot[0]];
    size_t length = strcspn(first, DIGITS);
    bool are_numbered = true;
    for (size_t i = 0; i < columns->hot_count; i++) {
        const char *heading = self->text.headings[columns->hot[i]];
        while (strncmp(heading, first, length) != 0)
            length--;
        are_numbered &= kn_key_number(heading + length) >= 0;
    }
    while (!are_numbered && length && first[length - 1] != '_')
        length--;
    return length;
}

static kn_status find_hot(loader *self, const char **label, kn_error *error) {
    const kn_label_text *text = &self->text;
    const kn_label_columns *columns = &self->columns;
    size_t ones = 0, zeros = 0, place = 0;
    for (size_t i = 0; i < columns->hot_count; i++) {
        int bit = kn_label_bit(text->cells[columns->hot[i]]);
        zeros += bit == 0;
        ones += bit == 1;
        place = bit == 1 ? i : place;
    }
    if (ones != 1 || zeros + 1 != columns->hot_count)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: looks one-hot, but line %" PRIu64 " is not one 1 among zeros",
                       text->name, text->lines.number);
    snprintf(self->number, sizeof self->number, "%zu", place);
    *label =
        text->heading_count ? text->headings[columns->hot[place]] + self->prefix : self->number;
    return KN_OK;
}

static kn_status find_label(loader *self, const char **label, kn_error *error) {
    const kn_label_text *text = &self->text;
    const kn_label_columns *columns = &self->columns;
    if (!columns->is_named && text->count > text->width)
        return kn_label_text_refuse_row(text, text->lines.number, text->count, error);
    if (columns->hot_count)
        return find_hot(self, label, error);
    *label = text->cells[columns->label];
    return self->load->table->holds_readings ? KN_OK : check_label(text, *label, error);
}

static kn_status append_key(const kn_label_text *text, size_t column, kn_keys *keys,
                            kn_error *error) {
    return keys->rank ? kn_strings_append(&keys->cells, text->cells[column], text->name, error)
                      : KN_OK;
}

static kn_status append_row(loader *self, kn_error *error) {
    const kn_label_text *text = &self->text;
    kn_label_table *table = self->load->table;
    const char *label = "";
    KN_TRY(find_label(self, &label, error));
    if (!table->ids.rank && !table->names.rank)
        return kn_labels_append_cell(self->load->labels, label, text->name, error);
    KN_TRY(append_key(text, self->columns.ids, &table->ids, error));
    KN_TRY(append_key(text, self->columns.names, &table->names, error));
    return kn_strings_append(&table->labels, label, text->name, error);
}

/* pandas heads a column that has no name "0", and only the count tells that from a label. */
static bool is_pandas_heading(const loader *self) {
    const kn_reader *reader = self->load->reader;
    if (!reader || self->text.first_line || self->text.width != 1 ||
        self->columns.rows != reader->frames + 1 || strcmp(self->text.cells[0], "0") != 0)
        return false;
    kn_notify(self->load->context, KN_NOTICE_WARNING,
              "%s: has one line more than %s has %s, so its first, '0', is treated as a header, as "
              "pandas writes it",
              self->text.name, reader->name, kn_reader_noun(reader));
    return true;
}

static bool holds_readings(const loader *self) {
    const kn_label_load *load = self->load;
    const kn_label_columns *columns = &self->columns;
    return load->reader && kn_named_pictures(load->reader) && load->context->search.detector &&
           (columns->name_rank || columns->id_rank) && columns->is_named &&
           kn_names_reading(self->text.headings[columns->label]);
}

static kn_status load_text(loader *self, kn_error *error) {
    KN_TRY(kn_label_text_start(&self->text, error));
    if (self->text.is_one_line) {
        KN_TRY(kn_label_load_count(self->load, error));
        return load_one_line(&self->text, self->load->labels, error);
    }
    KN_TRY(kn_label_columns_find(&self->columns, &self->text, error));
    if (!(self->load->table->holds_readings = holds_readings(self)))
        KN_TRY(kn_label_load_count(self->load, error));
    self->load->table->ids.rank = self->columns.id_rank;
    self->load->table->names.rank = self->columns.name_rank;
    self->prefix = self->columns.hot_count ? common_prefix(self) : 0;
    kn_status status;
    for (uint64_t row = 0; (status = kn_label_text_next(&self->text, error)) == KN_OK; row++)
        if (row || !is_pandas_heading(self))
            KN_TRY(append_row(self, error));
    return status == KN_ENDED ? KN_OK : status;
}

kn_status kn_text_labels(const kn_label_load *load, kn_content *file, kn_error *error) {
    loader *self = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, file->name);
    self->load = load;
    self->text.name = file->name;
    kn_status status = kn_lines_open(&self->text.lines, file, error);
    if (status == KN_OK)
        status = load_text(self, error);
    kn_lines_close(&self->text.lines);
    free(self);
    return status;
}
