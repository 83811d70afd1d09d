/* Reads a picture upright and, if it reads badly so, turned. */
#ifndef KN_PRODUCERS_NUMBERS_TURNING_H
#define KN_PRODUCERS_NUMBERS_TURNING_H

#include "producers/numbers/scan.h"
#include "producers/numbers/view.h"

/* `scan` holds the upright picture's. Both are left at the turn that reads best. */
kn_status kn_try_turns(kn_scan *scan, kn_picture_view *view, const kn_wanted *wanted,
                       kn_error *error);

#endif
