/* From frames straight to the slices of their edge planes. A pixel's five tests are transposed, and
 * only then joined into its eight planes, for a whole tile of frames at once. */
#ifndef KN_STAGES_VECTOR_EDGE_SLICES_H
#define KN_STAGES_VECTOR_EDGE_SLICES_H

#include "stages/vector/edges.h"
#include "stages/vector/local_slices.h"

/* One row of all frames. Each has a vector more, so that they lie in different sets of the cache.
 */
typedef struct sliced_row {
    vec horizontal[33], vertical[33], diagonal[33], leftward[33], upward[33];
} sliced_row;

INLINE bool has_plain_edges(const kn_plan *plan) {
    return plan->planes == KN_PLANES_EDGE && !plan->deskew && !plan->grey_levels &&
           plan->width <= 32;
}

/* The rows follow the grid in the job's table. */
INLINE size_t edge_slicing_bytes(const kn_plan *plan) {
    return has_plain_edges(plan) ? grid_size(plan) * sizeof(vec) + plan->height * sizeof(sliced_row)
                                 : 0;
}

INLINE void classify_frame(const kn_plan *plan, const uint8_t *pixels, size_t frame,
                           sliced_row *restrict rows) {
    frame_gradients found;
    size_t bit = frame % 32, lane = frame / 32, height = plan->height;
    find_gradients(plan, pixels, &found);
    for (size_t y = 0; y < height; y++) {
        kn_edge_row row = classify(&found.runs[0][y], found.threshold);
        rows[y].horizontal[bit][lane] = (uint32_t)row.horizontal;
        rows[y].vertical[bit][lane] = (uint32_t)row.vertical;
        rows[y].diagonal[bit][lane] = (uint32_t)row.diagonal;
        rows[y].leftward[bit][lane] = (uint32_t)row.leftward;
        rows[y].upward[bit][lane] = (uint32_t)row.upward;
    }
}

/* Frames that share vectors go one after another. Those at the ends lack a margin, and get one. */
static void classify_frames(const local_job *job, const uint8_t *frames, sliced_row *rows) {
    size_t pixels = job->plan->pixels, count = job->frames;
    uint8_t room[KN_MAX_SIDE * 32 + 2 * EDGE_MARGIN] = {0};
    _Static_assert(EDGE_MARGIN <= KN_MIN_SIDE * KN_MIN_SIDE, "a neighbour is margin enough");
    for (size_t bit = 0; bit < 32; bit++)
        for (size_t frame = bit; frame < count; frame += 32) {
            const uint8_t *own = frames + frame * pixels;
            size_t next = frame + 32 < count ? frame + 32 : KN_MIN(bit + 1, count - 1);
            for (size_t at = 0; at < pixels; at += 64)
                __builtin_prefetch(frames + next * pixels + at);
            if (frame == 0 || frame == count - 1)
                own = memcpy(room + EDGE_MARGIN, own, pixels);
            classify_frame(job->plan, own, frame, rows);
        }
}

static void slice_edges(const local_job *job, const uint8_t *frames) {
    const kn_plan *plan = job->plan;
    sliced_row *row = (sliced_row *)(job->table + grid_size(plan));
    size_t plane = grid_size(plan) / plan->levels;
    classify_frames(job, frames, row);
    vec *inside = clear_grid(job);
    for (uint32_t y = 0; y < plan->height; y++, row++) {
        transpose_bits(row->horizontal);
        transpose_bits(row->vertical);
        transpose_bits(row->diagonal);
        transpose_bits(row->leftward);
        transpose_bits(row->upward);
        vec *pixel = inside + grid_corner(plan, y, 0);
        for (size_t x = 0, width = plan->width; x < width; x++)
            KN_WRITE_EDGE_PLANES(pixel + x, plane, row->horizontal[x], row->vertical[x],
                                 row->diagonal[x], row->leftward[x], row->upward[x]);
    }
}

#endif
