/* `local` cells: their taps as the kernels want them, and the choice of kernel. */
#ifndef KN_STAGES_VECTOR_LOCAL_H
#define KN_STAGES_VECTOR_LOCAL_H

#include "base/error.h"
#include "base/system.h"
#include "stages/ops.h"
#include "stages/vector/edge_slices.h"
#include "stages/vector/local_single.h"
#include "stages/vector/local_slices.h"
#include "stages/vector/local_words.h"

/* Laying out the frames takes as long as firing several hundred cells. */
enum { LOCAL_PART_CELLS = 4096 };

/* A frame or two with at most so many taps in all take less time than waking other threads and
 * being woken by them. */
enum { LOCAL_BRIEF_FRAMES = 2, LOCAL_BRIEF_TAPS = 1 << 19 };

INLINE size_t tap_count(const kn_plan *plan) {
    return (size_t)plan->padded_cells * (plan->on + plan->off);
}

/* All the taps for fire_words, then all for fire_slices, and then all for fire_single. */
static kn_status prepare_local(kn_cell_layer *layer, kn_error *error) {
    const kn_plan *plan = layer->plan;
    size_t count = tap_count(plan);
    tap_offset *taps = layer->prepared = kn_alloc(count * (2 * sizeof *taps + sizeof(uint16_t)));
    if (!taps)
        return KN_FAIL_MEMORY(error, "the cells");
    for (size_t tap = 0; tap < count; tap++) {
        taps[tap] = word_tap(layer->cells->taps[tap]);
        taps[count + tap] = slice_tap(plan, layer->cells->taps[tap]);
    }
    split_taps(plan, layer->cells->taps, (uint16_t *)(taps + 2 * count));
    layer->scratch_bytes = KN_MAX(plan->inputs * WORD_VECTORS, grid_size(plan)) * sizeof(vec);
    layer->scratch_bytes = KN_MAX(layer->scratch_bytes, edge_slicing_bytes(plan));
    layer->tile_frames = VECTOR_BITS;
    layer->part_cells = LOCAL_PART_CELLS;
    layer->brief_frames = (uint32_t)KN_MIN(LOCAL_BRIEF_FRAMES, LOCAL_BRIEF_TAPS / count);
    return KN_OK;
}

static void fire_many(const local_job *job, const tap_offset *taps) {
    const kn_plan *plan = job->plan;
    if (plan->shifts == 5 && plan->on == USUAL_ON && plan->off == USUAL_OFF)
        fire_slices(job, taps, USUAL_ON, USUAL_OFF, 5);
    else if (plan->shifts == 5 && plan->on == BUNDLED_ON && plan->off == BUNDLED_OFF)
        fire_slices(job, taps, BUNDLED_ON, BUNDLED_OFF, 5);
    else if (plan->shifts == 5)
        fire_slices(job, taps, plan->on, plan->off, 5);
    else if (plan->shifts == 3)
        fire_slices(job, taps, plan->on, plan->off, 3);
    else
        fire_slices(job, taps, plan->on, plan->off, 1);
}

INLINE void fire_shaped(const local_job *job, const tap_offset *taps, uint32_t on, uint32_t off) {
    if (job->frames > LANES)
        fire_words(job, taps, on, off, WORD_VECTORS);
    else
        fire_words(job, taps, on, off, 1);
}

static void fire_few(const local_job *job, const tap_offset *taps) {
    spread_neighbours(job);
    if (job->plan->on == USUAL_ON && job->plan->off == USUAL_OFF)
        fire_shaped(job, taps, USUAL_ON, USUAL_OFF);
    else if (job->plan->on == BUNDLED_ON && job->plan->off == BUNDLED_OFF)
        fire_shaped(job, taps, BUNDLED_ON, BUNDLED_OFF);
    else
        fire_shaped(job, taps, job->plan->on, job->plan->off);
}

/* Slices load a vector for each tap and shift, however few the frames; words load one for each tap
 * and LANES frames, at a higher cost each. */
INLINE bool slices_pay(const kn_plan *plan, uint32_t frames) {
    return 6 * kn_ceil_div(frames, LANES) > 5 * plan->shifts * plan->shifts;
}

static void fire_local(const kn_cell_layer *layer, const uint64_t *packed, uint32_t frames,
                       uint32_t first_cell, uint32_t end_cell, uint32_t *activity, void *scratch) {
    const kn_plan *plan = layer->plan;
    const tap_offset *taps = layer->prepared;
    local_job job = {plan, packed, frames, first_cell, end_cell, activity, scratch};
    if (frames > 1 && slices_pay(plan, frames)) {
        slice_frames(&job);
        fire_many(&job, taps + tap_count(plan));
        return;
    }
    for (size_t first = 0; first < frames; first += job.frames) {
        job.packed = packed + first * plan->rows;
        job.activity = activity + first * plan->words;
        job.frames = KN_MIN(frames - (uint32_t)first, WORD_FRAMES);
        if (job.frames > LANES / 4) {
            fire_few(&job, taps);
        } else {
            job.frames = 1;
            fire_single(&job, (const uint16_t *)(taps + 2 * tap_count(plan)));
        }
    }
}

static bool fire_local_on_pixels(const kn_cell_layer *layer, const uint8_t *pixels, uint32_t frames,
                                 kn_tier cells, uint32_t *activity, void *scratch) {
    const kn_plan *plan = layer->plan;
    if (!has_plain_edges(plan) || frames == 1 || !slices_pay(plan, frames))
        return false;
    local_job job = {plan, NULL, frames, cells.first, cells.end, activity, scratch};
    slice_edges(&job, pixels);
    fire_many(&job, (const tap_offset *)layer->prepared + tap_count(plan));
    return true;
}

#endif
