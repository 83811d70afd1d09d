/* Reads one upright picture with the detector: from candidates to the chains that are numbers. */
#ifndef KN_PRODUCERS_NUMBERS_SCAN_H
#define KN_PRODUCERS_NUMBERS_SCAN_H

#include "producers/numbers/chain.h"
#include "producers/numbers/cuts.h"
#include "producers/numbers/survey.h"

/* Zero it, and set the scene's detector. */
typedef struct kn_scan {
    kn_scene scene;
    kn_cuts cuts, other_cuts; /* the others are of a turned picture */
    kn_candidates candidates;
    kn_chains chains;
    kn_glyphs probes;
    kn_glyphs unlit; /* digits of a display that are switched off */
    float margin;    /* of a field's cutout, in which no digit has its centre; otherwise 0 */
    bool is_ruled;   /* the field is in a printed box, whose sides look like 1s */
} kn_scan;

static inline bool kn_is_within_margin(const kn_glyph_box *box, const kn_grey *picture,
                                       float margin) {
    return box->x >= margin && box->y >= margin && box->x <= (float)picture->width - margin &&
           box->y <= (float)picture->height - margin;
}

/* Whether a box is on one of `unlit`. */
static inline bool kn_is_unlit(const kn_scan *scan, const kn_box *box) {
    kn_glyph_box glyph = kn_glyph_box_of(box, false);
    return kn_clashes_with_any(&glyph, &scan->unlit);
}

void kn_scan_free(kn_scan *scan);

/* Leaves the numbers in `chains`: all of them, or with `wanted` the best of that kind. */
kn_status kn_scan_picture(kn_scan *scan, const kn_grey *picture, const kn_wanted *wanted,
                          kn_error *error);

/* Only gathers candidates, weak ones too, for a picture whose reading is known. */
kn_status kn_scan_thoroughly(kn_scan *scan, const kn_grey *picture, kn_error *error);

#endif
