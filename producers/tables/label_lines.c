/* The header and the rows of a text of labels. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <strings.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/tables/label_text.h"

#define MAX_TITLE 10 /* lines above the header */

int kn_label_bit(const char *cell) {
    double value = kn_cell_number(cell);
    if (value == 0 || value == 1)
        return (int)value;
    return strcasecmp(cell, "true") == 0 ? 1 : strcasecmp(cell, "false") == 0 ? 0 : -1;
}

/* As "a.png 7" does. */
static bool has_picture_word(const char *line) {
    char word[8];
    for (const char *dot = line; (dot = strchr(dot, '.')); dot++) {
        snprintf(word, sizeof word, "%.*s", (int)strcspn(dot, " \""), dot);
        if (kn_picture_extension(word) == word)
            return true;
    }
    return false;
}

char kn_label_separator(const char *line) {
    for (const char *each = KN_SEPARATORS; *each != ' '; each++)
        if (strchr(line, *each))
            return *each;
    /* A space may also be within a label. */
    return line[strspn(line, "0123456789.eE+- ")] && !has_picture_word(line) ? '\n' : ' ';
}

/* Counts up to the last cell that is not empty. */
static void split(kn_label_text *text, char *line, char separator) {
    size_t before = KN_MIN(text->count, KN_LABEL_CELLS), i = 0;
    for (text->count = 0; line; i++) {
        const char *cell = kn_cell_next(&line, separator);
        if (i < KN_LABEL_CELLS)
            text->cells[i] = *cell ? cell : "";
        text->count = *cell ? i + 1 : text->count;
    }
    for (; i < before; i++)
        text->cells[i] = "";
}

/* What one of the first lines holds. */
typedef struct line_facts {
    uint64_t number;
    size_t count, numbers, pictures, keys;
    size_t counted; /* its first cells that go 0, 1, 2, after an empty one or none */
    char separator;
    bool names_label, ends_in_number, starts_empty, starts_with_number;
} line_facts;

static line_facts examine(kn_label_text *text, char *line) {
    line_facts facts = {.number = text->lines.number, .separator = kn_label_separator(line)};
    split(text, line, facts.separator);
    facts.count = KN_MIN(text->count, KN_LABEL_CELLS);
    facts.starts_empty = !*text->cells[0];
    facts.starts_with_number = !isnan(kn_cell_number(text->cells[0]));
    facts.counted = facts.starts_empty;
    for (size_t i = 0; i < facts.count; i++) {
        const char *cell = text->cells[i];
        double value = kn_cell_number(cell);
        facts.ends_in_number = !isnan(value);
        facts.numbers += !isnan(value) || kn_label_bit(cell) >= 0;
        facts.pictures += kn_picture_extension(cell) != NULL;
        facts.keys += kn_key_rank_of(cell) >= KN_KEY_ID;
        facts.names_label |= kn_names_label(cell);
        facts.counted += i == facts.counted && value == (double)(i - facts.starts_empty);
    }
    return facts;
}

static bool is_all_words(const line_facts *line) {
    return !line->numbers && !line->pictures;
}

/* pandas numbers the columns that have no names. */
static bool is_pandas_header(const line_facts *line, const line_facts *below) {
    if (line->count != below->count || (line->counted < line->count && line->counted < 4))
        return false;
    return line->starts_empty ? !below->starts_empty : line->count > 2 || below->pictures;
}

/* Whether a line that does not name the label is unlike the rows below it. */
static bool is_header(const line_facts *lines, size_t count) {
    if (count < 2)
        return false;
    bool has_numbers_below = count > 2, has_values_below = true;
    for (size_t i = 1; i < count; i++) {
        has_numbers_below &= lines[i].ends_in_number;
        has_values_below &= !is_all_words(&lines[i]);
    }
    if (is_pandas_header(&lines[0], &lines[1]) ||
        (has_numbers_below && !lines[0].ends_in_number && !lines[0].pictures))
        return true;
    bool starts_as_header = lines[0].starts_empty && !lines[1].starts_empty;
    return lines[0].count > 1 && lines[0].count == lines[1].count && !lines[0].pictures &&
           (is_all_words(&lines[0]) ? lines[0].keys || starts_as_header || has_values_below
                                    : !lines[0].starts_with_number && lines[0].keys);
}

/* The header's place among the lines, or `count` if there is none. A title is narrower than it. */
static size_t find_header(const line_facts *lines, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (lines[i].names_label)
            return i;
        if (lines[i].ends_in_number)
            break;
    }
    for (size_t i = 0; i < count; i++) {
        bool is_title = lines[i].count < lines[count - 1].count && !lines[i].pictures;
        if (is_header(lines + i, count - i) && (!i || lines[i].count > 1))
            return i;
        if (!is_title || (lines[i].count == 1 && lines[i].numbers))
            break;
    }
    return count;
}

static kn_status take_header(kn_label_text *text, const line_facts *header, kn_error *error) {
    text->first_line = header->number;
    text->separator = header->separator;
    kn_lines_rewind(&text->lines);
    KN_TRY(kn_label_text_next(text, error));
    for (size_t i = 0; i < header->count; i++)
        KN_SET_TEXT(text->headings[i], text->cells[i]);
    text->heading_count = header->count;
    text->first_line++;
    if (header->count == 1 && !header->names_label)
        text->separator = 0;
    return KN_OK;
}

kn_status kn_label_text_start(kn_label_text *text, kn_error *error) {
    line_facts lines[MAX_TITLE];
    size_t count = 0;
    for (size_t i = 0; i < KN_LABEL_CELLS; i++)
        text->cells[i] = "";
    for (char *line; count < MAX_TITLE; count++) {
        kn_status status = kn_lines_next(&text->lines, &line, error);
        if (status == KN_ENDED)
            break;
        KN_TRY(status);
        lines[count] = examine(text, line);
        if (!count && lines[0].count == 1 && (lines[0].keys || lines[0].pictures))
            return KN_FAIL(error, KN_ERR_FORMAT, "%s: has the column '%.70s', but none of labels",
                           text->name, text->cells[0]);
    }
    size_t header = find_header(lines, count);
    text->is_one_line = count == 1 && header == count && !lines[0].pictures;
    if (header < count)
        KN_TRY(take_header(text, &lines[header], error));
    size_t first = header < count ? header + 1 : 0;
    text->width = first < count ? lines[first].count : 0;
    if (text->heading_count > 1 || text->separator)
        text->width = KN_MAX(text->width, text->heading_count);
    else
        text->heading_count = 0;
    kn_lines_rewind(&text->lines);
    return KN_OK;
}

/* As where files were joined. */
static bool repeats_header(const kn_label_text *text) {
    size_t same = 0;
    while (same < text->heading_count && strcmp(text->cells[same], text->headings[same]) == 0)
        same++;
    return same > 1 && same == text->heading_count;
}

kn_status kn_label_text_next(kn_label_text *text, kn_error *error) {
    do {
        char *line;
        KN_TRY(kn_lines_next(&text->lines, &line, error));
        split(text, line, text->separator ? text->separator : kn_label_separator(line));
    } while (text->lines.number < text->first_line || repeats_header(text));
    return KN_OK;
}

kn_status kn_label_text_refuse_row(const kn_label_text *text, uint64_t line, size_t count,
                                   kn_error *error) {
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "%s: line %" PRIu64 " has %zu value%s; labels are one to a line, or in a "
                   "column that is headed 'label'",
                   text->name, line, count, count == 1 ? "" : "s");
}
