/* The ways in which `pen` writes each digit. */
#ifndef KN_PRODUCERS_PEN_FORMS_H
#define KN_PRODUCERS_PEN_FORMS_H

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

#endif
