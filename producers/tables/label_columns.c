/* Tells a table's labels from its keys and its other columns: by the header, else by the values. */
#include <stdlib.h>
#include <strings.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/tables/label_text.h"

#define TOO_MANY (KN_MAX_CLASSES + 1) /* distinct values, for a column of labels */
#define DIGIT_ROWS 10                 /* so many distinct labels may be one of each digit */
#define KEY_COLUMNS 16                /* beside a label with a name, keys are among the first */

typedef struct column {
    uint64_t filled, whole, bits, pictures; /* cells that are not empty, and those of each kind */
    uint64_t hashes[TOO_MANY];
    size_t distinct;
    kn_key_rank rank;
} column;

typedef struct survey {
    kn_label_columns *found;
    kn_label_text *text;
    uint64_t first_line;
    size_t first_count, count;
    column columns[];
} survey;

static void add_cell(column *self, const char *cell) {
    self->filled++;
    self->whole += kn_key_number(cell) >= 0;
    self->bits += kn_label_bit(cell) >= 0;
    self->pictures += kn_picture_extension(cell) != NULL;
    if (self->distinct == TOO_MANY)
        return;
    size_t place = 0;
    self->hashes[self->distinct] = kn_hash_text(0, cell);
    while (self->hashes[place] != self->hashes[self->distinct])
        place++;
    self->distinct += place == self->distinct;
}

static kn_status read_rows(survey *self, kn_error *error) {
    kn_label_text *text = self->text;
    kn_status status;
    while ((status = kn_label_text_next(text, error)) == KN_OK) {
        if (!self->found->rows++) {
            self->first_line = text->lines.number;
            self->first_count = text->count;
        }
        for (size_t i = 0; self->count > 1 && i < self->count; i++)
            if (*text->cells[i])
                add_cell(&self->columns[i], text->cells[i]);
    }
    kn_lines_rewind(&text->lines);
    return status == KN_ENDED ? KN_OK : status;
}

/* Beside an "x", a "y" is a coordinate, unless no other column can be the label. */
static size_t find_named_label(const kn_label_text *text) {
    size_t first = KN_NO_COLUMN;
    for (size_t i = 0; i < text->heading_count; i++) {
        bool follows_x = i && strcasecmp(text->headings[i - 1], "x") == 0;
        if (kn_names_label(text->headings[i]) && !follows_x)
            return i;
        first = kn_names_label(text->headings[i]) ? KN_MIN(first, i) : first;
    }
    for (size_t i = 0; i < text->heading_count; i++)
        if (kn_names_reading(text->headings[i]))
            return i;
    return first;
}

static kn_key_rank rank_of(const survey *self, size_t place) {
    const column *it = &self->columns[place];
    const kn_label_text *text = self->text;
    uint64_t rows = self->found->rows;
    if (2 * it->filled <= rows || place == self->found->label)
        return KN_NO_KEY;
    if (2 * it->pictures > rows)
        return KN_KEY_FILE;
    if (place < text->heading_count && kn_key_rank_of(text->headings[place]))
        return kn_key_rank_of(text->headings[place]);
    bool is_distinct = 10 * it->distinct >= 9 * KN_MIN(rows, TOO_MANY) && it->bits < rows;
    return is_distinct ? KN_KEY_DISTINCT : KN_NO_KEY;
}

/* Of two columns the label is the last, unless that is the more like a key. */
static size_t choose_of_two(const survey *self, size_t first, size_t last) {
    const column *left = &self->columns[first], *right = &self->columns[last];
    bool may_be_labels =
        right->rank == KN_KEY_DISTINCT && (right->distinct <= DIGIT_ROWS || left->distinct < 2);
    return right->rank > left->rank && !may_be_labels ? first : last;
}

/* Two columns of bits beside other values are more likely flags. */
static bool find_one_hot(const survey *self, size_t values) {
    kn_label_columns *found = self->found;
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++)
        if (!self->columns[i].rank && 2 * self->columns[i].bits > found->rows)
            found->hot[count++] = i;
    bool fits = count >= (count == values ? 2 : 3) && 2 * count > values &&
                self->first_count <= KN_LABEL_CELLS;
    found->hot_count = fits ? count : 0;
    return fits;
}

static kn_status choose_label(const survey *self, kn_error *error) {
    kn_label_columns *found = self->found;
    size_t used[KN_LABEL_CELLS] = {0}, count = 0, values = 0; /* those are no keys */
    for (size_t i = 0; i < self->count; i++) {
        const column *it = &self->columns[i];
        if (it->filled || (i < self->text->heading_count && *self->text->headings[i]))
            used[count++] = i;
        found->label = it->filled && !it->rank && !values++ ? i : found->label;
    }
    if (count > 2 && find_one_hot(self, values))
        found->label = KN_NO_COLUMN;
    else if (count > 2 && values != 1)
        return kn_label_text_refuse_row(self->text, self->first_line, self->first_count, error);
    else if (count <= 2)
        found->label = count == 2 ? choose_of_two(self, used[0], used[1]) : used[0];
    const column *label = count == 2 ? &self->columns[found->label] : NULL;
    if (label && label->rank >= KN_KEY_UNNAMED && label->distinct > DIGIT_ROWS &&
        label->distinct == KN_MIN(found->rows, TOO_MANY))
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: has ids and file names, but no column of labels",
                       self->text->name);
    return KN_OK;
}

static void choose_keys(const survey *self) {
    kn_label_columns *found = self->found;
    for (size_t i = 0; i < self->count; i++) {
        const column *it = &self->columns[i];
        bool is_beside_label = self->count == 2 && !self->text->heading_count;
        kn_key_rank rank =
            it->rank == KN_KEY_DISTINCT && is_beside_label ? KN_KEY_UNNAMED : it->rank;
        bool is_whole = 2 * it->whole > found->rows; /* the join names the others */
        if (i == found->label || rank <= (is_whole ? found->id_rank : found->name_rank))
            continue;
        *(is_whole ? &found->ids : &found->names) = i;
        *(is_whole ? &found->id_rank : &found->name_rank) = rank;
    }
}

static kn_status find(survey *self, kn_error *error) {
    KN_TRY(read_rows(self, error));
    for (size_t i = 0; i < self->count; i++)
        self->columns[i].rank = rank_of(self, i);
    if (!self->found->is_named)
        KN_TRY(choose_label(self, error));
    choose_keys(self);
    return KN_OK;
}

kn_status kn_label_columns_find(kn_label_columns *found, kn_label_text *text, kn_error *error) {
    *found = (kn_label_columns){
        .label = find_named_label(text), .ids = KN_NO_COLUMN, .names = KN_NO_COLUMN};
    found->is_named = found->label != KN_NO_COLUMN;
    size_t count = found->is_named ? KN_MIN(text->width, KEY_COLUMNS) : text->width;
    survey *self = calloc(1, sizeof *self + count * sizeof(column));
    if (!self)
        return KN_FAIL_MEMORY(error, text->name);
    self->found = found;
    self->text = text;
    self->count = count;
    kn_status status = find(self, error);
    free(self);
    return status;
}
