/* Any array of structs as a table: text, CSV or JSON. */
#ifndef KN_BENCH_REPORT_TABLE_H
#define KN_BENCH_REPORT_TABLE_H

#include <stdbool.h>
#include <stddef.h>

#include "display/text.h"

/* All but the first are doubles, with NAN for "does not apply". */
typedef enum cell_kind {
    CELL_TEXT, /* a char array */
    CELL_WHOLE,
    CELL_FIGURE,  /* three digits or more */
    CELL_SHARE,   /* 0.12 reads 12% */
    CELL_PERCENT, /* 0.1234 reads 12.34% */
} cell_kind;

typedef struct table_column {
    const char *key;   /* in CSV and JSON */
    const char *title; /* for people */
    cell_kind kind;
    int width;
    size_t offset;
} table_column;

/* A bit for each column. */
typedef uint64_t column_set;

/* Stands for a row's index, to get the columns' titles. */
#define TITLES SIZE_MAX

typedef struct table {
    const table_column *columns; /* up to 64, and then one without a key */
    /* CSV and JSON have all columns. People see these two kinds: the second seldom change, and
     * stand in a line above their rows. */
    column_set shown, context;
    const void *rows;
    size_t row_size, count;
    column_set last_in_csv; /* added since a release, whose columns keep their places */
} table;

/* The rows from `first` on. */
table table_from(const table *rows, size_t first);

bool cell_is_filled(const table *rows, size_t index, const table_column *field);
double cell_number(const table *rows, size_t index, const table_column *field);
phrase number_text(double number, cell_kind kind);

/* A number is written into `room`. */
const char *cell_text(const table *rows, size_t index, const table_column *field, phrase *room);

const table_column *column_named(const table *rows, const char *key);
column_set column_bit(const table *rows, const table_column *field);

/* `keys` has spaces between them, and may be NULL. */
column_set columns_named(const table *rows, const char *keys);

column_set table_differences(const table *rows, size_t a, size_t b, column_set among);
column_set table_varying(const table *rows);
column_set table_filled(const table *rows, size_t index);

/* As "net local, cells 16,384". */
typedef struct description {
    char text[1024]; /* has room for every setting */
} description;

description table_description(const table *rows, size_t index, column_set which);

/* These two put the heads before a row that needs them. */
void table_text_row(FILE *out, const table *rows, size_t index);
void table_csv_row(FILE *out, const table *rows, size_t index);

/* False when out of memory. */
bool table_json_line(FILE *out, const table *rows, size_t index);

#endif
