/* Frames to bits, with a row's pixels in the lanes. */
#ifndef KN_STAGES_VECTOR_BINARIZE_H
#define KN_STAGES_VECTOR_BINARIZE_H

#include "stages/deskew.h"
#include "stages/vector/edges.h"

/* Room before and after a widened frame, for loads whose stray lanes are masked off. */
enum { PIXEL_MARGIN = 2 * KN_MAX_SIDE + LANES };

INLINE vec within_row(const kn_plan *plan, vec columns) {
    return (vec)(columns < plan->width);
}

/* Running sums down each column stand in for the products with y. */
static kn_moments find_moments(const kn_plan *plan, const uint32_t *pixels) {
    vec mass = {0}, x = {0}, y = {0}, xy = {0}, yy = {0};
    for (uint32_t left = 0; left < plan->width; left += LANES) {
        vec columns = lane_numbers() + left, inside = within_row(plan, columns);
        vec ink = {0}, by_y = {0}, by_pairs = {0};
        for (uint32_t row = plan->height; row-- > 0;) {
            by_pairs += by_y;
            by_y += ink;
            ink += load(pixels + row * plan->width + left) & inside;
        }
        mass += ink;
        x += ink * columns;
        y += by_y;
        xy += by_y * columns;
        yy += 2 * by_pairs + by_y;
    }
    return (kn_moments){(int32_t)sum_lanes(mass), (int32_t)sum_lanes(x), (int32_t)sum_lanes(y),
                        (int32_t)sum_lanes(xy), (int32_t)sum_lanes(yy)};
}

/* The products fit 16 bits, and short multiplications are the faster ones. */
INLINE vec blend(vec a, uint16_t a_part, vec b, uint16_t b_part) {
    return (vec)((short_vec)a * a_part + (short_vec)b * b_part);
}

static void upright_row(const kn_plan *plan, const uint32_t *pixels, kn_pose pose, int32_t y,
                        uint32_t *upright) {
    int32_t width = (int32_t)plan->width, last = (int32_t)plan->height - 1;
    int32_t row = kn_source_row(pose, y), shift = kn_source_shift(plan, pose, y);
    int32_t top = row >> 4, left = kn_clamp(shift >> 4, -width - 1, width);
    uint16_t upper_part = top >= 0 && top <= last ? 16 - (row & 15) : 0;
    uint16_t lower_part = top >= -1 && top < last ? row & 15 : 0, right_part = shift & 15;
    const uint32_t *upper = pixels + kn_clamp(top, 0, last) * width + left;
    const uint32_t *lower = pixels + kn_clamp(top + 1, 0, last) * width + left;
    for (int32_t x = 0; x < width; x += LANES) {
        vec columns = lane_numbers() + (uint32_t)(left + x);
        vec here = blend(load(upper + x), upper_part, load(lower + x), lower_part);
        vec right = blend(load(upper + x + 1), upper_part, load(lower + x + 1), lower_part);
        vec ink = blend(here & within_row(plan, columns), 16 - right_part,
                        right & within_row(plan, columns + 1), right_part);
        store(upright + x, (ink + 128) >> 8);
    }
}

INLINE uint64_t cut_row(uint32_t width, const uint32_t *row, vec cut) {
    uint64_t bits = 0;
    for (uint32_t x = 0; x < width; x += LANES)
        bits |= (uint64_t)lanes_over(load(row + x), cut) << x;
    return bits & UINT64_MAX >> (64 - width);
}

/* Cuts the grey levels, and gives the upright pixels too unless `kept` is NULL. */
INLINE void cut_upright(const kn_plan *plan, const uint8_t *frame, uint64_t *packed,
                        uint8_t *kept) {
    uint32_t room[KN_MAX_SIDE * KN_MAX_SIDE + 2 * PIXEL_MARGIN], *pixels = room + PIXEL_MARGIN;
    uint32_t width = plan->width, height = plan->height, count = plan->pixels;
    memset(room, 0, PIXEL_MARGIN * sizeof *room);
    memset(pixels + count, 0, PIXEL_MARGIN * sizeof *room);
    for (size_t at = 0; at < count; at++)
        pixels[at] = frame[at];
    kn_pose pose = plan->deskew ? kn_pose_of(plan, find_moments(plan, pixels)) : (kn_pose){0};
    for (uint32_t y = 0; y < height; y++) {
        uint32_t upright[KN_MAX_SIDE];
        if (plan->deskew)
            upright_row(plan, pixels, pose, (int32_t)y, upright);
        const uint32_t *row = plan->deskew ? upright : pixels + y * width;
        for (uint32_t level = 0; level < plan->grey_levels; level++)
            packed[level * height + y] = cut_row(width, row, splat(plan->cuts[level]));
        for (uint32_t x = 0; kept && x < width; x++)
            kept[y * width + x] = (uint8_t)row[x];
    }
}

static void binarize_edges(const kn_plan *plan, const uint8_t *frame, uint64_t *packed) {
    uint8_t room[KN_MAX_SIDE * KN_MAX_SIDE + 2 * EDGE_MARGIN], *upright = room + EDGE_MARGIN;
    memset(room, 0, EDGE_MARGIN);
    memset(upright + plan->pixels, 0, EDGE_MARGIN);
    if (plan->deskew || plan->grey_levels)
        cut_upright(plan, frame, packed + (size_t)KN_EDGE_PLANES * plan->height, upright);
    else
        memcpy(upright, frame, plan->pixels);
    find_edges(plan, upright, packed);
}

static void binarize(const kn_plan *plan, const uint8_t *frame, uint64_t *packed) {
    _Static_assert(KN_PLANE_KINDS == 2, "each kind of planes needs its kernel here");
    if (plan->planes == KN_PLANES_EDGE)
        binarize_edges(plan, frame, packed);
    else
        cut_upright(plan, frame, packed, NULL);
}

#endif
