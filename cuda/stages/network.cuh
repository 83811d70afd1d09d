// The mushroom body's data on the card: what the host lays out and the bodies read.
#pragma once

#include "cuda/prelude.cuh"

extern "C" {
#include "stages/deskew.h"
#include "stages/edges.h"
#include "stages/engine.h"
#include "stages/rules.h"
}

namespace kn {

enum network_op : uint32_t {
    op_binarize,
    op_local_cells,
    op_paper_cells,
    op_answer,
    op_answer_few, // in small items, which end sooner
    op_overlap,
    op_rescore,
    op_resolve,
    op_apply_local,
    op_fetch_lessons,
    op_apply_paper,
    op_step,
    op_grow,
    op_fused, // every stage of reading, for a few frames
    op_listen,
    op_listen_planes, // for `local` cells on several planes, or in two tiers
    op_sliced_cells,
    network_ops
};

// Beside kn_span_flag: the frames are read from pinned memory, and were not copied.
constexpr uint32_t span_in_place = 1u << 31;
// For binarize, which needs no sequence: that holds the address of a caller's frames on the card.
constexpr uint32_t span_at_address = 1u << 29;
// With KN_SPAN_EARLY: the main cells, for the frames that the early ones were unsure of.
constexpr uint32_t span_late = 1u << 30;

// What items hold.
constexpr uint32_t answer_frames = 64, answer_few_frames = 16;
constexpr uint32_t sliced_frames = 32;
constexpr uint32_t overlap_side = 128;
constexpr uint32_t apply_local_cells = 256, apply_local_classes = 32;
constexpr uint32_t output_classes = 12; // scored in one sweep over the cells

// One frame whose `local` lesson was due.
struct update {
    uint32_t frame;
    kn_lesson classes;
};

// For the `local` rule. Row i of the overlaps has the cells that frame i shares with each later
// frame of its span, at that frame's sequence modulo KN_TICK.
struct tier_learning {
    uint32_t *overlaps;
    int32_t *scores; // KN_TICK a class, and last the active counts
    update *updates;
    uint32_t *update_count;
};

// The `paper` rule at lag 0: the frames to answer, and the lesson of the frame before them.
constexpr uint32_t step_frames = 16;

struct step_task {
    uint64_t sequence;
    uint32_t slot, first, count, classes;
    kn_lesson lesson;
};

struct step_words {
    int32_t scores[KN_MAX_CLASSES][step_frames], active[step_frames];
    uint32_t arrived;
};

// One frame at a time: up to 32 by 32 pixels, and 15 classes beside the active count.
constexpr uint32_t single_rows = 32, single_sums = 16;
constexpr uint32_t most_single_rows = 10 * single_rows; // of several planes
constexpr uint32_t pair_cells = 2 * block_threads, pair_taps = 8;

KN_ARITH uint64_t stamped(uint32_t data, uint32_t stamp) {
    return uint64_t{stamp} << 32 | data;
}

KN_ARITH uint32_t stamp_of(uint64_t word) {
    return word >> 32;
}

// In pinned memory. The stamp is the frame's number, from 1.
struct mailbox {
    uint64_t rows[KN_MAX_DEPTH][most_single_rows];
    uint64_t sums[KN_MAX_DEPTH][2][single_sums]; // by tier
};

struct relay_words {
    uint64_t rows[most_single_rows];
    uint64_t totals[single_sums];
    uint64_t next_frame;
};

struct listener_task {
    uint32_t number, classes, most_frames, idle_ns, residence_ns;
};

// Per-frame arrays hold all slots, slot_frames apart.
struct network {
    kn_plan plan;
    uint32_t slot_frames; // a multiple of 64
    uint32_t packed_words;
    uint32_t binarize_frames, local_frames, fused_frames; // in an item
    uint32_t resolve_classes;                             // whose scores fit in shared memory
    uint32_t wanted_items;                                // of a task, to keep all blocks busy
    network_op cells_op, listen_op;
    bool packs_rows; // for the cells: two words a row, or else the inputs and their inverses
    bool learning, uses_wgmma, is_single;

    const uint8_t *host_frames;
    kn_result *host_results;
    const kn_lesson *host_lessons;

    uint8_t *frames;
    uint32_t *packed, *activity;
    uint32_t *unsure;        // the frames that go on to the main cells, in no set order
    uint64_t *unsure_counts; // by slot
    const uint4 *cells;
    const int16_t *tanh_table;

    int8_t *tables[KN_TABLE_NOW + 1];
    int16_t *weights; // class by class
    int32_t *average;

    tier_learning tiers[2];
    kn_lesson
        *lessons; // for the `paper` rule: many blocks cannot read one place on the host quickly

