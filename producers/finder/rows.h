/* Puts digits into rows, which may slope, as when the paper is turned, and wander. */
#ifndef KN_PRODUCERS_FINDER_ROWS_H
#define KN_PRODUCERS_FINDER_ROWS_H

#include "producers/finder/plane.h"

#define KN_NO_LEADER (-1)

typedef struct kn_placed {
    float x, y, height; /* of its centre */
    int32_t leader;     /* an earlier one that is known to be in its row, or KN_NO_LEADER */
    uint32_t row;       /* from 0 at the top */
} kn_placed;

/* The digits come from left to right. One joins a row only if the smaller height is
 * `least_likeness` of the larger. `slope` gets that of the rows. */
kn_status kn_assign_rows(kn_placed *digits, size_t count, float least_likeness, float *slope,
                         kn_error *error);

/* For qsort. */
int kn_compare_floats(const void *first, const void *second);

#endif
