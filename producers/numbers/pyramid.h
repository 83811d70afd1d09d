/* A picture at falling scales, so that every size of digit has a level where it is small. */
#ifndef KN_PRODUCERS_NUMBERS_PYRAMID_H
#define KN_PRODUCERS_NUMBERS_PYRAMID_H

#include "producers/finder/plane.h"

#define KN_PYRAMID_LEVELS 32

/* Each level has 2/3 or 3/4 of the last one's sides. A zeroed one is empty. */
typedef struct kn_pyramid {
    kn_grey levels[KN_PYRAMID_LEVELS]; /* the first is the picture itself */
    float scales[KN_PYRAMID_LEVELS];   /* the picture's pixels along one of a level's */
    uint32_t count;
    kn_plane planes[KN_PYRAMID_LEVELS];
} kn_pyramid;

kn_status kn_pyramid_build(kn_pyramid *pyramid, const kn_grey *picture, kn_error *error);
void kn_pyramid_free(kn_pyramid *pyramid);

#endif
