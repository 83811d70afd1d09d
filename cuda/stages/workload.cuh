// The mushroom body as a workload. Each set of kernels includes this once, built for its own cards.
#pragma once

#include "cuda/stages/apply.cuh"
#include "cuda/stages/binarize.cuh"
#include "cuda/stages/local_cells.cuh"
#include "cuda/stages/output.cuh"
#include "cuda/stages/paper_cells.cuh"
#include "cuda/stages/resolve.cuh"
#include "cuda/stages/single.cuh"
#include "cuda/stages/step.cuh"
#include "kenyon/cuda/scheduler.cuh"

namespace kn {

// `Set` only keeps the sets' kernels apart for the linker.
template <class Set> struct network_workload {
    network net;

    __device__ __forceinline__ void run_item(uint32_t op, const kn_task &task, uint32_t item,
                                             uint8_t *shared) const {
        if (op == op_listen)
            return listen(net, task, item, shared);
        if (op == op_step)
            return step(net, task, item, shared);
        kn_span span;
        memcpy(&span, task.arguments, sizeof span);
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
        switch (op) {
        case op_binarize:
            return binarize(net, span, item, shared);
        case op_local_cells:
            return local_cells(net, span, items, item, shared);
        case op_paper_cells:
            return paper_cells(net, span, items, item, shared);
        case op_answer:
            return answer<answer_frames>(net, span, item, shared);
        case op_answer_few:
            return answer<answer_few_frames>(net, span, item, shared);
        case op_overlap:
            return overlap(net, span, item);
        case op_rescore:
            return rescore(net, span, item, shared);
        case op_resolve:
            return resolve(net, span, shared);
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
