/* What the library, but not its users, may ask a finder. */
#ifndef KN_PRODUCERS_FINDER_FINDER_H
#define KN_PRODUCERS_FINDER_FINDER_H

#include "producers/finder/plane.h"

/* A larger picture is shrunk to this first. */
#define KN_WORKING_PIXELS 3200000

/* The least whole factor that shrinks a picture to so many pixels. */
uint32_t kn_shrink_factor(const kn_grey *picture, uint64_t most_pixels);

kn_status kn_check_picture(const kn_grey *picture, kn_error *error);

/* Of the digits that it found last. */
typedef struct kn_writing {
    bool is_light;
    bool is_tidy; /* nearly all the picture's ink is in them */
    float slope;  /* of the rows */
} kn_writing;

kn_writing kn_finder_writing(const kn_finder *finder);

#endif
