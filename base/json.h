/* What Jansson lacks. Inline, since the library and the command both need it. */
#ifndef KN_BASE_JSON_H
#define KN_BASE_JSON_H

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* A path or a caller's name need not be UTF-8, but JSON must: such a text gets a '?' for each byte
 * that is not ASCII. NULL gives null. */
static inline json_t *kn_json_string(const char *text) {
    if (!text)
        return json_null();
    json_t *string = json_string(text);
    char *ascii = string ? NULL : strdup(text);
    for (char *at = ascii; at && *at; at++)
        if (*at & 0x80)
            *at = '?';
    string = ascii ? json_string(ascii) : string;
    free(ascii);
    return string;
}

#endif
