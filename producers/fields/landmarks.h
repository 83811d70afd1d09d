/* Landmarks: small patches of a reference picture that can be found again in another. */
#ifndef KN_PRODUCERS_FIELDS_LANDMARKS_H
#define KN_PRODUCERS_FIELDS_LANDMARKS_H

#include "producers/fields/warp.h"

enum {
    KN_PATCH = 16,
    KN_LANDMARK_GRID = 8,
    KN_MOST_LANDMARKS = KN_LANDMARK_GRID * KN_LANDMARK_GRID
};
enum { KN_LONGEST_REACH = 32 };

typedef struct kn_landmark {
    kn_point centre;                     /* in the reference's own pixels */
    int16_t pixels[KN_PATCH * KN_PATCH]; /* less their mean, rounded */
    float sum, spread;                   /* of those; their standard deviation times KN_PATCH */
} kn_landmark;

/* Of the reference, shrunk by one factor. */
typedef struct kn_landmarks {
    uint32_t factor;
    size_t count;
    kn_landmark at[KN_MOST_LANDMARKS];
} kn_landmarks;

/* Takes the best corner in each cell of a grid, outside the fields. With `must_be_unique`, it
 * prefers those that have no double within KN_LONGEST_REACH, as a table's crossings do. */
kn_status kn_landmarks_choose(const kn_grey *reference, uint32_t factor, const kn_field *fields,
                              size_t count, bool must_be_unique, kn_landmarks *landmarks,
                              kn_error *error);

/* Looks for it up to `reach` of its pixels from where `map` takes it in the picture. `found` is in
 * the reference's pixels, so it is the landmark's centre if the map is right. */
bool kn_landmark_find(const kn_landmark *landmark, uint32_t factor, const kn_grey *picture,
                      const kn_homography *map, int32_t reach, kn_point *found);

#endif
