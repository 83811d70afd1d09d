/* A picture's numbers as text: a line for each row of writing, or a record for each number. */
#ifndef KN_CLI_OUTPUT_READINGS_H
#define KN_CLI_OUTPUT_READINGS_H

#include "cli/options/options.h"
#include "cli/output/picture_answers.h"

#define READINGS_HEADER "id,source,picture,text,value,confidence,row,x,y,width,height,turn"

/* Whoever knows the classes and the ids: a pipeline, or a client of one. Many threads may call
 * `id` at once. */
typedef struct namer {
    void *owner;
    const char *(*class_name)(void *owner, uint32_t class_index);
    void (*id)(void *owner, uint64_t sequence, char *id);
} namer;

/* Each gives text that the caller frees, or NULL when out of memory. `pattern` may be NULL. */

/* Each line starts with `prefix`. */
char *readings_as_rows(const picture_answers *picture, const char *pattern, const char *prefix);

/* `format` is CSV or JSON Lines. */
char *readings_as_records(const picture_answers *picture, const char *pattern, answer_format format,
                          const char *source, namer names);

#endif
