/* The finder's cut-outs, as candidates. They have no ruling or neighbours in them, and may be
 * smaller than any digit that the grid is searched for. */
#ifndef KN_PRODUCERS_NUMBERS_CUTS_H
#define KN_PRODUCERS_NUMBERS_CUTS_H

#include "producers/finder/finder.h"
#include "producers/numbers/candidates.h"

/* A zeroed one is empty. */
typedef struct kn_cuts {
    kn_finder *finder;
    kn_found found;
    kn_writing writing;
    kn_glyphs glyphs; /* one for each that was found */
} kn_cuts;

void kn_cuts_free(kn_cuts *cuts);

/* The darkest and the brightest pixel in a box. */
kn_grey_range kn_range_in(const kn_grey *picture, const kn_box *box);

/* Runs the finder, and classifies its frames. Too many marks for it are as none. */
kn_status kn_take_cuts(kn_cuts *cuts, kn_scene *scene, const kn_grey *picture, kn_error *error);

/* How strongly the frames look like digits as they are, or upside down. */
kn_status kn_cut_evidence(const kn_cuts *cuts, kn_scene *scene, bool upside_down, float *evidence,
                          kn_error *error);

#define KN_LIKELY_LETTER (-0.5F) /* a log-probability */

/* What the cut-outs say of the whole picture. */
typedef struct kn_sheet {
    bool has_only_digits; /* or nearly */
    bool is_clean;        /* the finder has cut out all its ink, and little of that is letters */
    int32_t least_range;  /* of greys: with both of those, what is fainter is the paper's grain */
} kn_sheet;

kn_sheet kn_sheet_of(const kn_cuts *cuts);

/* The cut-out that is the same glyph as the box, or NULL. */
const kn_glyph *kn_cut_at(const kn_cuts *cuts, const kn_glyph_box *box);

/* A box that stands upright around a leaning one. A glyph's corners are mostly empty. */
kn_glyph_box kn_upright_box(const kn_glyph_box *box);

#endif
