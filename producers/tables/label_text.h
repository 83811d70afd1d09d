/* A text of labels: label_lines.c splits it, label_columns.c finds what its columns are, and
 * text_labels.c loads them. */
#ifndef KN_PRODUCERS_TABLES_LABEL_TEXT_H
#define KN_PRODUCERS_TABLES_LABEL_TEXT_H

#include "producers/tables/lines.h"
#include "producers/tables/rows.h"

#define KN_LABEL_CELLS (KN_MAX_CLASSES + 16) /* of a line; any more are only counted */
#define KN_HEADING_SIZE (KN_MAX_NAME + 32)

typedef struct kn_label_text {
    kn_lines lines;
    const char *name;
    uint64_t first_line; /* of the labels */
    char separator;      /* a newline for none; 0 if each line shows its own */
    bool is_one_line;    /* all labels stand on it */
    char headings[KN_LABEL_CELLS][KN_HEADING_SIZE];
    size_t heading_count; /* 0 without a header */
    size_t width;         /* the cells in the first row */
    /* The latest line. Cells past `count` are empty. */
    const char *cells[KN_LABEL_CELLS];
    size_t count;
} kn_label_text;

char kn_label_separator(const char *line);

/* Finds the header, and the first row. */
kn_status kn_label_text_start(kn_label_text *text, kn_error *error);

/* Splits the next row into `cells`, or gives KN_ENDED. Rewind `lines` to start again. */
kn_status kn_label_text_next(kn_label_text *text, kn_error *error);

/* Each is KN_NO_COLUMN if there is none. */
typedef struct kn_label_columns {
    size_t label, ids, names;
    kn_key_rank id_rank, name_rank;
    size_t hot[KN_LABEL_CELLS], hot_count; /* one-hot columns, in place of `label` */
    bool is_named;                         /* the header says which the label is */
    uint64_t rows;
} kn_label_columns;

/* 0 or 1, also for False and True; or -1. */
int kn_label_bit(const char *cell);

/* Reads the text through once. */
kn_status kn_label_columns_find(kn_label_columns *found, kn_label_text *text, kn_error *error);

kn_status kn_label_text_refuse_row(const kn_label_text *text, uint64_t line, size_t count,
                                   kn_error *error);

#endif
