/* `pen`: varied digits drawn from strokes. */
#ifndef KN_PRODUCERS_PEN_PEN_H
#define KN_PRODUCERS_PEN_PEN_H

#include <stdint.h>

/* Draws a seed's index-th digit into width * height bytes and returns which digit it is. The same
 * arguments give the same bytes on every machine. The sides are KN_MIN_SIDE to KN_MAX_SIDE. */
uint32_t kn_pen_draw(uint64_t seed, uint64_t index, uint32_t width, uint32_t height,
                     uint8_t *frame);

/* The same with the forms that MNIST lacks: printed, seven-segment and continental ones. */
uint32_t kn_pen_draw_rare(uint64_t seed, uint64_t index, uint32_t width, uint32_t height,
                          uint8_t *frame);

/* The same for a letter, which is no digit. */
void kn_pen_draw_letter(uint64_t seed, uint64_t index, uint32_t width, uint32_t height,
                        uint8_t *frame);

/* The same for any form, as strokes.h describes them. */
void kn_pen_draw_form(uint64_t seed, uint64_t index, const uint8_t *form, uint32_t width,
                      uint32_t height, uint8_t *frame);

#endif
