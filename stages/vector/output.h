/* Scores and learning, which list the active cells and then touch only their rows. */
#ifndef KN_STAGES_VECTOR_OUTPUT_H
#define KN_STAGES_VECTOR_OUTPUT_H

#include "stages/rules.h"
#include "stages/vector/listing.h"

INLINE uint32_t stretch_end(kn_tier tier, uint32_t first) {
    return KN_MIN(first + STRETCH, tier.end);
}

INLINE uint32_t list_active(kn_tier tier, const uint32_t *activity, uint32_t first,
                            uint32_t cells[LIST_ROOM]) {
    return list_bits(activity + first / 32, first, stretch_end(tier, first), cells);
}

/* A cell's entries for one group of classes, in as many parts as the vectors need. */
enum {
    ROW_BYTES = KN_MIN(VECTOR_BYTES, 2 * KN_CLASS_GROUP),
    ROW_PARTS = 2 * KN_CLASS_GROUP / ROW_BYTES
};
typedef int16_t row_part __attribute__((vector_size(ROW_BYTES)));

enum { ROWS_IN_16_BITS = INT16_MAX / KN_TABLE_MAX };

INLINE void add_few_rows(const int16_t *group, const uint32_t *cells, uint32_t count,
                         int32_t *sums) {
    row_part parts[ROW_PARTS] = {0};
    UNROLLED
    for (uint32_t i = 0; i < count; i++)
        for (size_t part = 0; part < ROW_PARTS; part++) {
            row_part entries;
            memcpy(&entries, group + (size_t)cells[i] * KN_CLASS_GROUP + part * ROW_BYTES / 2,
                   sizeof entries);
            parts[part] += entries;
        }
    int16_t narrow[KN_CLASS_GROUP];
    memcpy(narrow, parts, sizeof narrow);
    for (int i = 0; i < KN_CLASS_GROUP; i++)
        sums[i] += narrow[i];
}

static void add_rows(const int16_t *group, const uint32_t *cells, uint32_t count,
                     int32_t *restrict sums) {
    for (; count >= ROWS_IN_16_BITS; count -= ROWS_IN_16_BITS, cells += ROWS_IN_16_BITS)
        add_few_rows(group, cells, ROWS_IN_16_BITS, sums);
    add_few_rows(group, cells, count, sums);
}

static uint32_t score(const kn_plan *plan, kn_tier tier, const uint32_t *activity,
                      const int16_t *table, uint32_t classes, int32_t *scores) {
    uint32_t cells[LIST_ROOM], active = 0;
    memset(scores, 0, kn_round_up(classes, KN_CLASS_GROUP) * sizeof *scores);
    for (uint32_t first = tier.first; first < tier.end; first += STRETCH) {
        uint32_t count = list_active(tier, activity, first, cells);
        for (uint32_t group = 0; group < classes; group += KN_CLASS_GROUP)
            add_rows(table + kn_weight_at(plan, group, 0), cells, count, scores + group);
        active += count;
    }
    return active;
}

static void nudge_class(const kn_plan *plan, const uint32_t *cells, uint32_t count,
                        int32_t class_index, int16_t step, int16_t *weights) {
    if (class_index == KN_NO_CLASS)
        return;
    int16_t *column = weights + kn_weight_at(plan, (uint32_t)class_index, 0);
    for (uint32_t i = 0; i < count; i++)
        column[(size_t)cells[i] * KN_CLASS_GROUP] += step;
}

static void nudge(const kn_plan *plan, kn_tier tier, const uint32_t *activity, kn_lesson update,
                  int16_t *weights) {
    uint32_t cells[LIST_ROOM];
    for (uint32_t first = tier.first; first < tier.end; first += STRETCH) {
        uint32_t count = list_active(tier, activity, first, cells);
        nudge_class(plan, cells, count, update.up, 1, weights);
        nudge_class(plan, cells, count, update.down, -1, weights);
    }
}

INLINE uint32_t shared_in_tile(const uint32_t *one, const uint32_t *other) {
    uint32_t count = 0;
    UNROLLED
    for (size_t word = 0; word < KN_CELL_TILE / 32; word += 2) {
        uint64_t ones, others;
        memcpy(&ones, one + word, sizeof ones);
        memcpy(&others, other + word, sizeof others);
        count += (uint32_t)__builtin_popcountll(ones & others);
    }
    return count;
}

