/* A table of text as rows: its separator, its header and its first row are found by trying. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/text.h"
#include "producers/source/foreign.h"
#include "producers/tables/lines.h"
#include "producers/tables/rows.h"

#define MAX_PREAMBLE 1000 /* lines above the first row */

typedef struct split_line {
    char *text;
    char *cells[KN_MAX_COLUMNS + 1];
    size_t count; /* up to the last cell that is not empty; KN_MAX_COLUMNS + 1 for too many */
} split_line;

typedef struct table {
    kn_rows base;
    kn_lines lines;
    char separator;
    uint64_t first_line;
    split_line row, header;
} table;

static char nothing[] = "";

/* Cuts `text` up in place. */
static void split(split_line *line, char *text, char separator) {
    line->count = 0;
    for (size_t i = 0; text; i++) {
        char *cell = kn_cell_next(&text, separator);
        line->cells[KN_MIN(i, KN_MAX_COLUMNS)] = cell;
        line->count = *cell ? KN_MIN(i, KN_MAX_COLUMNS) + 1 : line->count;
    }
}

static void split_copy(split_line *line, const char *text, char separator) {
    split(line, memcpy(line->text, text, strlen(text) + 1), separator);
}

static void pad(split_line *line, size_t count) {
    while (line->count < count)
        line->cells[line->count++] = nothing;
}

/* Numbers, but not 0, 1, 2, which is how pandas names columns. */
static bool is_data(const split_line *line) {
    size_t numbers = 0, steps = 0;
    double last = NAN;
    for (size_t i = 0; i < line->count; i++) {
        double value = kn_cell_number(line->cells[i]);
        numbers += !isnan(value);
        steps += value == last + 1;
        last = value;
    }
    return numbers >= KN_MIN_SIDE && 4 * numbers >= 3 * line->count && steps + 3 < numbers;
}

static bool find_separator(table *self, const char *text) {
    for (const char *each = KN_SEPARATORS; *each; each++) {
        self->separator = *each;
        split_copy(&self->row, text, *each);
        if (is_data(&self->row))
            return true;
    }
    return false;
}

/* `where` follows "no row of pixels". */
static kn_status refuse_text(table *self, const char *where, kn_error *error) {
    for (const char *each = KN_SEPARATORS; *each; each++) {
        split_copy(&self->row, self->header.text, *each);
        bool is_plain = false;
        if (self->row.count >= KN_MIN_SIDE * KN_MIN_SIDE && *each != ' ')
            KN_TRY(kn_check_plain_text(self->row.cells[self->row.count / 2], &is_plain, error));
        if (is_plain)
            return KN_FAIL(
                error, KN_ERR_FORMAT,
                "%s: has no row of plain numbers; its longest row holds values such as '%.40s'",
                self->base.name, self->row.cells[self->row.count / 2]);
    }
    return KN_FAIL(
        error, KN_ERR_FORMAT, "%s: is not an IDX file, and as a table has no row of pixels%s%s",
        self->base.name, where,
        self->lines.content->input->file.pipe ? "" : "; are the images and labels swapped?");
}

/* The longest line above the first row is its header, if it is about as wide. R leaves out the name
 * of its first column. */
static void take_header(table *self) {
    split_line *header = &self->header;
    size_t columns = self->row.count;
    split(header, header->text, self->separator);
    if (header->count + 1 == columns && *header->cells[0]) {
        memmove((void *)(header->cells + 1), (void *)header->cells, header->count * sizeof(char *));
        header->cells[0] = "id";
        header->count++;
    }
    bool fits = header->count >= columns && header->count <= KN_MIN(columns + 64, KN_MAX_COLUMNS);
    self->base.header = fits ? header->cells : NULL;
    self->base.columns = fits ? header->count : columns;
}

/* What the text holds stays, if it fits. */
static bool resize(split_line *line, size_t length) {
    char *text = realloc(line->text, length + 1);
    if (!text)
        return false;
    text[length] = '\0';
    line->text = text;
    return true;
}

