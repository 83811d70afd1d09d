/* A table with shuffled ids was either shuffled alone, or together with its images. Only the frames
 * can tell which: those that share a label look alike. */
#ifndef KN_PRODUCERS_SOURCE_LIKENESS_H
#define KN_PRODUCERS_SOURCE_LIKENESS_H

#include "producers/source/label_table.h"

typedef enum kn_pairing { KN_PAIRING_UNCLEAR, KN_PAIRING_BY_ID, KN_PAIRING_BY_ORDER } kn_pairing;

/* `row_at` has each frame's row by id. It is unclear for a pipe, for pictures, for a few frames,
 * and after a fault, which reading will meet again. */
kn_pairing kn_likelier_pairing(kn_reader *reader, const kn_strings *labels, const uint32_t *row_at);

#endif
