/* `local` cells for many frames: each bit of a vector is a frame, and each pixel has one vector. */
#ifndef KN_STAGES_VECTOR_LOCAL_SLICES_H
#define KN_STAGES_VECTOR_LOCAL_SLICES_H

#include "stages/vector/local_taps.h"

/* Each level lies in a blank border as wide as the shifts reach. */
INLINE uint32_t grid_width(const kn_plan *plan) {
    return plan->width + plan->shifts - 1;
}

INLINE uint32_t grid_size(const kn_plan *plan) {
    return grid_width(plan) * (plan->height + plan->shifts - 1) * plan->levels;
}

/* Where the first of an input's shifts lies: up and to the left of the input itself. */
INLINE uint32_t grid_corner(const kn_plan *plan, uint32_t row, uint32_t x) {
    return (row + row / plan->height * (plan->shifts - 1)) * grid_width(plan) + x;
}

INLINE tap_offset slice_tap(const kn_plan *plan, uint32_t input) {
    return grid_corner(plan, input / plan->width, input % plan->width) * sizeof(vec) / 8;
}

/* Returns where the first pixel lies. */
INLINE vec *clear_grid(const local_job *job) {
    memset(job->table, 0, grid_size(job->plan) * sizeof(vec));
    return job->table + job->plan->shifts / 2 * (grid_width(job->plan) + 1);
}

/* A cache line of each frame at a time. */
enum { SLICED_ROWS = 8 };

INLINE void gather_rows(const local_job *job, size_t first, size_t rows, uint32_t x,
                        vec pixels[SLICED_ROWS][33]) {
    const uint64_t *packed = job->packed + first;
    for (size_t frame = 0; frame < job->frames; frame++, packed += job->plan->rows) {
        UNROLLED
        for (size_t row = 0; row < rows; row++)
            pixels[row][frame % 32][frame / 32] = (uint32_t)(packed[row] >> x);
    }
}

/* Words past the last frame's are left as they are: no answer depends on them. */
static void slice_frames(const local_job *job) {
    const kn_plan *plan = job->plan;
    vec *inside = clear_grid(job);
    vec pixels[SLICED_ROWS][33] = {0}; /* one more, so that the rows lie in different sets */
    for (uint32_t x = 0; x < plan->width; x += 32)
        for (uint32_t first = 0; first < plan->rows; first += SLICED_ROWS) {
            uint32_t rows = KN_MIN(plan->rows - first, SLICED_ROWS);
            if (rows == SLICED_ROWS && x == 0)
                gather_rows(job, first, SLICED_ROWS, 0, pixels);
            else
                gather_rows(job, first, rows, x, pixels);
            for (uint32_t row = 0; row < rows; row++) {
                transpose_bits(pixels[row]);
                memcpy(inside + grid_corner(plan, first + row, x), pixels[row],
                       KN_MIN(plan->width - x, 32) * sizeof(vec));
            }
        }
}

INLINE vec match_shifts(const vec *table, size_t stride, const tap_offset *taps, uint32_t on,
                        uint32_t off, uint32_t shifts) {
    vec fired = {0}, matches[5];
    for (uint32_t down = 0; down < shifts; down++, table += stride) {
        match_taps(table, taps, on, off, shifts, matches);
        UNROLLED
        for (uint32_t across = 0; across < shifts; across++)
            fired |= matches[across];
    }
    return fired;
}

/* A whole tile of cells at once, so that each frame's cache line is written once. */
static void write_tile(const local_job *job, uint32_t first, vec fired[KN_CELL_TILE]) {
    size_t words = job->plan->words, frames = job->frames;
    for (size_t cell = 0; cell < KN_CELL_TILE; cell += 32)
        transpose_bits(fired + cell);
    uint32_t *activity = job->activity + first / 32;
    for (size_t frame = 0; frame < frames; frame++, activity += words) {
        UNROLLED
        for (size_t word = 0; word < KN_CELL_TILE / 32; word++)
            activity[word] = fired[32 * word + frame % 32][frame / 32];
    }
}

INLINE void fire_slices(const local_job *job, const tap_offset *taps, uint32_t on, uint32_t off,
                        uint32_t shifts) {
    const vec *table = job->table;
    size_t stride = grid_width(job->plan), words = job->plan->words, frames = job->frames;
    taps += (size_t)job->first_cell * (on + off);
    for (uint32_t first = job->first_cell; first < job->end_cell; first += KN_CELL_TILE) {
        vec fired[KN_CELL_TILE];
        for (size_t cell = 0; cell < KN_CELL_TILE; cell++, taps += on + off) {
            if (cell < frames)
                __builtin_prefetch(job->activity + cell * words + first / 32, 1, 2);
            fired[cell] = match_shifts(table, stride, taps, on, off, shifts);
        }
        write_tile(job, first, fired);
    }
}

#endif
