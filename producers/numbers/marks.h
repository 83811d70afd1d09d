/* What stands beside a chain's digits: points, signs and letters. */
#ifndef KN_PRODUCERS_NUMBERS_MARKS_H
#define KN_PRODUCERS_NUMBERS_MARKS_H

#include "producers/numbers/chain.h"

/* Adds the boxes at which a mark is looked for between two digits. Either may be NULL, at a
 * chain's end; the boxes then run outward. */
kn_status kn_add_probes(const kn_glyph *before, const kn_glyph *after, kn_glyphs *probes,
                        kn_error *error);

/* Sets the digits' `marks`, and lowers the score of a chain that stands in a word. */
kn_status kn_read_marks(kn_scene *scene, kn_chains *chains, kn_glyphs *probes, kn_error *error);

/* The log-odds of one output against the best other. */
float kn_mark_odds(const kn_glyph *probe, size_t output);

/* A sign has its digit's ink. A fainter one is an unlit segment, or dirt. */
bool kn_has_ink_of_mark(const kn_glyph *probe, size_t output, const kn_glyph *digit);

#endif
