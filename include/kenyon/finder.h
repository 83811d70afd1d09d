/* Finds the digits in a picture, and follows them through a video. docs/internals/finding-digits.md
 * tells how. */
#ifndef KENYON_FINDER_H
#define KENYON_FINDER_H

#include <stddef.h>
#include <stdint.h>

#include "kenyon/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MAX_FOUND 4096 /* digits in one picture */

/* One thread uses a finder at a time. It keeps its working memory from picture to picture. */
typedef struct kn_finder kn_finder;

/* One byte a pixel, 0 for black. Ink may be darker or lighter than the paper. */
typedef struct kn_grey {
    const uint8_t *pixels;
    uint32_t width, height;
    size_t stride; /* bytes from one row to the next */
} kn_grey;

typedef struct kn_box {
    uint32_t x, y, width, height; /* in the picture's pixels, from its top left corner */
    uint32_t row;                 /* of writing, from 0 at the top */
} kn_box;

/* Digits in reading order. The arrays are the finder's, and last until its next call. */
typedef struct kn_found {
    size_t count;
    const uint8_t *frames; /* count * height * width bytes; 0 is paper, 255 is ink */
    const kn_box *boxes;
} kn_found;

/* `width` and `height` are those of the frames to make: KN_MIN_SIDE to KN_MAX_SIDE. */
KN_API kn_status kn_finder_open(uint32_t width, uint32_t height, kn_finder **finder,
                                kn_error *error);
KN_API void kn_finder_close(kn_finder *finder);

/* Paper without digits is KN_OK with a count of 0; more than KN_MAX_FOUND are KN_ERR_LIMIT. */
KN_API kn_status kn_finder_find(kn_finder *finder, const kn_grey *picture, kn_found *found,
                                kn_error *error);

/* For a picture that is known to be one cropped digit, of any size and either polarity. All of its
 * ink makes the one frame, which is blank if there is none. */
KN_API kn_status kn_finder_normalise(kn_finder *finder, const kn_grey *picture, uint8_t *frame,
                                     kn_error *error);

/* --- Video --- */

typedef struct kn_tracker kn_tracker;

typedef struct kn_sighting {
    kn_box box;
    uint64_t track;       /* written by the tracker: the digit's identity, from 1 */
    uint32_t class_index; /* the network's answer, which the tracker replaces by the vote's */
    float confidence;     /* likewise */
} kn_sighting;

KN_API kn_status kn_tracker_open(kn_tracker **tracker, kn_error *error);
KN_API void kn_tracker_close(kn_tracker *tracker);

/* Takes the answered digits of the next picture: none to KN_MAX_FOUND of them. */
KN_API kn_status kn_tracker_update(kn_tracker *tracker, kn_sighting *sightings, size_t count,
                                   kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
