/* What the kinds of input planes share, and the way back from packed bits to a picture. */
#ifndef KN_STAGES_PLANES_H
#define KN_STAGES_PLANES_H

#include "stages/plan.h"

/* Spaces `levels` cuts evenly, with the threshold as the middle one. */
void kn_plan_grey_levels(kn_plan *plan, uint32_t levels, uint32_t threshold);

/* The scalar reference: the frame deskewed if the plan says so, and its grey levels. */
void kn_make_upright(const kn_plan *plan, const uint8_t *frame, uint8_t *upright);
void kn_cut_grey_levels(const kn_plan *plan, const uint8_t *upright, uint64_t *packed);

/* Packed frames from outside are not aligned. */
static inline bool kn_packed_bit(const uint8_t *packed, size_t row, size_t x) {
    return packed[row * sizeof(uint64_t) + x / 8] >> x % 8 & 1;
}

/* Draws light strokes between the edges of the first KN_EDGE_PLANES planes. */
void kn_draw_from_edges(uint32_t width, uint32_t height, const uint8_t *packed, uint8_t *frame);

#endif
