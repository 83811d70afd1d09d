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

uint32_t local_shared_bytes(const kn_plan &plan, uint32_t frames) {
    return (plan.inputs * sizeof(uint32_t) + plan.rows * sizeof(uint64_t)) * frames;
}

// The last tap is an off one, and repeating it changes nothing.
void lay_out_taps(const kn_plan &plan, const kn_cells &cells, uint16_t *taps) {
    const uint32_t count = plan.on + plan.off;
    for (uint32_t cell = 0; cell < plan.padded_cells; cell++)
        for (uint32_t tap = 0; tap < tap_groups(plan) * 8; tap++)
            taps[tap_group_at(plan, cell, tap / 8) * 8 + tap % 8] =
                cells.taps[size_t{cell} * count + KN_MIN(tap, count - 1)];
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

// Word i of all cells lie together: taps or the links to each row, the links to each inverse row,
// and the threshold.
void lay_out_for_single(const kn_plan &plan, const kn_cells &cells, uint32_t *words) {
    const uint32_t taps = plan.on + plan.off, all = plan.padded_cells;
    for (uint32_t cell = 0; cell < all; cell++, words++) {
        for (uint32_t tap = 0; cells.taps && tap < taps; tap++)
            words[tap * all] = cells.taps[size_t{cell} * taps + tap];
        for (uint32_t word = 0; cells.links && word < 2 * plan.link_words; word++)
            for (uint32_t bits = cells.links[cell * 2 * plan.link_words + word]; bits;
                 bits &= bits - 1) {
                const uint32_t input = word % plan.link_words * 32 + __builtin_ctz(bits);
                words[(word / plan.link_words * single_rows + input / plan.width) * all] |=
                    1u << input % plan.width;
            }
        words[2 * single_rows * all] = cells.thresholds ? cells.thresholds[cell] : 0;
    }
}

bool can_read_singly(const kn_engine_settings &settings, const card &on) {
    const kn_plan &plan = settings.model->plan;
    return on.knobs.fuse > 0 && settings.batch == 1 && !settings.learn && !settings.encodes_only &&
           plan.levels == 1 && plan.width <= 32 && plan.height <= single_rows &&
           settings.model->classes.count < single_sums &&
           plan.padded_cells / block_threads < on.blocks;
}

kn_status upload_cells(const kn_cells &cells, card_memory &memory, network *net, kn_error *error) {
    const kn_plan &plan = net->plan;
    const size_t count = plan.padded_cells;
    const size_t quads = net->is_single                   ? count * (2 * single_rows + 1) / 4
                         : plan.cell_kind == KN_NET_LOCAL ? count * tap_groups(plan)
                         : net->uses_wgmma                ? count / KN_CELL_TILE * wgmma_tile_quads
                                                          : count * (net->packed_words + 1) / 4;
    auto laid_out = staging<uint32_t>(quads * 4);
    if (!laid_out)
        return KN_FAIL_MEMORY(error, "the cells");
    if (net->is_single)
        lay_out_for_single(plan, cells, laid_out.get());
    else if (plan.cell_kind == KN_NET_LOCAL)
        lay_out_taps(plan, cells, reinterpret_cast<uint16_t *>(laid_out.get()));
    else if (net->uses_wgmma)
        lay_out_for_wgmma(plan, cells, laid_out.get());
    else
        lay_out_for_mma(*net, cells, laid_out.get());
    KN_TRY(memory.on_card(&net->cells, quads, error));
    return memory.copy(const_cast<uint4 *>(net->cells), laid_out.get(), quads * sizeof(uint4),
                       error);
}

kn_status allocate_learner(const kn_model &model, size_t frames, card_memory &memory, network *net,
                           kn_error *error) {
    const kn_plan &plan = net->plan;
    for (int8_t *&table : net->tables)
        KN_TRY(memory.on_card(&table, table_bytes(plan, KN_MAX_CLASSES), error));
    KN_TRY(memory.on_host(&net->host_lessons, frames, error));
    KN_TRY(memory.on_card(&net->weights, size_t{KN_MAX_CLASSES} * plan.padded_cells, error));
    KN_TRY(memory.on_card(&net->average, size_t{KN_MAX_CLASSES} * plan.padded_cells, error));
    if (plan.rule == KN_NET_PAPER) {
        const size_t count = 2 * plan.tanh_reach + 1;
        KN_TRY(memory.on_card(&net->step, 1, error));
        KN_TRY(memory.on_card(&net->lessons, KN_TICK, error));
        KN_TRY(memory.on_card(&net->tanh_table, count, error));
        return memory.copy(const_cast<int16_t *>(net->tanh_table), model.tanh_table,
                           count * sizeof(int16_t), error);
    }
    KN_TRY(memory.on_card(&net->overlaps, frames * KN_TICK, error));
    KN_TRY(memory.on_card(&net->scores, (KN_MAX_CLASSES + output_classes) * KN_TICK, error));
    KN_TRY(memory.on_card(&net->updates, KN_TICK, error));
    return memory.on_card(&net->update_count, 1, error);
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
    const bool local = plan.cell_kind == KN_NET_LOCAL;
    net->learning = settings.learn;
    net->slot_frames = kn_round_up(settings.batch, 64);
    net->packed_words = local ? 2 * plan.rows : KN_MAX(64, kn_round_up(2 * plan.link_words, 16));
    net->uses_wgmma = hopper && !local && 2 * plan.link_words <= wgmma_most_words &&
                      wgmma_tile_quads * sizeof(uint4) <= on.shared_bytes;
    net->binarize_frames = KN_MIN(64, 60 * 1024 / kn_slot_frame_size(&plan));
    net->fused_frames = local ? 64 : 128;
    net->is_single = can_read_singly(settings, on);
    net->resolve_classes = (on.shared_bytes > 96 * 1024 ? 3 : 2) * output_classes;
    for (net->local_frames = 32;
         local && local_shared_bytes(plan, net->local_frames) > on.shared_bytes;)
        if ((net->local_frames /= 2) < 4)
            return KN_FAIL(
                error, KN_ERR_UNAVAILABLE,
                "the GPU's %u KiB of shared memory is too little for frames of %u inputs",
                on.shared_bytes / 1024, plan.inputs);
    ops[op_binarize].shared_bytes =
        net->binarize_frames * kn_slot_frame_size(&plan) + 2 * sizeof(uint4);
    ops[op_local_cells].shared_bytes = local ? local_shared_bytes(plan, net->local_frames) : 0;
    ops[op_paper_cells].shared_bytes = net->uses_wgmma ? wgmma_tile_quads * sizeof(uint4) : 0;
    ops[op_answer].shared_bytes = ops[op_answer_few].shared_bytes = ops[op_rescore].shared_bytes =
        output_shared_bytes;
    ops[op_resolve].shared_bytes =
        sizeof(resolve_words) + net->resolve_classes * resolve_pitch * sizeof(int32_t);
    ops[op_apply_local].shared_bytes = apply_local_classes * apply_local_cells * sizeof(int32_t);
    ops[op_apply_paper].shared_bytes = KN_TICK * sizeof(kn_lesson);
    ops[op_step].shared_bytes = KN_MAX(output_shared_bytes, sizeof(step_words));
    ops[op_listen].shared_bytes = sizeof(listener_words);
    for (network_op part : {op_binarize, op_local_cells, op_paper_cells, op_answer})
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
    if (net->is_single) {
        KN_TRY(memory.on_host(&net->mailbox, 1, error));
        KN_TRY(memory.on_card(&net->relay, 1, error));
    }
    if (settings.learn)
        return allocate_learner(*settings.model, frames, memory, net, error);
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
