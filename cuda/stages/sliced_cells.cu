// The host's side of sliced_cells.cuh.
#include "cuda/stages/parts.cuh"

namespace kn {
namespace {

kn_status shape(const card &on, bool, network *net, gpu_op *ops, kn_error *error) {
    const kn_plan &plan = net->plan;
    net->cells_op = op_sliced_cells;
    net->packs_rows = true;
    net->packed_words = 2 * plan.rows;
    ops[op_sliced_cells].shared_bytes = sliced_words(plan) * sizeof(uint32_t);
    if (ops[op_sliced_cells].shared_bytes <= on.shared_bytes)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_UNAVAILABLE,
                   "the GPU's %u KiB of shared memory is too little for %u planes of %ux%u",
                   on.shared_bytes / 1024, plan.levels, plan.width, plan.height);
}

size_t quads(const network &net) {
    return size_t{net.plan.padded_cells} * tap_groups(net.plan);
}

// Cell by cell, each tap as the number of its corner's word.
void lay_out(const network &net, const kn_cells &cells, uint32_t *words) {
    const kn_plan &plan = net.plan;
    uint16_t *corners = reinterpret_cast<uint16_t *>(words);
    const uint32_t count = plan.on + plan.off;
    for (size_t cell = 0; cell < plan.padded_cells; cell++)
        for (uint32_t tap = 0; tap < count; tap++) {
            const uint32_t input = cells.taps[cell * count + tap];
            corners[cell * tap_groups(plan) * 8 + tap] =
                uint16_t(sliced_corner(plan, input / plan.width, input % plan.width));
        }
}

uint32_t items(const network &net, const card &, const kn_span &span) {
    return sliced_items(net, span);
}

uint32_t fan_in(const network &net, const card &, const kn_span &span) {
    return sliced_items(net, span) / kn_ceil_div(span.count, sliced_frames) * answer_frames /
           sliced_frames;
}

} // namespace

const gpu_cell_kind gpu_sliced_cells = {shape, quads, lay_out, lay_out_single_taps, items, fan_in};

} // namespace kn
