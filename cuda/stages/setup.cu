#include "cuda/stages/setup.cuh"

#include <memory>

#include "cuda/stages/output.cuh"
#include "cuda/stages/resolve.cuh"
#include "cuda/stages/single.cuh"

namespace kn {
namespace {

// Zeroed host memory in which to lay something out for the card.
template <class T> auto staging(size_t count) {
    return std::unique_ptr<T[], void (*)(void *)>(static_cast<T *>(kn_alloc(count * sizeof(T))),
                                                  kn_free);
}

bool fits_listener(const network &net) {
    const kn_plan &plan = net.plan;
    return net.listen_op == op_listen ||
           (plan.cell_kind == KN_CELLS_LOCAL && plan.rows <= most_single_rows &&
            plan.on + plan.off <= pair_taps && plan.early_cells <= pair_cells);
}

bool can_read_singly(const kn_engine_settings &settings, const network &net, const card &on) {
    const kn_plan &plan = net.plan;
    return on.knobs.fuse > 0 && settings.batch == 1 && !settings.learn && !settings.encodes_only &&
           cell_kind_of(plan).lay_out_single && fits_listener(net) && plan.width <= 32 &&
           plan.height <= single_rows && settings.model->classes.count < single_sums &&
           listener_items(net) < on.blocks;
}

// Edge planes need room for the upright frame too. Where it can, each warp has as many frames.
uint32_t shape_binarize(network *net) {
    const kn_plan &plan = net->plan;
    const bool has_edges = plan.planes == KN_PLANES_EDGE;
    const uint32_t bytes = KN_MAX(kn_slot_frame_size(&plan), has_edges ? 2 * plan.pixels : 0);
    net->binarize_frames = KN_MIN(64, 60 * 1024 / bytes);
    if (has_edges && net->binarize_frames > block_warps)
        net->binarize_frames -= net->binarize_frames % block_warps;
    return net->binarize_frames * bytes + 2 * sizeof(uint4);
}

kn_status upload_cells(const kn_cells &cells, card_memory &memory, network *net, kn_error *error) {
    const kn_plan &plan = net->plan;
    const gpu_cell_kind &kind = cell_kind_of(plan);
    const size_t quads =
        net->is_single ? size_t{plan.padded_cells} * (2 * single_rows + 1) / 4 : kind.quads(*net);
    auto laid_out = staging<uint32_t>(quads * 4);
    if (!laid_out)
        return KN_FAIL_MEMORY(error, "the cells");
    if (net->is_single)
        kind.lay_out_single(plan, cells, laid_out.get());
    else
        kind.lay_out(*net, cells, laid_out.get());
    KN_TRY(memory.on_card(&net->cells, quads, error));
    return memory.copy(const_cast<uint4 *>(net->cells), laid_out.get(), quads * sizeof(uint4),
                       error);
}

kn_status allocate_weights(size_t frames, card_memory &memory, network *net, kn_error *error) {
    const kn_plan &plan = net->plan;
    for (int8_t *&table : net->tables)
        KN_TRY(memory.on_card(&table, table_bytes(plan, KN_MAX_CLASSES), error));
    KN_TRY(memory.on_host(&net->host_lessons, frames, error));
    KN_TRY(memory.on_card(&net->weights, size_t{KN_MAX_CLASSES} * plan.padded_cells, error));
    return memory.on_card(&net->average, size_t{KN_MAX_CLASSES} * plan.padded_cells, error);
}

struct card_array {
    void *memory;
    size_t bytes;
};

card_array find_array(const network &net, kn_array array, uint32_t classes) {
    if (array <= KN_TABLE_NOW)
        return {net.tables[array], table_bytes(net.plan, classes)};
    return {array == KN_WEIGHTS ? (void *)net.weights : net.average,
            size_t{classes} * net.plan.padded_cells * kn_array_entry_bytes(array)};
}

template <bool to_card, class T> void transfer(T &in_model, T &on_card) {
    (to_card ? on_card : in_model) = to_card ? in_model : on_card;
}

template <bool to_card>
void convert(const kn_plan &plan, kn_array array, void *model, void *card, uint32_t classes) {
    int16_t *narrow = static_cast<int16_t *>(model);
    for (uint32_t cell = 0; cell < plan.padded_cells; cell++)
        for (uint32_t i = 0; i < classes; i++) {
            const size_t from = kn_weight_at(&plan, i, cell),
                         to = size_t{i} * plan.padded_cells + cell;
            if (array == KN_AVERAGE)
                transfer<to_card>(static_cast<int32_t *>(model)[from],
                                  static_cast<int32_t *>(card)[to]);
            else if (array == KN_WEIGHTS)
                transfer<to_card>(narrow[from], static_cast<int16_t *>(card)[to]);
            else if (to_card)
                table_write(static_cast<int8_t *>(card) + table_high_at(plan, i, cell),
                            narrow[from]);
            else
                narrow[from] =
                    table_read(static_cast<int8_t *>(card) + table_high_at(plan, i, cell));
        }
}

} // namespace

kn_status shape_network(const kn_engine_settings &settings, const card &on, bool hopper,
                        network *net, gpu_op *ops, kn_error *error) {
    const kn_plan &plan = net->plan = settings.model->plan;
    net->learning = settings.learn;
    net->slot_frames = kn_round_up(settings.batch, 64);
    net->wanted_items = KN_MAX(on.blocks * on.knobs.items_a_block, 1);
    net->listen_op = plan.levels == 1 && !plan.early_cells ? op_listen : op_listen_planes;
    net->is_single = can_read_singly(settings, *net, on);
    net->resolve_classes = (on.shared_bytes > 96 * 1024 ? 3 : 2) * output_classes;
    KN_TRY(cell_kind_of(plan).shape(on, hopper, net, ops, error));
    ops[op_binarize].shared_bytes = shape_binarize(net);
    ops[op_answer].shared_bytes = ops[op_answer_few].shared_bytes = ops[op_rescore].shared_bytes =
        output_shared_bytes;
    ops[op_resolve].shared_bytes =
        sizeof(resolve_words) + net->resolve_classes * resolve_pitch * sizeof(int32_t);
    ops[op_apply_local].shared_bytes = apply_local_classes * apply_local_cells * sizeof(int32_t);
    ops[op_apply_paper].shared_bytes = KN_TICK * sizeof(kn_lesson);
    ops[op_step].shared_bytes = KN_MAX(output_shared_bytes, sizeof(step_words));
    ops[op_listen].shared_bytes = sizeof(resident_cell::words);
    ops[op_listen_planes].shared_bytes = sizeof(resident_pair::words);
    for (network_op part : {op_binarize, net->cells_op, op_answer})
        ops[op_fused].shared_bytes = KN_MAX(ops[op_fused].shared_bytes, ops[part].shared_bytes);
    return KN_OK;
}

kn_status allocate_network(const kn_engine_settings &settings, card_memory &memory, network *net,
                           kn_error *error) {
    const kn_plan &plan = net->plan;
    const size_t frames = size_t{net->slot_frames} * settings.depth;
    KN_TRY(memory.on_host(&net->host_frames, frames * kn_slot_frame_size(&plan), error));
    KN_TRY(memory.on_host(&net->host_results, frames, error));
    KN_TRY(memory.on_card(&net->frames, frames * kn_slot_frame_size(&plan), error));
    KN_TRY(memory.on_card(&net->packed, frames * net->packed_words, error));
    KN_TRY(upload_cells(settings.model->cells, memory, net, error));
    if (settings.encodes_only)
        return memory.on_host(&net->activity, frames * plan.words, error);
    KN_TRY(memory.on_card(&net->activity, frames * plan.words, error));
    if (plan.early_cells) {
        KN_TRY(memory.on_card(&net->unsure, frames, error));
        KN_TRY(memory.on_card(&net->unsure_counts, settings.depth, error));
    }
    if (net->is_single) {
        KN_TRY(memory.on_host(&net->mailbox, 1, error));
        KN_TRY(memory.on_card(&net->relay, 1, error));
    }
    if (settings.learn)
        return allocate_weights(frames, memory, net, error);
    return memory.on_card(&net->tables[KN_TABLE_NOW], table_bytes(plan, KN_MAX_CLASSES), error);
}

kn_status put_array(const network &net, card_memory &memory, kn_array array, const void *values,
                    uint32_t classes, kn_error *error) {
    const card_array target = find_array(net, array, classes);
    auto laid_out = staging<uint8_t>(target.bytes);
    if (!laid_out)
        return KN_FAIL_MEMORY(error, "a copy of the weights");
    convert<true>(net.plan, array, const_cast<void *>(values), laid_out.get(), classes);
    return memory.copy(target.memory, laid_out.get(), target.bytes, error);
}

kn_status get_array(const network &net, card_memory &memory, kn_array array, void *values,
                    uint32_t classes, kn_error *error) {
    const card_array source = find_array(net, array, classes);
    auto laid_out = staging<uint8_t>(source.bytes);
    if (!laid_out)
        return KN_FAIL_MEMORY(error, "a copy of the weights");
    KN_TRY(memory.copy(laid_out.get(), source.memory, source.bytes, error));
    convert<false>(net.plan, array, values, laid_out.get(), classes);
    return KN_OK;
}

} // namespace kn
