#include "producers/pictures/framer.h"

#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/source/reader.h"

#define BLACK 32 /* and below */

/* As MNIST's frames are: light on a black ground, which most of the edge shows. */
static bool is_a_frame(const kn_picture *picture, size_t width, size_t height) {
    const uint8_t *pixels = picture->pixels;
    size_t black = 0;
    if (picture->width != width || picture->height != height)
        return false;
    for (size_t x = 0; x < width; x++)
        black += (pixels[x] <= BLACK) + (pixels[(height - 1) * width + x] <= BLACK);
    for (size_t y = 0; y < height; y++)
        black += (pixels[y * width] <= BLACK) + (pixels[y * width + width - 1] <= BLACK);
    return 3 * black >= 2 * (width + height);
}

/* Small, and too narrow for a number. */
static bool is_a_cropped_digit(const kn_picture *picture) {
    return KN_MAX(picture->width, picture->height) <= KN_MAX_SIDE &&
           4 * picture->width <= 5 * picture->height;
}

typedef enum picture_form { A_FRAME, A_CROPPED_DIGIT, TO_BE_SEARCHED } picture_form;

static picture_form form_of(const kn_picture *picture, kn_framing framing, uint32_t width,
                            uint32_t height) {
    if (framing == KN_FRAMING_AUTO && is_a_frame(picture, width, height))
        return A_FRAME;
    bool is_single = framing == KN_FRAMING_BY_SIZE
                         ? picture->width == width && picture->height == height
                         : framing == KN_FRAMING_SINGLE || is_a_cropped_digit(picture);
    return is_single ? A_CROPPED_DIGIT : TO_BE_SEARCHED;
}

kn_status kn_framer_find(kn_framer *framer, const kn_picture *picture, kn_framing framing,
                         uint32_t width, uint32_t height, kn_found *found, kn_error *error) {
    kn_grey grey = {picture->pixels, picture->width, picture->height, picture->width};
    size_t pixels = (size_t)width * height;
    if (!framer->finder)
        KN_TRY(kn_finder_open(width, height, &framer->finder, error));
    picture_form form = form_of(picture, framing, width, height);
    if (form == TO_BE_SEARCHED)
        return kn_finder_find(framer->finder, &grey, found, error);
    if (form == A_FRAME)
        memcpy(framer->frame, picture->pixels, pixels);
    else
        KN_TRY(kn_finder_normalise(framer->finder, &grey, framer->frame, error));
    bool keeps_blank = framing == KN_FRAMING_BY_SIZE || framing == KN_FRAMING_SINGLE;
    *found = (kn_found){keeps_blank || !kn_is_blank(framer->frame, pixels), framer->frame, NULL};
    return KN_OK;
}

void kn_framer_close(kn_framer *framer) {
    if (framer->finder)
        kn_finder_close(framer->finder);
}
