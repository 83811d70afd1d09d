/* Turns straight lines into anti-aliased pixels. */
#ifndef KN_PRODUCERS_PEN_INK_H
#define KN_PRODUCERS_PEN_INK_H

#include <stdint.h>

/* In pixels; whole numbers are pixels' centres. */
typedef struct kn_point {
    float x, y;
} kn_point;

typedef struct kn_line {
    kn_point from, to;
} kn_line;

/* Writes the whole frame: light on dark, with a round nib whose `radius` is at least 0.5. */
void kn_pen_ink(const kn_line *lines, uint32_t count, float radius, uint32_t width, uint32_t height,
                uint8_t *frame);

#endif
