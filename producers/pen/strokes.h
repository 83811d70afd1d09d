/* The ways in which `pen` writes each digit, and how strokes become pixels. */
#ifndef KN_PRODUCERS_PEN_STROKES_H
#define KN_PRODUCERS_PEN_STROKES_H

#include <stdint.h>

#define KN_PEN_DIGITS 10
#define KN_PEN_FORMS 5
#define KN_PEN_FORM_BYTES 32
#define KN_PEN_LIFT 255

/* A form is x, y pairs from 1 to 99, y downwards, and ends at a 0. A smooth curve runs through the
 * points of each stroke, and KN_PEN_LIFT starts the next. A point that is named twice stays one
 * point under jitter, which makes corners and closed loops. */
extern const uint8_t kn_pen_forms[KN_PEN_DIGITS][KN_PEN_FORMS][KN_PEN_FORM_BYTES];

typedef struct kn_rare_form {
    uint8_t digit, printed;
    uint8_t points[KN_PEN_FORM_BYTES];
} kn_rare_form;

extern const kn_rare_form kn_rare_forms[];
extern const uint32_t kn_rare_form_count;

/* Only letters that look like no digit. */
extern const uint8_t kn_letter_forms[][KN_PEN_FORM_BYTES];
extern const uint32_t kn_letter_form_count;

/* --- Straight lines as anti-aliased pixels --- */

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
