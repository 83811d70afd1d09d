/* Samples a picture through a homography, which takes the result's pixels to the picture's. */
#ifndef KN_PRODUCERS_FIELDS_WARP_H
#define KN_PRODUCERS_FIELDS_WARP_H

#include "producers/fields/homography.h"
#include "producers/finder/plane.h"

typedef struct kn_bounds {
    double left, top, right, bottom;
} kn_bounds;

/* Around where the map takes a rectangle. */
kn_bounds kn_bounds_of(const kn_homography *map, kn_bounds rectangle);

/* The part that lies in a picture of this size: at least one pixel. */
kn_box kn_box_within(kn_bounds bounds, uint32_t width, uint32_t height);

/* Fills `to`, which has its size. Beyond the picture, its border repeats. */
void kn_resample(const kn_grey *picture, const kn_homography *map, kn_plane *to);

/* The same where the map may shrink the picture much. `spare` is a plane to work in. */
kn_status kn_warp(const kn_grey *picture, const kn_homography *map, kn_plane *to, kn_plane *spare,
                  kn_error *error);

#endif
