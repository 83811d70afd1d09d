/* Patterns, which say what a display shows. docs/reference/numbers.md has their characters. */
#ifndef KN_PRODUCERS_NUMBERS_PATTERN_H
#define KN_PRODUCERS_NUMBERS_PATTERN_H

#include <stdbool.h>

#include "kenyon/numbers.h"

#define KN_DIGIT_PLACE '#'
#define KN_OPTIONAL_PLACE '?'
#define KN_ANY_NUMBER '*'
#define KN_SIGN_PLACE '~'
#define KN_ESCAPE '\\'

/* How many digits a pattern takes. */
typedef struct kn_pattern {
    uint32_t least, most;
    bool is_open; /* it has a KN_ANY_NUMBER */
} kn_pattern;

kn_status kn_pattern_parse(const char *text, kn_pattern *pattern, kn_error *error);

#endif
