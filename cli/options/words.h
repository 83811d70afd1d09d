#ifndef KN_CLI_OPTIONS_WORDS_H
#define KN_CLI_OPTIONS_WORDS_H

#include <stddef.h>

/* Words of the command line, which the list does not own. */
typedef struct words {
    const char **items;
    size_t count;
} words;

#endif
