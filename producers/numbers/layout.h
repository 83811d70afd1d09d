/* Puts digits in reading order, and parts each row into numbers. */
#ifndef KN_PRODUCERS_NUMBERS_LAYOUT_H
#define KN_PRODUCERS_NUMBERS_LAYOUT_H

#include "producers/numbers/chain.h"

/* Sorts the chains' digits, and sets their `row`. The chains themselves are spent. */
kn_status kn_order_digits(kn_chains *chains, kn_error *error);

/* Marks the first of each row, and each digit after a gap that is clearly wider than its row's
 * spacing, as starting a number. The digits are in reading order. */
void kn_part_numbers(kn_glyph *digits, size_t count);

#endif