    step_words *step;
    struct mailbox *mailbox;
    relay_words *relay;
};

KN_ARITH size_t frame_index(const network &net, const kn_span &span, uint32_t frame) {
    return size_t{span.slot} * net.slot_frames + span.first + frame;
}

KN_ARITH uint32_t frame_bytes(const network &net, const kn_span &span) {
    return span.flags & KN_SPAN_PACKED ? kn_packed_size(&net.plan) : net.plan.pixels;
}

// Into host_frames and frames.
KN_ARITH size_t frame_offset(const network &net, const kn_span &span, uint32_t frame) {
    return size_t{span.slot} * net.slot_frames * kn_slot_frame_size(&net.plan) +
           size_t{span.first + frame} * frame_bytes(net, span);
}

KN_ARITH uint32_t *activity_of(const network &net, const kn_span &span, uint32_t frame) {
    return net.activity + frame_index(net, span, frame) * net.plan.words;
}

KN_DEVICE kn_lesson lesson_of(const network &net, const kn_span &span, uint32_t frame) {
    const uint32_t both = *reinterpret_cast<const volatile uint32_t *>(
        &net.host_lessons[frame_index(net, span, frame)]);
    return {int16_t(both), int16_t(both >> 16)};
}

KN_ARITH uint32_t listener_items(const network &net) {
    const kn_plan &plan = net.plan;
    if (net.listen_op == op_listen)
        return plan.padded_cells / block_threads;
    return (plan.early_cells > 0) + kn_ceil_div(plan.padded_cells - plan.early_cells, pair_cells);
}

// --- Tables ---
// An entry is 16 * high + low, a byte each, for the tensor cores. A warp reads 512 bytes in a row,
// and finds each byte where its MMA wants it: see output.cuh.

constexpr uint32_t table_block_bytes = 4 * 2 * KN_CELL_TILE; // 4 classes by one tile of cells
constexpr uint32_t table_low_offset = 64;

KN_ARITH size_t table_bytes(const kn_plan &plan, uint32_t classes) {
    return size_t{kn_round_up(classes, output_classes)} * 2 * plan.padded_cells;
}

KN_ARITH size_t table_high_at(const kn_plan &plan, uint32_t class_index, uint32_t cell) {
    const size_t block =
        size_t{class_index / 4} * (plan.padded_cells / KN_CELL_TILE) + cell / KN_CELL_TILE;
    const uint32_t load = cell / 32 % 4 * 2 + cell / 4 % 2;
    const uint32_t thread = class_index % 4 * 8 + cell / 128 % 4;
    return block * table_block_bytes + load * 512 + thread * 16 + cell % 4 * 4 + cell / 8 % 4;
}

KN_ARITH void table_write(int8_t *high, int32_t value) {
    high[0] = int8_t(value >> 4);
    high[table_low_offset] = int8_t(value & 15);
}

KN_ARITH int16_t table_read(const int8_t *high) {
    return int16_t(high[0] * 16 + high[table_low_offset]);
}

// --- `local` cells ---
// Taps go in eights, and four neighbouring words of cells have theirs side by side.

KN_ARITH uint32_t tap_groups(const kn_plan &plan) {
    return kn_ceil_div(plan.on + plan.off, 8);
}

KN_ARITH size_t tap_group_at(const kn_plan &plan, uint32_t cell, uint32_t group) {
    return ((size_t{cell / 128} * 32 + cell % 32) * tap_groups(plan) + group) * 4 + cell / 32 % 4;
}

// --- `local` cells, sliced ---
// Each plane lies in a blank border as wide as the shifts reach. The pitch puts all of a pixel's
// shifts in different banks.

KN_ARITH uint32_t sliced_pitch(const kn_plan &plan) {
    return kn_round_up(plan.width, 32) + plan.shifts;
}

KN_ARITH uint32_t sliced_words(const kn_plan &plan) {
    return kn_round_up(sliced_pitch(plan) * (plan.height + plan.shifts - 1) * plan.levels, 4);
}

// Where the first of an input's shifts lies: up and to the left of the input itself.
KN_ARITH uint32_t sliced_corner(const kn_plan &plan, uint32_t row, uint32_t x) {
    return (row + row / plan.height * (plan.shifts - 1)) * sliced_pitch(plan) + x;
}

KN_ARITH kn_tier fired_cells(const kn_plan &plan, const kn_span &span) {
    if (span.flags & KN_SPAN_EARLY)
        return kn_tier_at(&plan, span.flags & span_late ? KN_MAIN_TIER : KN_EARLY_TIER);
    return {0, plan.padded_cells};
}

// Tiles of frames, each cut into as many parts of the cells. Parts repeat the slicing, so there are
// just enough for all blocks; but a learner's items wait for a block, so then they are short.
KN_ARITH uint32_t sliced_items(const network &net, const kn_span &span) {
    const kn_tier cells = fired_cells(net.plan, span);
    const uint32_t tiles = kn_ceil_div(span.count, sliced_frames);
    const uint32_t sweeps = (cells.end - cells.first) / (32 * block_warps);
    const uint32_t parts =
        KN_MAX(net.wanted_items / KN_MAX(tiles, 1), net.learning ? kn_ceil_div(sweeps, 8) : 1);
    return tiles * KN_MIN(parts, sweeps);
}

// --- `paper` cells ---
// Rows of bits (frames' inputs, cells' links) are tiled 8 rows by 16 words, one load of a warp.

KN_ARITH size_t tiled_word_at(uint32_t row_words, size_t row, uint32_t word) {
    return row / 8 * 8 * row_words + word / 16 * 128 + row % 8 * 16 + word % 16;
}

// An MMA hands thread t of a quad columns 2t and 2t + 1 of every 8. This is the column, among
// `run` * 4, to put a cell in, so that each thread gets `run` cells in a row.
KN_ARITH uint32_t column_of_cell(uint32_t cell, uint32_t run) {
    return cell % run / 2 * 8 + cell / run % 4 * 2 + cell % 2;
}

// For wgmma a tile of cells is an image of shared memory: 14 half steps of 128 bits for each of
// its columns, then the thresholds.
constexpr uint32_t wgmma_steps = 7;
constexpr uint32_t wgmma_most_words = 50;
constexpr uint32_t wgmma_link_quads = 2 * wgmma_steps * KN_CELL_TILE;
constexpr uint32_t wgmma_tile_quads = wgmma_link_quads + KN_CELL_TILE / 4;

} // namespace kn
