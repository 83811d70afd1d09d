/* A picture's numbers as text: rows of writing, a line for each field, a record for each number, or
 * a form's row. */
#ifndef KN_CLI_OUTPUT_READINGS_H
#define KN_CLI_OUTPUT_READINGS_H

#include <stdio.h>

#include "cli/options/options.h"
#include "cli/output/picture_log.h"

/* Whoever knows the classes and the ids: a pipeline, or a client of one. Many threads may call
 * `id` at once. */
typedef struct namer {
    void *owner;
    const char *(*class_name)(void *owner, uint32_t class_index);
    void (*id)(void *owner, uint64_t sequence, char *id);
    bool is_remote; /* a server may rename or remove a class at any time; our own only grow */
} namer;

typedef struct reading_style {
    answer_format format;
    bool is_table;     /* a row for each page, in place of a record for each number */
    bool names_source; /* in text */
    const char *pattern;
    const kn_fields *fields;
    double unsure_below; /* for a table */
    const kn_source *source;
    namer names;
} reading_style;

#define ALL_FIELDS SIZE_MAX

/* A picture with its answers, or one field of it. */
typedef struct answered_picture {
    logged_picture seen;
    size_t field;
    const kn_answered_digit *digits;
    size_t count;
    uint64_t sequence;     /* of the first digit */
    uint32_t plausibility; /* kn_plausibility */
} answered_picture;

/* Refuses fields whose names a table has for its other columns. */
outcome readings_print_header(FILE *out, const reading_style *style);

/* False when out of memory. */
bool readings_print(FILE *out, const reading_style *style, const answered_picture *picture);

/* All that it shows as one reading, to be voted on. That has a value if it is one number. */
bool readings_as_one(const reading_style *style, const answered_picture *picture,
                     kn_reading *whole);

#endif
