// The host's side of `local` cells.
#include "cuda/stages/parts.cuh"

namespace kn {
namespace {

uint32_t shared_bytes(const kn_plan &plan, uint32_t frames) {
    return (plan.inputs * sizeof(uint32_t) + plan.rows * sizeof(uint64_t)) * frames;
}

kn_status shape(const card &on, bool, network *net, gpu_op *ops, kn_error *error) {
    const kn_plan &plan = net->plan;
    net->cells_op = op_local_cells;
    net->packs_rows = true;
    net->packed_words = 2 * plan.rows;
    net->fused_frames = 64;
    for (net->local_frames = 32; shared_bytes(plan, net->local_frames) > on.shared_bytes;)
        if ((net->local_frames /= 2) < 4)
            return KN_FAIL(
                error, KN_ERR_UNAVAILABLE,
                "the GPU's %u KiB of shared memory is too little for frames of %u inputs",
                on.shared_bytes / 1024, plan.inputs);
    ops[op_local_cells].shared_bytes = shared_bytes(plan, net->local_frames);
    return KN_OK;
}

size_t quads(const network &net) {
    return size_t{net.plan.padded_cells} * tap_groups(net.plan);
}

// The last tap is an off one, and repeating it changes nothing.
void lay_out(const network &net, const kn_cells &cells, uint32_t *words) {
    const kn_plan &plan = net.plan;
    uint16_t *taps = reinterpret_cast<uint16_t *>(words);
    const uint32_t count = plan.on + plan.off;
    for (uint32_t cell = 0; cell < plan.padded_cells; cell++)
        for (uint32_t tap = 0; tap < tap_groups(plan) * 8; tap++)
            taps[tap_group_at(plan, cell, tap / 8) * 8 + tap % 8] =
                cells.taps[size_t{cell} * count + KN_MIN(tap, count - 1)];
}

// Large items waste least on their set-up; there must just be enough for all blocks. While
// learning they are kept short, because the learner's items wait for a block to come free.
uint32_t items(const network &net, const card &on, const kn_span &span) {
    const uint32_t tiles = kn_ceil_div(span.count, net.local_frames);
    const uint32_t sweeps = kn_ceil_div(net.plan.words, block_threads * 4 / net.local_frames);
    uint32_t parts = net.learning ? kn_ceil_div(sweeps, 2) : 1;
    while (tiles * parts < on.blocks * on.knobs.items_a_block && parts < sweeps)
        parts *= 2;
    return tiles * KN_MIN(parts, sweeps);
}

uint32_t fan_in(const network &net, const card &on, const kn_span &span) {
    return items(net, on, span) / kn_ceil_div(span.count, net.local_frames) * answer_frames /
           net.local_frames;
}

} // namespace

void lay_out_single_taps(const kn_plan &plan, const kn_cells &cells, uint32_t *words) {
    const uint32_t taps = plan.on + plan.off, all = plan.padded_cells;
    for (uint32_t cell = 0; cell < all; cell++)
        for (uint32_t tap = 0; tap < taps; tap++)
            words[tap * all + cell] = cells.taps[size_t{cell} * taps + tap];
}

const gpu_cell_kind gpu_local_cells = {shape, quads, lay_out, lay_out_single_taps, items, fan_in};

} // namespace kn
