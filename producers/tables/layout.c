/* Tells a table's pixels from its label and its other columns: by the header, else by the values.
 */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/tables/rows.h"

#define DIGITS "0123456789"
#define ADVICE "say which with --label-column first or last, or name it 'label' in a header"

typedef struct finding {
    kn_layout *layout; /* its `pixels` start as all columns, and lose those that are not */
    const kn_rows *rows;
    const kn_column *columns;
    uint64_t count; /* of rows */
    const kn_context *context;
} finding;

static bool is_among(const char *name, const char *const *words) {
    for (; *words; words++)
        if (strcasecmp(name, *words) == 0)
            return true;
    return false;
}

bool kn_names_label(const char *name) {
    static const char *const words[] = {"label", "labels", "class",    "target",
                                        "digit", "y",      "category", NULL};
    return is_among(name, words);
}

bool kn_names_reading(const char *name) {
    static const char *const words[] = {"text", "reading", NULL};
    return is_among(name, words);
}

/* "Image_ID" and "file name" are spellings of "imageid" and "filename". */
kn_key_rank kn_key_rank_of(const char *name) {
    static const char *const files[] = {"file",      "filename", "fname",     "path",    "filepath",
                                        "imagename", "imgname",  "imagepath", "imgpath", NULL};
    static const char *const ids[] = {"id",     "index", "idx",      "imageid", "imgid",
                                      "fileid", "rowid", "sampleid", NULL};
    if (!*name || strncmp(name, "Unnamed:", strlen("Unnamed:")) == 0)
        return KN_KEY_UNNAMED;
    char word[16] = "";
    for (size_t length = 0; *name && length + 1 < sizeof word; name++)
        if (!strchr("_-. ", *name))
            word[length++] = *name;
    return is_among(word, files) ? KN_KEY_FILE : is_among(word, ids) ? KN_KEY_ID : KN_NO_KEY;
}

/* The side of a square frame of so many pixels, or 0. */
static uint32_t side_of(size_t pixels) {
    uint32_t side = (uint32_t)sqrt((double)pixels);
    return (size_t)side * side == pixels && side >= KN_MIN_SIDE ? side : 0;
}

static bool is_frame(const finding *f, size_t pixels) {
    return side_of(pixels) || pixels == (size_t)f->context->width * f->context->height;
}

static uint32_t take_out(kn_layout *layout, size_t place) {
    uint32_t column = layout->pixels[place];
    layout->count--;
    memmove(layout->pixels + place, layout->pixels + place + 1,
            (layout->count - place) * sizeof column);
    return column;
}

static bool is_text(const kn_column *column) {
    return column->words > column->numbers;
}

static bool counts_rows(const finding *f, uint32_t column) {
    return !f->columns[column].breaks_count && f->count > 1;
}

static bool is_label_open(const finding *f) {
    return f->layout->label == KN_NO_COLUMN && f->context->settings->label_column == KN_COLUMN_AUTO;
}

/* Leaves out what is empty throughout, and what the header calls a key or the label. */
static void list_columns(const finding *f) {
    char *const *header = f->rows->header;
    bool has_names = header && *header[f->rows->columns / 2];
    kn_key_rank best = KN_NO_KEY;
    for (uint32_t i = 0; i < f->rows->columns; i++) {
        bool is_empty = f->rows->cells && !f->columns[i].numbers && !f->columns[i].words &&
                        !(header && strpbrk(header[i], DIGITS));
        kn_key_rank rank = has_names && !is_empty ? kn_key_rank_of(header[i]) : KN_NO_KEY;
        f->layout->key = rank > best ? i : f->layout->key;
        best = KN_MAX(best, rank);
        if (is_empty || rank)
            continue;
        if (header && is_label_open(f) && kn_names_label(header[i]))
            f->layout->label = i;
        else
            f->layout->pixels[f->layout->count++] = i;
    }
}

static bool is_numbered(const finding *f, uint32_t column) {
    return strpbrk(f->rows->header[column], DIGITS) && !is_text(&f->columns[column]);
}

/* If the names with a number in them make a frame, the label is among the others. */
static kn_status keep_numbered(const finding *f, kn_error *error) {
    kn_layout *layout = f->layout;
    size_t numbered = 0, others = 0, first = KN_NO_COLUMN, last = KN_NO_COLUMN;
    for (size_t i = 0; i < layout->count; i++)
        numbered += is_numbered(f, layout->pixels[i]);
    if (!is_frame(f, numbered))
        return KN_OK;
    for (size_t i = layout->count; i--;) {
        if (is_numbered(f, layout->pixels[i]))
            continue;
        first = take_out(layout, i);
        last = others++ ? last : first;
    }
    if (others > 1 && is_label_open(f))
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: either '%s' or '%s' may be the label; " ADVICE,
                       f->rows->name, f->rows->header[first], f->rows->header[last]);
    if (layout->label == KN_NO_COLUMN)
        layout->label = f->context->settings->label_column == KN_COLUMN_LAST ? last : first;
    return KN_OK;
}

static int compare_numbers(const void *a, const void *b, void *header) {
    char *const *names = header;
    unsigned long first = strtoul(strpbrk(names[*(const uint32_t *)a], DIGITS), NULL, 10);
    unsigned long second = strtoul(strpbrk(names[*(const uint32_t *)b], DIGITS), NULL, 10);
    return (first > second) - (first < second);
}

