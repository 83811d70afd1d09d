/* A true reading, as a user writes it. */
#ifndef KN_PRODUCERS_NUMBERS_TRUTH_H
#define KN_PRODUCERS_NUMBERS_TRUTH_H

#include <stdbool.h>

#include "kenyon/numbers.h"

typedef struct kn_truth {
    size_t count;
    uint8_t digits[KN_MAX_READING];
    uint16_t marks[KN_MAX_READING]; /* KN_HINT_ flags */
} kn_truth;

/* Digits, each number perhaps with a sign and with points or commas, and spaces between numbers.
 * With a pattern it is one number, and what is no digit is the pattern's. KN_ERR_FORMAT otherwise.
 */
kn_status kn_truth_parse(const char *text, bool has_pattern, kn_truth *truth, kn_error *error);

/* Gives each digit that was found the true one that stands for it, or -1, by the fewest edits. */
void kn_truth_match(const kn_truth *truth, const kn_hint *hints, size_t count, int8_t *labels);

#endif
