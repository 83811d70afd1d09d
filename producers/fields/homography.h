/* Maps of one plane onto another, as a camera makes them. */
#ifndef KN_PRODUCERS_FIELDS_HOMOGRAPHY_H
#define KN_PRODUCERS_FIELDS_HOMOGRAPHY_H

#include <math.h>
#include <stdbool.h>

#include "kenyon/fields.h"

typedef struct kn_homography {
    double m[3][3];
} kn_homography;

static inline kn_point kn_project(const kn_homography *map, kn_point at) {
    const double(*m)[3] = map->m;
    double scale = 1 / (m[2][0] * at.x + m[2][1] * at.y + m[2][2]);
    return (kn_point){(m[0][0] * at.x + m[0][1] * at.y + m[0][2]) * scale,
                      (m[1][0] * at.x + m[1][1] * at.y + m[1][2]) * scale};
}

static inline double kn_distance(kn_point a, kn_point b) {
    return sqrt((a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y));
}

/* Scales about the origin, and then moves that to (x, y). */
static inline kn_homography kn_scaling(double across, double down, double x, double y) {
    return (kn_homography){{{across, 0, x}, {0, down, y}, {0, 0, 1}}};
}

/* Takes `from` to `to`, and turns and scales about it as multiplying by the complex `turn` does. */
kn_homography kn_similarity(kn_point from, kn_point to, kn_point turn);

/* `second` after `first`. */
kn_homography kn_compose(kn_homography second, kn_homography first);

/* From the unit square to a convex quadrangle. */
kn_homography kn_homography_onto(const kn_point corners[4]);

typedef struct kn_match {
    kn_point from, to;
} kn_match;

/* The least-squares fit of matches that lie within `radius` of `centre`. Where they are too few or
 * too close to tell, it stays near a similarity. */
kn_homography kn_homography_fit(const kn_match *matches, size_t count, kn_point centre,
                                double radius);

#endif