/* Names that are one word and a number give the order, which sorting them as text has upset. */
static void order_by_names(const finding *f) {
    char *const *header = f->rows->header;
    const char *model = header[f->layout->pixels[0]];
    size_t stem = strcspn(model, DIGITS);
    for (size_t i = 0; i < f->layout->count; i++) {
        const char *name = header[f->layout->pixels[i]];
        if (strncmp(name, model, stem) != 0 || !name[stem] ||
            name[stem + strspn(name + stem, DIGITS)])
            return;
    }
    qsort_r(f->layout->pixels, f->layout->count, sizeof(uint32_t), compare_numbers, (void *)header);
}

/* A corner pixel is mostly like the one beside it, and a label is not. */
static kn_status find_label_end(const finding *f, bool *is_last, kn_error *error) {
    const kn_layout *layout = f->layout;
    const kn_column *first = &f->columns[layout->pixels[0]];
    const kn_column *last = &f->columns[layout->pixels[layout->count - 1]];
    uint64_t first_unlike = first->unlike_next, last_unlike = last[-1].unlike_next;
    uint32_t asked = f->context->settings->label_column;
    if (asked != KN_COLUMN_AUTO)
        *is_last = asked == KN_COLUMN_LAST;
    else if (is_text(first) != is_text(last))
        *is_last = is_text(last);
    else if (first->has_fractions != last->has_fractions)
        *is_last = first->has_fractions;
    else if (first_unlike >= 2 * last_unlike || last_unlike >= 2 * first_unlike)
        *is_last = last_unlike > first_unlike;
    else
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: the label may be the first column or the last; " ADVICE, f->rows->name);
    return KN_OK;
}

/* Ten rows that count up may be one of each digit; more are numbered. */
static kn_status take_ends(const finding *f, kn_error *error) {
    kn_layout *layout = f->layout;
    if (layout->count < KN_MIN_SIDE || is_frame(f, layout->count))
        return KN_OK;
    uint32_t first = layout->pixels[0];
    bool has_label = layout->label != KN_NO_COLUMN, one_more = is_frame(f, layout->count - 1);
    bool is_key = counts_rows(f, first) || is_text(&f->columns[first]);
    if (one_more
            ? (has_label && is_key) || (is_label_open(f) && counts_rows(f, first) && f->count > 10)
            : is_key && is_frame(f, layout->count - 2))
        layout->key = take_out(layout, 0);
    if (has_label || is_frame(f, layout->count) || !is_frame(f, layout->count - 1))
        return KN_OK;
    bool is_last;
    KN_TRY(find_label_end(f, &is_last, error));
    layout->label = take_out(layout, is_last ? layout->count - 1 : 0);
    return KN_OK;
}

/* A row that has lost a pixel is as long as a frame, but its label still stands out. */
static kn_status check_corners(const finding *f, kn_error *error) {
    const kn_layout *layout = f->layout;
    const kn_column *first = &f->columns[layout->pixels[0]];
    const kn_column *last = &f->columns[layout->pixels[layout->count - 1]];
    bool first_stands_out = first->low < first->high && 2 * first->unlike_next > f->count &&
                            first[1].low == first[1].high;
    bool last_stands_out = last->low < last->high && 2 * last[-1].unlike_next > f->count &&
                           last[-1].low == last[-1].high;
    if (layout->label != KN_NO_COLUMN || f->count < 4 || !(first_stands_out || last_stands_out))
        return KN_OK;
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "%s: its %s column looks like a label, but that leaves %zu pixels, which do not "
                   "make a frame; is a column missing?",
                   f->rows->name, first_stands_out ? "first" : "last", layout->count - 1);
}

static kn_status find_sides(const finding *f, kn_error *error) {
    kn_layout *layout = f->layout;
    size_t count = layout->count;
    bool is_grid = count >= KN_MIN_SIDE && count < KN_MAX_SIDE && f->count % count == 0 &&
                   layout->label == KN_NO_COLUMN;
    layout->width = layout->height = is_grid ? (uint32_t)count : side_of(count);
    if (count == (size_t)f->context->width * f->context->height) {
        layout->width = f->context->width;
        layout->height = f->context->height;
    }
    if (layout->width)
        return is_grid ? KN_OK : check_corners(f, error);
    return KN_FAIL(
        error, KN_ERR_FORMAT,
        "%s: its rows have %zu values%s; a row is a square frame of 8x8 or more, such as "
        "784 pixels, with or without a label",
        f->rows->name, count, layout->label == KN_NO_COLUMN ? "" : " beside the label");
}

kn_status kn_layout_find(kn_layout *layout, const kn_rows *rows, const kn_column *columns,
                         uint64_t count, const kn_context *context, kn_error *error) {
    const finding f = {layout, rows, columns, count, context};
    *layout = (kn_layout){layout->pixels, 0, KN_NO_COLUMN, rows->width, rows->height, KN_NO_COLUMN};
    list_columns(&f);
    if (rows->width)
        return KN_OK;
    if (rows->header)
        KN_TRY(keep_numbered(&f, error));
    KN_TRY(take_ends(&f, error));
    KN_TRY(find_sides(&f, error));
    if (rows->header)
        order_by_names(&f);
    return KN_OK;
}

kn_status kn_layout_store_key(const kn_layout *layout, const kn_rows *rows, const float *values,
                              kn_store *store, kn_error *error) {
    if (layout->key == KN_NO_COLUMN)
        return KN_OK;
    char number[48];
    snprintf(number, sizeof number, "%.0f", values[layout->key]);
    return kn_strings_append(&store->keys, rows->cells ? rows->cells[layout->key] : number,
                             rows->name, error);
}
