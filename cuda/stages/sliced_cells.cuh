// `local` cells on many planes, where a word for each input and frame would not fit. Shared memory
// holds a word for each pixel, with a bit for each of 32 frames. A warp takes a cell, a thread for
// each shift, so that a tap is one read with no bank conflict.
#pragma once

#include "cuda/stages/network.cuh"
#include "cuda/stages/warp.cuh"

namespace kn {

// Each row of the grid first gets that row of every frame, and is then transposed where it lies.
KN_DEVICE void slice_frames(const network &net, const kn_span &span, uint32_t first_frame,
                            uint32_t *grid) {
    const kn_plan &plan = net.plan;
    const uint32_t lane = threadIdx.x % 32, warp = threadIdx.x / 32, reach = plan.shifts / 2;
    const bool is_wide = plan.width > 32;
    uint32_t *inside = grid + reach * (sliced_pitch(plan) + 1);
    // As sliced_corner. For up to KN_MAX_ROWS rows, the product is the quotient.
    const uint32_t per_plane = 65536 / plan.height + 1, pitch = sliced_pitch(plan);
    const auto row_at = [&](uint32_t row) {
        return inside + (row + (row * per_plane >> 16) * (plan.shifts - 1)) * pitch;
    };
    for (uint32_t at = threadIdx.x; at < sliced_words(plan) / 4; at += block_threads)
        reinterpret_cast<uint4 *>(grid)[at] = {};
    __syncthreads();
    uint32_t frame = KN_MIN(first_frame + threadIdx.x / 16, span.count - 1);
    if (span.flags & span_late)
        frame = net.unsure[frame_index(net, span, frame)];
    const uint2 *rows = reinterpret_cast<const uint2 *>(net.packed + frame_index(net, span, frame) *
                                                                         net.packed_words);
    static_assert(block_threads == 16 * sliced_frames);
#pragma unroll 7
    for (uint32_t row = threadIdx.x % 16; row < plan.rows; row += 16) {
        const uint2 bits = __ldcg(rows + row);
        uint32_t *word = row_at(row) + threadIdx.x / 16;
        word[0] = bits.x;
        if (is_wide)
            word[32] = bits.y;
    }
    __syncthreads();
#pragma unroll 7
    for (uint32_t row = warp; row < plan.rows; row += block_warps) {
        uint32_t *word = row_at(row) + lane;
        word[0] = transposed(word[0]);
        if (is_wide)
            word[32] = transposed(word[32]);
    }
    __syncthreads();
}

// The frames in which the cell matches at this thread's shift.
KN_DEVICE uint32_t match_slices(const uint4 *taps, uint32_t on, uint32_t count,
                                const uint32_t *shifted) {
    uint32_t matches = ~0u;
    for (uint32_t first = 0; first < count; first += 8) {
        const uint4 group = __ldg(taps + first / 8);
        const uint32_t pairs[4] = {group.x, group.y, group.z, group.w};
#pragma unroll
        for (uint32_t i = 0; i < 8; i++)
            if (first + i < count)
                matches &= shifted[i % 2 ? pairs[i / 2] >> 16 : pairs[i / 2] & 0xFFFF] ^
                           (first + i < on ? 0 : ~0u);
    }
    return matches;
}

// Joins the shifts of `count` cells with one shuffle for each. Thread t is left with cell t %
// count, at the shifts of its run of `count` threads.
template <uint32_t count, class Match> KN_DEVICE uint32_t join_shifts(uint32_t first, Match match) {
    if constexpr (count == 1) {
        return match(first);
    } else {
        const uint32_t lower = join_shifts<count / 2>(first, match);
        const uint32_t upper = join_shifts<count / 2>(first + count / 2, match);
        const bool keeps_upper = threadIdx.x & count / 2;
        return (keeps_upper ? upper : lower) |
               __shfl_xor_sync(whole_warp, keeps_upper ? lower : upper, count / 2);
    }
}

// Thread f gets frame f's word of activity. Known counts of taps take half the instructions.
template <uint32_t known_on, uint32_t known_off>
KN_DEVICE uint32_t fire_sliced_word(const network &net, uint32_t word, const uint32_t *shifted) {
    constexpr uint32_t at_once = known_on ? 16 : 4;
    const uint32_t on = known_on ? known_on : net.plan.on;
    const uint32_t count = on + (known_on ? known_off : net.plan.off), groups = (count + 7) / 8;
    const uint4 *taps = net.cells + size_t{word} * 32 * groups;
    uint32_t mine = 0;
#pragma unroll 1
    for (uint32_t first = 0; first < 32; first += at_once) {
        uint32_t frames = join_shifts<at_once>(first, [&](uint32_t cell) {
            return match_slices(taps + cell * groups, on, count, shifted);
        });
#pragma unroll
        for (uint32_t step = at_once; step < 32; step *= 2)
            frames |= __shfl_xor_sync(whole_warp, frames, step);
        mine = threadIdx.x % 32 - first < at_once ? frames : mine;
    }
    return transposed(mine);
}

KN_DEVICE void sliced_cells(const network &net, const kn_span &span, uint32_t items, uint32_t item,
                            uint8_t *shared) {
    const kn_plan &plan = net.plan;
    const uint32_t lane = threadIdx.x % 32, parts = items / kn_ceil_div(span.count, sliced_frames);
    const uint32_t first_frame = item / parts * sliced_frames, step = parts * block_warps;
    const kn_tier cells = fired_cells(plan, span);
    const auto fetch_taps = [&](uint32_t word) {
        if (word < cells.end / 32)
            prefetch(net.cells + (size_t{word} * 32 + lane) * tap_groups(plan));
    };
    uint32_t word = cells.first / 32 + item % parts * block_warps + threadIdx.x / 32;
    fetch_taps(word);
    uint32_t *grid = reinterpret_cast<uint32_t *>(shared);
    slice_frames(net, span, first_frame, grid);
    const uint32_t shift = lane < plan.shifts * plan.shifts ? lane : 0;
    const uint32_t *shifted = grid + shift / plan.shifts * sliced_pitch(plan) + shift % plan.shifts;
    // A slot has room for whole tiles of frames.
    uint32_t *activity = activity_of(net, span, first_frame + lane);
    for (; word < cells.end / 32; word += step) {
        fetch_taps(word + step);
        activity[word] = plan.on == 3 && plan.off == 3 ? fire_sliced_word<3, 3>(net, word, shifted)
                         : plan.on == 3 && plan.off == 1
                             ? fire_sliced_word<3, 1>(net, word, shifted)
                             : fire_sliced_word<0, 0>(net, word, shifted);
    }
}

} // namespace kn
