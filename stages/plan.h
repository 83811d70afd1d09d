/* A network's settings as the integers that the stages compute with, and the data that they pass.
 *
 * frame     width * height bytes
 * packed    `rows` 64-bit words, level by level and row by row; bit x is column x
 * input     the index (level * height + y) * width + x
 * activity  `words` 32-bit words; bit c % 32 of word c / 32 is cell c
 * table     int16 within +-KN_TABLE_MAX, in the order of kn_weight_at; weights and average alike */
#ifndef KN_STAGES_PLAN_H
#define KN_STAGES_PLAN_H

#include <stdbool.h>
#include <stddef.h>

#include "base/arith.h"
#include "kenyon/network.h"

#define KN_MAX_LEVELS 8 /* grey ones */
#define KN_MAX_ROWS (KN_MAX_SIDE * KN_MAX_LEVELS)
#define KN_MAX_TAPS 32
#define KN_CELL_TILE 512 /* cells are padded to this with ones that never fire */
#define KN_CLASS_GROUP 16
#define KN_TABLE_MAX 2047 /* so that 16 entries add up within an int16 */
#define KN_TICK 1024      /* frames between clips and averagings of the `local` rule */
#define KN_NO_CLASS (-1)

/* The three parts that a network is made of; stages/network.h has a table for each. Cell kinds and
 * rules have the numbers that kn_network and model files give them. */
typedef enum kn_planes_id { KN_PLANES_GREY, KN_PLANES_EDGE, KN_PLANE_KINDS } kn_planes_id;

typedef enum kn_cell_kind_id {
    KN_CELLS_LOCAL = KN_NET_LOCAL,
    KN_CELLS_PAPER = KN_NET_PAPER,
    KN_CELL_KINDS
} kn_cell_kind_id;

typedef enum kn_rule_id {
    KN_RULE_LOCAL = KN_NET_LOCAL,
    KN_RULE_PAPER = KN_NET_PAPER,
    KN_RULES
} kn_rule_id;

typedef struct kn_plan {
    uint64_t seed;
    uint32_t planes, cell_kind, rule; /* the ids above */
    bool uses_tanh;                   /* the rule's, here for the device */
    uint32_t width, height, deskew;
    uint32_t levels;             /* how many planes */
    uint32_t grey_levels;        /* the last of them */
    uint8_t cuts[KN_MAX_LEVELS]; /* a grey level is on where the pixel is over its cut */
    uint32_t edge_percent;
    uint32_t pixels, rows, inputs;
    uint32_t cells, padded_cells, words;
    uint32_t early_cells;
    int32_t early_lead_q8;
    float confidence_lead;
    uint32_t floored_classes;
    uint32_t window, on, off, shifts;
    uint32_t link_words; /* 32-bit words in each half of a `paper` cell's links */
    int32_t margin_q8, clip, average_shift, read_scale;
    int32_t tanh_reach; /* beyond +-this, tanh is flat in the table's precision */
    uint32_t p_plus_q31, p_minus_q31;
    int32_t guard_q16;
} kn_plan;

/* The cells of one kind, padded_cells of them; the other kind's pointers are NULL. */
typedef struct kn_cells {
    /* `local`: on + off inputs a cell, the on ones first. Sorted by window, for the cache. */
    uint16_t *taps;
    /* `paper`: 2 * link_words a cell: a bit for each input, then one for each inverse input. */
    uint32_t *links;
    uint16_t *thresholds; /* it fires when more than this many linked inputs are on */
} kn_cells;

/* What the output stage says of a frame. */
typedef struct kn_result {
    int32_t best, second;
    uint32_t active;
    uint16_t winner, is_early;
} kn_result;

/* What the reward stage says of it: the class to strengthen and the class to weaken, if any. */
typedef struct kn_lesson {
    int16_t up, down;
} kn_lesson;

/* A run of whole tiles of cells, which is scored and taught apart from the others. The early cells,
 * if there are any, come first; the main cells are all the rest. */
typedef struct kn_tier {
    uint32_t first, end;
} kn_tier;

enum { KN_MAIN_TIER, KN_EARLY_TIER };

KN_ARITH uint32_t kn_tier_count(const kn_plan *plan) {
    return plan->early_cells ? 2 : 1;
}

KN_ARITH kn_tier kn_tier_at(const kn_plan *plan, uint32_t index) {
    kn_tier tier = {index == KN_EARLY_TIER ? 0 : plan->early_cells,
                    index == KN_EARLY_TIER ? plan->early_cells : plan->padded_cells};
    return tier;
}

KN_ARITH bool kn_bit(const uint32_t *words, uint32_t index) {
    return words[index / 32] >> (index % 32) & 1;
}

/* A cell's weights for 16 classes are neighbours, so one vector adds them all. */
KN_ARITH size_t kn_weight_at(const kn_plan *plan, uint32_t class_index, uint32_t cell) {
    return ((size_t)(class_index / KN_CLASS_GROUP) * plan->padded_cells + cell) * KN_CLASS_GROUP +
           class_index % KN_CLASS_GROUP;
}

KN_ARITH size_t kn_weight_count(const kn_plan *plan, uint32_t classes) {
    return (size_t)kn_round_up(classes, KN_CLASS_GROUP) * plan->padded_cells;
}

#endif
