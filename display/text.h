/* Showing users' text safely, and numbers readably. */
#ifndef KN_DISPLAY_TEXT_H
#define KN_DISPLAY_TEXT_H

#include <stdint.h>
#include <stdio.h>

/* Each gives valid UTF-8 without control characters, whatever the bytes. */
typedef enum quoting {
    QUOTE_PLAIN, /* what a terminal must not see becomes \xNN */
    QUOTE_CSV,   /* the same, as a field that no spreadsheet takes for a formula */
    QUOTE_JSON   /* a string; bytes that are not UTF-8 become U+FFFD */
} quoting;

void text_print(FILE *out, const char *text, quoting how);

/* The caller frees it. NULL when out of memory. */
char *text_quoted(const char *text, quoting how);

/* The characters that QUOTE_PLAIN prints. */
int text_width(const char *text);

/* Returned by value, so that grouped(n).text can be an argument of printf. */
typedef struct phrase {
    char text[64];
} phrase;

phrase grouped(uint64_t number);                  /* 60,000 */
phrase counted(uint64_t number, const char *one); /* 1 frame, 60,000 frames */
phrase hash_text(uint64_t hash);

#endif