static kn_status fit_lines(table *self, size_t length, kn_error *error) {
    bool fits = resize(&self->row, length) && resize(&self->header, length);
    return fits ? KN_OK : KN_FAIL_MEMORY(error, self->base.name);
}

static kn_status find_first_row(table *self, kn_error *error) {
    char *text;
    KN_TRY(fit_lines(self, 0, error));
    for (size_t longest = 0, seen = 0; seen <= MAX_PREAMBLE; seen++) {
        kn_status status = kn_lines_next(&self->lines, &text, error);
        if (status != KN_OK)
            return status == KN_ENDED ? refuse_text(self, "", error) : status;
        if (strlen(text) > longest)
            KN_TRY(fit_lines(self, strlen(text), error));
        self->first_line = self->lines.number;
        if (find_separator(self, text))
            return KN_OK;
        if (strlen(text) >= longest)
            memcpy(self->header.text, text, (longest = strlen(text)) + 1);
    }
    return refuse_text(self, " within 1000 lines of its start", error);
}

/* As where files were joined. */
static bool repeats_header(const table *self) {
    size_t count = self->row.count, middle = count / 2;
    return self->base.header && count == self->base.columns &&
           strcmp(self->row.cells[middle], self->header.cells[middle]) == 0 && !is_data(&self->row);
}

static kn_status next_row(kn_rows *rows, float *values, kn_error *error) {
    table *self = (table *)rows;
    do {
        char *text;
        KN_TRY(kn_lines_next(&self->lines, &text, error));
        split(&self->row, text, self->separator);
    } while (self->lines.number < self->first_line || repeats_header(self));
    rows->place = self->lines.number;
    /* Under a header the last cells may be empty; a missing pixel is refused later. */
    size_t count = self->row.count;
    if (count > rows->columns || count + (rows->header ? KN_MIN_SIDE : 0) < rows->columns)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: line %" PRIu64 " has %zu value%s, but %s has %zu",
                       rows->name, rows->place, count, count == 1 ? "" : "s",
                       rows->header ? "the header" : "the first row", rows->columns);
    pad(&self->row, rows->columns);
    for (size_t i = 0; i < rows->columns; i++)
        values[i] = (float)kn_cell_number(self->row.cells[i]);
    return KN_OK;
}

static void rewind_rows(kn_rows *rows) {
    kn_lines_rewind(&((table *)rows)->lines);
}

/* Light pixels without a header pass for text at first. */
static kn_status find_start(table *self, kn_error *error) {
    kn_error fault;
    kn_status status = find_first_row(self, &fault);
    if (status <= KN_ENDED)
        return status;
    return KN_FAIL(error, status, "%s%s", fault.message,
                   self->lines.content->input->file.pipe ? KN_RAW_ADVICE : "");
}

static kn_status store_table(table *self, kn_store *store, kn_error *error) {
    KN_TRY(kn_lines_open(&self->lines, &store->file, error));
    KN_TRY(find_start(self, error));
    if (self->row.count > KN_MAX_COLUMNS)
        return KN_FAIL(error, KN_ERR_LIMIT, "%s: line %" PRIu64 " has more than %d values",
                       self->base.name, self->first_line, KN_MAX_COLUMNS);
    take_header(self);
    kn_lines_rewind(&self->lines);
    return kn_rows_store(&self->base, store, error);
}

kn_status kn_text_store(kn_store *store, kn_error *error) {
    table *self = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, store->base.name);
    self->base = (kn_rows){.next = next_row,
                           .rewind = rewind_rows,
                           .name = store->base.name,
                           .cells = self->row.cells,
                           .unit = "line"};
    kn_status status = store_table(self, store, error);
    kn_lines_close(&self->lines);
    free(self->row.text);
    free(self->header.text);
    free(self);
    return status;
}
