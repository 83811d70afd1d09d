/* The one conversion of an array's elements to frames, behind kn_array_to_frames, the server and
 * every file of frames. */
#ifndef KN_PRODUCERS_ARRAYS_CONVERT_H
#define KN_PRODUCERS_ARRAYS_CONVERT_H

#include "producers/arrays/axes.h"
#include "producers/arrays/dtype.h"
#include "producers/arrays/survey.h"

typedef struct kn_conversion {
    kn_array_settings settings;
    kn_dtype type;
    kn_axes axes;       /* of the frames as they come out: transposed, and with red first */
    ptrdiff_t red;      /* bytes from a pixel to its red */
    bool inverts_white; /* frames on white paper are inverted for any model */
    /* What the calls so far have found. */
    bool has_inverted; /* a frame with ink, unasked */
    kn_survey survey;
} kn_conversion;

/* The settings have been checked. False if the array is no frames of their size. */
bool kn_conversion_plan(kn_conversion *conversion, const kn_array_settings *settings, kn_dtype type,
                        const kn_axis *all, size_t rank);

/* True if the frames lie as a buffer's do, so that only their values can call for a change. */
bool kn_conversion_may_be_ready(const kn_conversion *conversion, size_t count);

/* The darkest paper whose frames are inverted unasked; over 255 for none. */
uint32_t kn_conversion_least_paper(const kn_conversion *conversion);

/* `room` may be `elements`, if those are bytes without gaps; or NULL, to check them only. With
 * `surveys`, a sample of the frames is added to the survey. `*frames` is `elements` if nothing had
 * to change, and otherwise `room`. */
kn_status kn_convert(kn_conversion *conversion, const uint8_t *elements, size_t count,
                     uint8_t *room, bool surveys, const uint8_t **frames, kn_error *error);

#endif
