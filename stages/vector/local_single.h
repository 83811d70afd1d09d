/* `local` cells for one frame: a word holds an input's whole neighbourhood. The on taps rule out
 * many cells, and only the others look at their off taps. */
#ifndef KN_STAGES_VECTOR_LOCAL_SINGLE_H
#define KN_STAGES_VECTOR_LOCAL_SINGLE_H

#include "stages/vector/listing.h"
#include "stages/vector/local_taps.h"

/* Every cell's on taps, and then every cell's off taps, as the numbers of their inputs. */
static void split_taps(const kn_plan *plan, const uint16_t *taps, uint16_t *split) {
    uint16_t *off_taps = split + (size_t)plan->padded_cells * plan->on;
    for (size_t cell = 0; cell < plan->padded_cells; cell++, taps += plan->on + plan->off) {
        memcpy(split + cell * plan->on, taps, plan->on * sizeof *taps);
        memcpy(off_taps + cell * plan->off, taps + plan->on, plan->off * sizeof *taps);
    }
}

/* The lanes are columns. Going down, each row pushes the oldest one out. The last vector of a row
 * runs over into the next, so the columns go from right to left, and a vector may follow the end.
 */
static void spread_single_level(const kn_plan *plan, const uint64_t *packed, uint32_t *table) {
    uint32_t shifts = plan->shifts, reach = shifts / 2, width = plan->width, height = plan->height;
    uint32_t row_mask = (1u << shifts) - 1, word_mask = (1u << shifts * shifts) - 1;
    for (uint32_t x = kn_round_up(width, LANES); x > 0;) {
        x -= LANES;
        vec word = {0};
        for (uint32_t y = 0; y < height + reach; y++) {
            uint64_t row = y >= height ? 0 : x ? packed[y] >> (x - reach) : packed[y] << reach;
            word = word << shifts | (splat((uint32_t)row) >> lane_numbers() & row_mask);
            if (y >= reach)
                store(table + (y - reach) * width + x, word & word_mask);
        }
    }
}

/* The shifts at which all the taps' inputs are on, or else at which any is. Loads set the pace, so
 * one fetches two taps. */
INLINE uint32_t join_taps(const uint32_t *table, const uint16_t *taps, size_t count, bool all) {
    uint32_t joined = all ? UINT32_MAX : 0;
    UNROLLED
    for (size_t tap = 0; tap + 1 < count; tap += 2) {
        uint32_t pair;
        memcpy(&pair, taps + tap, sizeof pair);
        uint32_t one = table[pair & 0xFFFF], other = table[pair >> 16];
        joined = all ? joined & one & other : joined | one | other;
    }
    if (count % 2)
        joined = all ? joined & table[taps[count - 1]] : joined | table[taps[count - 1]];
    return joined;
}

/* Keeps the compiler from making gathers of the loop around it, which are slower than loads. */
INLINE uint32_t scalar(uint32_t value) {
    __asm__("" : "+r"(value));
    return value;
}

INLINE uint32_t lanes_matching(const uint32_t *matches) {
    return lanes_over(load(matches), splat(0));
}

INLINE size_t list_matching(const uint32_t *matches, uint32_t *cells) {
    uint32_t *end = cells;
    for (uint32_t cell = 0; cell < KN_CELL_TILE; cell += LANES)
        end = append_chosen(end, lane_numbers() + cell, lanes_matching(matches + cell));
    return (size_t)(end - cells);
}

INLINE void write_matching(const uint32_t *matches, uint32_t *activity) {
    for (size_t word = 0; word < KN_CELL_TILE / 32; word++, matches += 32) {
        uint32_t fired = 0;
        UNROLLED
        for (uint32_t lane = 0; lane < 32; lane += LANES)
            fired |= lanes_matching(matches + lane) << lane;
        activity[word] = fired;
    }
}

INLINE void match_tile(const uint32_t *table, const uint16_t *on_taps, const uint16_t *off_taps,
                       size_t on, size_t off, uint32_t *activity) {
    uint32_t matches[KN_CELL_TILE], cells[KN_CELL_TILE];
    for (size_t cell = 0; cell < KN_CELL_TILE; cell++)
        matches[cell] = scalar(join_taps(table, on_taps + cell * on, on, true));
    for (size_t i = 0, count = list_matching(matches, cells); i < count; i++)
        matches[cells[i]] &= ~join_taps(table, off_taps + cells[i] * off, off, false);
    write_matching(matches, activity);
}

/* Kept apart, so that its loops have all the registers. */
static __attribute__((noinline)) void match_usual_tile(const uint32_t *table,
                                                       const uint16_t *on_taps,
                                                       const uint16_t *off_taps,
                                                       uint32_t *activity) {
    match_tile(table, on_taps, off_taps, USUAL_ON, USUAL_OFF, activity);
}

static __attribute__((noinline)) void match_bundled_tile(const uint32_t *table,
                                                         const uint16_t *on_taps,
                                                         const uint16_t *off_taps,
                                                         uint32_t *activity) {
    match_tile(table, on_taps, off_taps, BUNDLED_ON, BUNDLED_OFF, activity);
}

static void fire_single(const local_job *job, const uint16_t *split) {
    const kn_plan *plan = job->plan;
    size_t on = plan->on, off = plan->off;
    uint32_t *table = (uint32_t *)job->table;
    for (size_t level = 0; level < plan->levels; level++)
        spread_single_level(plan, job->packed + level * plan->height, table + level * plan->pixels);
    for (size_t first = job->first_cell; first < job->end_cell; first += KN_CELL_TILE) {
        const uint16_t *on_taps = split + first * on;
        const uint16_t *off_taps = split + plan->padded_cells * on + first * off;
        if (on == USUAL_ON && off == USUAL_OFF)
            match_usual_tile(table, on_taps, off_taps, job->activity + first / 32);
        else if (on == BUNDLED_ON && off == BUNDLED_OFF)
            match_bundled_tile(table, on_taps, off_taps, job->activity + first / 32);
        else
            match_tile(table, on_taps, off_taps, on, off, job->activity + first / 32);
    }
}

#endif
