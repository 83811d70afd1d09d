/* The lines of a text in UTF-8 or UTF-16, their cells, and the numbers in those. */
#ifndef KN_PRODUCERS_TABLES_LINES_H
#define KN_PRODUCERS_TABLES_LINES_H

#include "base/text.h"
#include "producers/tables/content.h"

#define KN_MAX_LINE (4 * KN_MEBIBYTE)

/* In the order in which they are tried. A space stands for any run of blanks. */
#define KN_SEPARATORS "\t;|, "

typedef struct kn_lines {
    kn_content *content;
    uint64_t number; /* of the latest line, from 1 */
    uint64_t offset;
    char *buffer;
    size_t capacity;
    size_t start, end;
    bool is_utf16, has_ended, is_after_return;
    kn_transcoder utf16;
    uint8_t partial[3]; /* the start of a UTF-16 character whose rest has not been read */
    size_t partial_size;
} kn_lines;

/* Close it after a failure too. */
kn_status kn_lines_open(kn_lines *lines, kn_content *content, kn_error *error);
void kn_lines_close(kn_lines *lines);
void kn_lines_rewind(kn_lines *lines);

/* The next line that is neither a # comment nor empty but for separators; or KN_ENDED. It may be
 * changed, and lasts until the next call. */
kn_status kn_lines_next(kn_lines *lines, char **line, kn_error *error);

/* Cuts the next cell out of the line, without its quotes and the blanks around it. `*rest` is NULL
 * after the last. */
char *kn_cell_next(char **rest, char separator);

/* Empty, or a mark for a missing value, such as "n/a" or "#DIV/0!". */
bool kn_cell_is_missing(const char *cell);

/* NaN for what is no number. The decimal mark is a point or a comma, whatever the locale. */
double kn_cell_number(const char *cell);

#endif
