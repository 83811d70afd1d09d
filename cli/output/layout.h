/* The punctuation of a record of one digit, in each format. */
#ifndef KN_CLI_OUTPUT_LAYOUT_H
#define KN_CLI_OUTPUT_LAYOUT_H

#include "cli/options/options.h"
#include "display/text.h"

/* NULL is no text. */
typedef struct layout {
    quoting quoting;
    const char *header;
    const char *before_id; /* NULL for no id */
    const char *around_source[2], *around_answer[2], *around_label[2];
    const char *no_label, *line_end;
    /* What follows the label where the sources have pictures. */
    const char *box_header, *no_box;
    const char *before_number[6], *after_box; /* picture, row, x, y, width, height */
    const char *before_track, *no_track;
    /* For --top. */
    const char *before_top, *around_ranked[2], *between_ranked, *after_top;
} layout;

extern const layout layouts[FORMAT_NONE + 1];

#endif