static void overlap(const kn_plan *plan, kn_tier tier, const uint32_t *activity, uint32_t frame,
                    uint32_t *shared) {
    const uint32_t *own = activity + (size_t)frame * plan->words;
    for (uint32_t earlier = 0; earlier < frame; earlier++, activity += plan->words) {
        uint32_t count = 0;
        for (uint32_t word = tier.first / 32; word < tier.end / 32; word += KN_CELL_TILE / 32)
            count += shared_in_tile(own + word, activity + word);
        shared[earlier] = count;
    }
}

/* The lanes whose kn_draw, halved, is under the chance. A chance of 2^31 takes all, 0 none. */
INLINE uint32_t lanes_drawn(uint64_t key, vec cells, uint32_t chance_q31) {
    vec x = cells * 0x9E3779B1u + (uint32_t)key;
    x = (x ^ x >> 16) * 0x7FEB352Du + (uint32_t)(key >> 32);
    x = (x ^ x >> 15) * 0x846CA68Bu;
    return lanes_over(splat(0), ((x ^ x >> 16) >> 1) - chance_q31);
}

/* Lists the active cells of a stretch that learn from this lesson. */
static uint32_t list_learning(const kn_plan *plan, const uint32_t *activity, uint64_t key,
                              uint32_t first, uint32_t cells[LIST_ROOM]) {
    uint32_t active = list_active(kn_tier_at(plan, KN_MAIN_TIER), activity, first, cells),
             count = 0;
    for (uint32_t at = 0; at < active; at += LANES) {
        vec some = load(cells + at);
        uint32_t chosen = lanes_drawn(key, some, plan->p_plus_q31) &
                          lanes_over(splat(active - at), lane_numbers());
        store_chosen(cells + count, some, chosen);
        count += count_bits(chosen);
    }
    return count;
}

/* Lists the silent cells of a stretch that fade. */
static uint32_t list_fading(const kn_plan *plan, const uint32_t *activity, uint64_t key,
                            uint32_t first, uint32_t cells[LIST_ROOM]) {
    uint32_t end = stretch_end(kn_tier_at(plan, KN_MAIN_TIER), first), chance = plan->p_minus_q31;
    uint32_t fading[STRETCH / 32];
    vec some = lane_numbers() + first;
    for (uint32_t word = first / 32; word < end / 32; word++) {
        uint32_t drawn = 0;
        UNROLLED
        for (uint32_t lane = 0; lane < 32; lane += LANES, some += LANES)
            drawn |= lanes_drawn(key, some, chance) << lane;
        fading[word - first / 32] = drawn & ~activity[word];
    }
    return list_bits(fading, first, end, cells);
}

static void step_weights(const kn_plan *plan, const uint32_t *cells, uint32_t count, int32_t step,
                         const int16_t *tanh_table, int16_t *weights, int16_t *table) {
    for (uint32_t i = 0; i < count; i++) {
        size_t at = (size_t)cells[i] * KN_CLASS_GROUP;
        weights[at] = kn_paper_add(weights[at], step);
        table[at] = kn_paper_strength(plan, tanh_table, weights[at]);
    }
}

static void reinforce(const kn_plan *plan, const uint32_t *activity, uint64_t key,
                      uint32_t class_index, bool rewarded, const int16_t *tanh_table,
                      int16_t *weights, int16_t *table) {
    uint32_t cells[LIST_ROOM];
    weights += kn_weight_at(plan, class_index, 0);
    table += kn_weight_at(plan, class_index, 0);
    for (uint32_t first = 0; first < plan->padded_cells; first += STRETCH) {
        uint32_t count = list_learning(plan, activity, key, first, cells);
        step_weights(plan, cells, count, rewarded ? 1 : -1, tanh_table, weights, table);
        count = rewarded ? list_fading(plan, activity, key, first, cells) : 0;
        step_weights(plan, cells, count, -1, tanh_table, weights, table);
    }
}

#endif
