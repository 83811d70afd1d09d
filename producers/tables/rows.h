/* Rows of numbers, from a table or an array, and how they become frames. They are read twice: once
 * to find which columns are the pixels, and once to convert them. */
#ifndef KN_PRODUCERS_TABLES_ROWS_H
#define KN_PRODUCERS_TABLES_ROWS_H

#include "producers/arrays/axes.h"
#include "producers/arrays/dtype.h"
#include "producers/tables/tables.h"

#define KN_MAX_COLUMNS (KN_MAX_ARRAY_SIDE * KN_MAX_ARRAY_SIDE + 64)

/* The first member of each kind's own struct. */
typedef struct kn_rows kn_rows;
struct kn_rows {
    /* Gives a value for each column, NaN for what is no number; or KN_ENDED. */
    kn_status (*next)(kn_rows *rows, float *values, kn_error *error);
    void (*rewind)(kn_rows *rows);
    const char *name;
    size_t columns;
    uint32_t width, height; /* if the file says that all columns are pixels, and how they lie */
    kn_dtype type;          /* of an array; 0 for text */
    char *const *header;    /* the columns' names, or NULL */
    char *const *cells;     /* the latest row as text, or NULL */
    const char *unit;       /* with `place`, where the latest row stands: "line" or "row" */
    uint64_t place;
};

/* What the first reading finds out about a column. */
typedef struct kn_column {
    float low, high, last;
    uint64_t numbers, words;          /* the other cells are empty */
    uint64_t unlike_next;             /* rows in which the next column has another value */
    bool has_fractions, breaks_count; /* the second: it does not go up by one a row */
} kn_column;

#define KN_NO_COLUMN SIZE_MAX

typedef struct kn_layout {
    uint32_t *pixels; /* their columns, in order; there is room for all columns */
    size_t count;
    size_t label; /* or KN_NO_COLUMN */
    uint32_t width, height;
    size_t key; /* the column of ids or file names, or KN_NO_COLUMN */
} kn_layout;

/* True for a header's word for the label, such as "Label" or "class". */
bool kn_names_label(const char *name);
bool kn_names_reading(const char *name);

/* Whether a header's word says that the column only tells the rows apart, as "id" does. */
kn_key_rank kn_key_rank_of(const char *name);

kn_status kn_layout_find(kn_layout *layout, const kn_rows *rows, const kn_column *columns,
                         uint64_t count, const kn_context *context, kn_error *error);

/* Keeps the latest row's key, if the layout has one. */
kn_status kn_layout_store_key(const kn_layout *layout, const kn_rows *rows, const float *values,
                              kn_store *store, kn_error *error);

kn_status kn_rows_store(kn_rows *rows, kn_store *store, kn_error *error);

#endif
