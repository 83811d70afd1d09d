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
} kn_scan;

void kn_scan_free(kn_scan *scan);

/* Leaves the numbers in `chains`: all of them, or with `wanted` the best of that kind. */
kn_status kn_scan_picture(kn_scan *scan, const kn_grey *picture, const kn_wanted *wanted,
                          kn_error *error);

/* Only gathers candidates, weak ones too, for a picture whose reading is known. */
kn_status kn_scan_thoroughly(kn_scan *scan, const kn_grey *picture, kn_error *error);

#endif
