/* The finder locates digits in a picture without a model, and the tracker follows them through a
 * video. docs/internals/finding-digits.md describes both. */
#ifndef KENYON_FINDER_H
#define KENYON_FINDER_H

#include <stddef.h>
#include <stdint.h>

#include "kenyon/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MAX_FOUND 4096 /* digits in one picture */

/* One thread uses a finder at a time. It reuses its working memory between pictures. */
typedef struct kn_finder kn_finder;

/* One byte a pixel, 0 for black. Ink may be darker or lighter than the paper. */
typedef struct kn_grey {
    const uint8_t *pixels;
    uint32_t width, height;
    size_t stride; /* bytes from one row to the next */
} kn_grey;

typedef struct kn_box {
    uint32_t x, y, width, height; /* in the picture's pixels, from its top left corner */
    uint32_t row;                 /* the line of text, from 0 at the top */
} kn_box;

/* Digits in reading order. The finder owns the arrays, which are valid until its next call. */
typedef struct kn_found {
    size_t count;
    const uint8_t *frames; /* count * height * width bytes; 0 is paper, 255 is ink */
    const kn_box *boxes;
} kn_found;

/* `width` and `height` are the size of the output frames: KN_MIN_SIDE to KN_MAX_SIDE. */
KN_API kn_status kn_finder_open(uint32_t width, uint32_t height, kn_finder **finder,
                                kn_error *error);
KN_API void kn_finder_close(kn_finder *finder);

/* A picture without digits is KN_OK with a count of 0. More than KN_MAX_FOUND digits is
 * KN_ERR_LIMIT. */
KN_API kn_status kn_finder_find(kn_finder *finder, const kn_grey *picture, kn_found *found,
                                kn_error *error);

/* Makes one frame from a picture of a single cropped digit, of any size, with dark or light ink.
 * All of the ink is used. The frame is blank if there is none. */
KN_API kn_status kn_finder_normalise(kn_finder *finder, const kn_grey *picture, uint8_t *frame,
                                     kn_error *error);

/* --- Video --- */

typedef struct kn_tracker kn_tracker;

typedef struct kn_sighting {
    kn_box box;
    uint64_t track;       /* written by the tracker: the digit's identity, from 1 */
    uint32_t class_index; /* the network's answer, replaced by the track's vote */
    float confidence;     /* likewise */
} kn_sighting;

KN_API kn_status kn_tracker_open(kn_tracker **tracker, kn_error *error);
KN_API void kn_tracker_close(kn_tracker *tracker);

/* Updates the tracks with the next picture's answered digits, from 0 to KN_MAX_FOUND of them. */
KN_API kn_status kn_tracker_update(kn_tracker *tracker, kn_sighting *sightings, size_t count,
                                   kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
