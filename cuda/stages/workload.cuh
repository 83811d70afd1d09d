// The mushroom body as a workload. Each set of kernels includes this once, built for its own cards.
#pragma once

#include "cuda/stages/apply.cuh"
#include "cuda/stages/binarize.cuh"
#include "cuda/stages/local_cells.cuh"
#include "cuda/stages/output.cuh"
#include "cuda/stages/paper_cells.cuh"
#include "cuda/stages/resolve.cuh"
#include "cuda/stages/single.cuh"
#include "cuda/stages/sliced_cells.cuh"
#include "cuda/stages/step.cuh"
#include "kenyon/cuda/scheduler.cuh"

namespace kn {

// `Set` only keeps the sets' kernels apart for the linker.
template <class Set> struct network_workload {
    network net;

    __device__ __forceinline__ void run_item(uint32_t op, const kn_task &task, uint32_t item,
                                             uint8_t *shared) const {
        if (op == op_listen)
            return listen<resident_cell>(net, task, item, shared);
        if (op == op_listen_planes)
            return listen<resident_pair>(net, task, item, shared);
        if (op == op_step)
            return step(net, task, item, shared);
        kn_span span;
        memcpy(&span, task.arguments, sizeof span);
        if (op == op_sliced_cells || op == op_answer_few)
            return run_pieces(op, span, task.items, item, shared);
        if (op != op_fused)
            return run_stage(op, span, task.items, item, shared);
        span.first += item * net.fused_frames;
        span.count = KN_MIN(net.fused_frames, span.count - item * net.fused_frames);
        run_whole_stage<op_binarize>(span, kn_ceil_div(span.count, net.binarize_frames), shared);
        static_assert(KN_CELL_KINDS == 2, "each cell kind needs its case here");
        if (net.cells_op == op_local_cells)
            run_whole_stage<op_local_cells>(span, kn_ceil_div(span.count, net.local_frames),
                                            shared);
        else
            run_whole_stage<op_paper_cells>(span, net.plan.padded_cells / KN_CELL_TILE, shared);
        run_whole_stage<op_answer>(span, kn_ceil_div(span.count, answer_frames), shared);
    }

    // Only the card knows how many frames a late task has.
    __device__ __forceinline__ uint32_t count_items(const kn_task &task) const {
        kn_span span;
        memcpy(&span, task.arguments, sizeof span);
        if ((task.op != op_sliced_cells && task.op != op_answer_few) || !(span.flags & span_late))
            return task.items;
        return max(min(late_pieces(task.op, span), task.items), 1u);
    }

    // Also gives the span its count.
    __device__ __forceinline__ uint32_t late_pieces(uint32_t op, kn_span &span) const {
        span.count = uint32_t(peek_on_card(&net.unsure_counts[span.slot]));
        return op == op_sliced_cells ? sliced_items(net, span)
                                     : kn_ceil_div(span.count, answer_few_frames);
    }

    // An item is one piece; but a late task may have fewer pieces than items, or more.
    __device__ __forceinline__ void run_pieces(uint32_t op, kn_span span, uint32_t items,
                                               uint32_t item, uint8_t *shared) const {
        const uint32_t pieces = span.flags & span_late ? late_pieces(op, span) : items;
#pragma unroll 1
        for (uint32_t piece = item; piece < pieces; piece += items) {
            if (piece != item)
                __syncthreads();
            if (op == op_sliced_cells)
                sliced_cells(net, span, pieces, piece, shared);
            else
                answer<answer_few_frames>(net, span, piece, shared);
        }
    }

    template <uint32_t op>
    __device__ __forceinline__ void run_whole_stage(const kn_span &span, uint32_t items,
                                                    uint8_t *shared) const {
#pragma unroll 1
        for (uint32_t item = 0; item < items; item++) {
            run_stage(op, span, items, item, shared);
            __syncthreads();
        }
    }

    __device__ __forceinline__ void run_stage(uint32_t op, const kn_span &span, uint32_t items,
                                              uint32_t item, uint8_t *shared) const {
        // The learner's tasks have a run of items for each tier.
        const uint32_t run = net.plan.early_cells ? items / 2 : items, tier = item >= run;
        switch (op) {
        case op_binarize:
            return binarize(net, span, item, shared);
        case op_local_cells:
            return local_cells(net, span, items, item, shared);
        case op_paper_cells:
            return paper_cells(net, span, items, item, shared);
        case op_answer:
            return answer<answer_frames>(net, span, item, shared);
        case op_overlap:
            return overlap(net, span, tier, item - tier * run);
        case op_rescore:
            return rescore(net, span, tier, item - tier * run, shared);
        case op_resolve:
            return resolve(net, span, tier, shared);
        case op_apply_local:
            return apply_local(net, span, item, shared);
        case op_fetch_lessons:
            return fetch_lessons(net, span);
        case op_apply_paper:
            return apply_paper(net, span, item, shared);
        case op_grow:
            return grow(net, span, item);
        }
    }
};

} // namespace kn
