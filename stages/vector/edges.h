/* Edge planes, with a row's pixels in 16-bit lanes. */
#ifndef KN_STAGES_VECTOR_EDGES_H
#define KN_STAGES_VECTOR_EDGES_H

#include "stages/edges.h"
#include "stages/vector/shorts.h"

/* Room before and after a frame, for loads whose stray lanes are masked off. */
enum { EDGE_MARGIN = 64 };

/* Of 32 pixels in a row. Past the frame's width they are zero. */
typedef struct gradients {
    shorts x[RUN_VECTORS], y[RUN_VECTORS];
} gradients;

/* Which lanes have a pixel at all, and which have one beside them. */
typedef struct column_masks {
    shorts inside, has_left, has_right;
} column_masks;

/* Sobel's filter along a row. The filter down the columns follows. */
typedef struct filtered_row {
    shorts difference, sum;
} filtered_row;

INLINE filtered_row filter_row(const uint8_t *pixels, column_masks masks) {
    shorts here = load_bytes(pixels) & masks.inside;
    shorts fall = (load_bytes(pixels - 1) - here) & masks.has_left;
    shorts rise = (load_bytes(pixels + 1) - here) & masks.has_right;
    return (filtered_row){rise - fall, rise + fall + here * 4};
}

INLINE shorts strength_of(shorts x, shorts y) {
    return x + y + larger(x, y);
}

/* One vector's columns, from `left` on. Returns their strongest gradients. */
INLINE shorts filter_columns(const kn_plan *plan, const uint8_t *pixels, uint32_t left,
                             gradients *found) {
    size_t width = plan->width, height = plan->height, part = left / SHORTS % RUN_VECTORS;
    shorts columns = short_numbers() + (int16_t)left, strongest = {0};
    shorts inside = columns < (int16_t)width;
    column_masks masks = {inside, inside & (columns > 0), columns < (int16_t)(width - 1)};
    filtered_row above = filter_row(pixels + left, masks), here = above;
    for (size_t y = 0; y < height; y++) {
        filtered_row below = filter_row(pixels + KN_MIN(y + 1, height - 1) * width + left, masks);
        shorts across = above.difference + here.difference * 2 + below.difference;
        shorts down = below.sum - above.sum;
        found[y].x[part] = across;
        found[y].y[part] = down;
        strongest = larger(strongest, strength_of(magnitude(across), magnitude(down)));
        above = here;
        here = below;
    }
    return strongest;
}

/* Each test of the reference is a difference, whose sign is the answer. */
INLINE kn_edge_row classify(const gradients *found, int16_t threshold) {
    shorts horizontal[RUN_VECTORS], vertical[RUN_VECTORS], diagonal[RUN_VECTORS];
    UNROLLED
    for (int part = 0; part < RUN_VECTORS; part++) {
        shorts x = magnitude(found->x[part]), y = magnitude(found->y[part]);
        shorts greater = larger(x, y), sum = x + y, lean = (y - x) * 8;
        shorts strong = (int16_t)(threshold - 1) - sum - greater;
        horizontal[part] = (lean + x) & strong;
        vertical[part] = (y - lean) & strong;
        diagonal[part] = (greater - (sum - greater) * 16) & strong;
    }
    return (kn_edge_row){sign_bits(horizontal), sign_bits(vertical), sign_bits(diagonal),
                         sign_bits(found->x), sign_bits(found->y)};
}

/* By runs of 32 columns, and by row. */
typedef struct frame_gradients {
    gradients runs[2][KN_MAX_SIDE];
    int16_t threshold;
} frame_gradients;

/* The pixels have EDGE_MARGIN bytes around them. */
static void find_gradients(const kn_plan *plan, const uint8_t *pixels, frame_gradients *found) {
    shorts strongest = {0};
    for (uint32_t left = 0; left < kn_round_up(plan->width, 32); left += SHORTS)
        strongest = larger(strongest, filter_columns(plan, pixels, left, found->runs[left / 32]));
    found->threshold = (int16_t)kn_edge_threshold(plan, largest_lane(strongest));
}

static void find_edges(const kn_plan *plan, const uint8_t *pixels, uint64_t *restrict packed) {
    frame_gradients found;
    size_t height = plan->height;
    bool is_wide = plan->width > 32;
    find_gradients(plan, pixels, &found);
    for (size_t y = 0; y < height; y++) {
        kn_edge_row row = classify(&found.runs[0][y], found.threshold);
        if (is_wide)
            row = kn_join_edge_rows(row, classify(&found.runs[1][y], found.threshold), 32);
        kn_write_edge_row(row, packed + y, height);
    }
}

#endif
