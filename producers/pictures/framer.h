/* The one way from a picture to frames, for sources and for the server. */
#ifndef KN_PRODUCERS_PICTURES_FRAMER_H
#define KN_PRODUCERS_PICTURES_FRAMER_H

#include "kenyon/finder.h"
#include "kenyon/network.h"
#include "kenyon/picture.h"

/* How to tell whether a picture is a frame already, one cropped digit, or to be searched. */
typedef enum kn_framing {
    KN_FRAMING_AUTO,       /* by its size and its ground; a blank one gives no frame */
    KN_FRAMING_NORMALISED, /* the same, but it is never taken as it is */
    KN_FRAMING_BY_SIZE,    /* one digit if it has the frames' size: protocol 1's default */
    KN_FRAMING_SINGLE      /* one digit */
} kn_framing;

/* Zeroed at first. It serves frames of one size. */
typedef struct kn_framer {
    kn_finder *finder; /* opened for the first picture */
    uint8_t frame[KN_MAX_SIDE * KN_MAX_SIDE];
} kn_framer;

/* `found` lasts until the next call. It has boxes only if the picture was searched. */
kn_status kn_framer_find(kn_framer *framer, const kn_picture *picture, kn_framing framing,
                         uint32_t width, uint32_t height, kn_found *found, kn_error *error);
void kn_framer_close(kn_framer *framer);

/* The most that decoding a picture for it takes, with a progressive JPEG's coefficients. */
enum { KN_DECODER_BYTES_A_PIXEL = 8 };

#endif
