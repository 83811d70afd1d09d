// The host's side of `paper` cells.
#include "cuda/stages/parts.cuh"

namespace kn {
namespace {

kn_status shape(const card &on, bool hopper, network *net, gpu_op *ops, kn_error *) {
    const kn_plan &plan = net->plan;
    net->cells_op = op_paper_cells;
    net->packed_words = KN_MAX(64, kn_round_up(2 * plan.link_words, 16));
    net->fused_frames = 128;
    net->uses_wgmma = hopper && 2 * plan.link_words <= wgmma_most_words &&
                      wgmma_tile_quads * sizeof(uint4) <= on.shared_bytes;
    ops[op_paper_cells].shared_bytes = net->uses_wgmma ? wgmma_tile_quads * sizeof(uint4) : 0;
    return KN_OK;
}

size_t quads(const network &net) {
    const size_t count = net.plan.padded_cells;
    return net.uses_wgmma ? count / KN_CELL_TILE * wgmma_tile_quads
                          : count * (net.packed_words + 1) / 4;
}

void lay_out_for_mma(const network &net, const kn_cells &cells, uint32_t *words) {
    const uint32_t count = 2 * net.plan.link_words;
    uint32_t *thresholds = words + size_t{net.plan.padded_cells} * net.packed_words;
    for (uint32_t cell = 0; cell < net.plan.padded_cells; cell++) {
        const uint32_t row = cell / 32 * 32 + column_of_cell(cell, 8);
        for (uint32_t word = 0; word < count; word++)
            words[tiled_word_at(net.packed_words, row, word)] =
                cells.links[size_t{cell} * count + word];
        thresholds[cell] = cells.thresholds[cell];
    }
}

// A thread's word w of each 16 is half step w % 4 of that pair of steps.
void lay_out_for_wgmma(const kn_plan &plan, const kn_cells &cells, uint32_t *words) {
    const uint32_t count = 2 * plan.link_words;
    for (uint32_t cell = 0; cell < plan.padded_cells; cell++) {
        uint32_t *tile = words + size_t{cell / KN_CELL_TILE} * wgmma_tile_quads * 4;
        const uint32_t column = column_of_cell(cell, 128);
        for (uint32_t word = 0; word < count; word++) {
            const uint32_t half_step = word / 16 * 4 + word % 4;
            tile[(half_step * KN_CELL_TILE + column) * 4 + word / 4 % 4] =
                cells.links[size_t{cell} * count + word];
        }
        tile[(wgmma_link_quads + cell % 128 / 4 * 4 + cell / 128 % 4) * 4 + cell % 4] =
            cells.thresholds[cell];
    }
}

void lay_out(const network &net, const kn_cells &cells, uint32_t *words) {
    if (net.uses_wgmma)
        lay_out_for_wgmma(net.plan, cells, words);
    else
        lay_out_for_mma(net, cells, words);
}

// The links to each row, the links to each inverse row, and the threshold.
void lay_out_single(const kn_plan &plan, const kn_cells &cells, uint32_t *words) {
    const uint32_t all = plan.padded_cells;
    for (uint32_t cell = 0; cell < all; cell++, words++) {
        for (uint32_t word = 0; word < 2 * plan.link_words; word++)
            for (uint32_t bits = cells.links[cell * 2 * plan.link_words + word]; bits;
                 bits &= bits - 1) {
                const uint32_t input = word % plan.link_words * 32 + __builtin_ctz(bits);
                words[(word / plan.link_words * single_rows + input / plan.width) * all] |=
                    1u << input % plan.width;
            }
        words[2 * single_rows * all] = cells.thresholds[cell];
    }
}

uint32_t items(const network &net, const card &on, const kn_span &span) {
    const uint32_t frames = span.count;
    const uint32_t tiles = net.plan.padded_cells / KN_CELL_TILE;
    const uint32_t enough = kn_ceil_div(on.blocks * on.knobs.items_a_block, tiles);
    const uint32_t short_enough = kn_ceil_div(frames, net.learning ? 1024 : 4096);
    return tiles * KN_MAX(short_enough, KN_MIN(enough, kn_ceil_div(frames, 1024)));
}

} // namespace

const gpu_cell_kind gpu_paper_cells = {shape, quads, lay_out, lay_out_single, items, nullptr};

} // namespace kn
