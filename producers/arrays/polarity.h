/* Tells dark ink on light paper from light ink on dark, by one frame's bytes, and inverts it. */
#ifndef KN_PRODUCERS_ARRAYS_POLARITY_H
#define KN_PRODUCERS_ARRAYS_POLARITY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KN_GREY_PAPER 32   /* paper below this is black */
#define KN_WHITE_PAPER 217 /* 85% */

/* The quick test that nearly all light-on-dark frames pass. */
static inline bool kn_has_black_corners(const uint8_t *frame, size_t width, size_t height) {
    const uint8_t *bottom = frame + (height - 1) * width;
    return (frame[0] | frame[width - 1] | bottom[0] | bottom[width - 1]) < KN_GREY_PAPER;
}

/* The grey of the paper if the frame is dark on light, or is blank and light; otherwise 0. */
uint32_t kn_light_paper(const uint8_t *frame, size_t width, size_t height);

/* `paper` is from kn_light_paper. Grey paper becomes black too, and the darkest ink white. */
void kn_invert(uint8_t *frame, size_t pixels, uint32_t paper);

#endif
