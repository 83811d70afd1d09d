// Scores: activity, spread to bytes, times a table's bytes on the tensor cores. The block's warps
// share out the cells. One shift and mask makes four bytes of a word's bits b, b + 8, b + 16 and
// b + 24, and table_high_at puts the entries in that order.
#pragma once

#include "cuda/stages/network.cuh"
#include "kenyon/cuda/ordering.cuh"

namespace kn {

// Rows for output_classes classes and then the active counts, padded against bank conflicts.
constexpr uint32_t sums_pitch = answer_frames + 8;
constexpr uint32_t output_shared_bytes = (output_classes + 1) * sums_pitch * sizeof(int32_t);

// 16 frames by 8 columns by 32 cells. A thread's two columns are one class's high and low sums.
KN_DEVICE void multiply_bytes(int32_t (&sums)[4], uint4 a, uint32_t b0, uint32_t b1) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
#else
    const uint32_t quarters[4] = {a.x, a.y, a.z, a.w};
#pragma unroll
    for (int i = 0; i < 4; i++)
        asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+r"(sums[i % 2 * 2]), "+r"(sums[i % 2 * 2 + 1])
            : "r"(quarters[i]), "r"(i < 2 ? b0 : b1));
#endif
}

KN_DEVICE uint4 spread_bits(uint32_t upper, uint32_t lower, uint32_t bit) {
    constexpr uint32_t ones = 0x01010101;
    return {upper >> bit & ones, lower >> bit & ones, upper >> (bit + 1) & ones,
            lower >> (bit + 1) & ones};
}

KN_DEVICE uint32_t word_of(uint4 quad, uint32_t index) {
    return index == 0 ? quad.x : index == 1 ? quad.y : index == 2 ? quad.z : quad.w;
}

// Half a tile of cells for `sixteens` * 16 frames; `table` is at this thread's part of it.
template <uint32_t sixteens>
KN_DEVICE void add_half_tile(int32_t (&sums)[sixteens][3][4], const uint2 (&activity)[sixteens * 2],
                             const uint4 *table, uint32_t next_classes) {
#pragma unroll
    for (uint32_t load = 0; load < 4; load++) {
        uint4 entries[3];
#pragma unroll
        for (uint32_t four = 0; four < 3; four++)
            entries[four] = table[four * next_classes + load * 32];
#pragma unroll
        for (uint32_t m = 0; m < sixteens; m++)
#pragma unroll
            for (uint32_t pair = 0; pair < 4; pair += 2) {
                const uint2 upper = activity[2 * m], lower = activity[2 * m + 1];
                const uint4 bytes = spread_bits(load < 2 ? upper.x : upper.y,
                                                load < 2 ? lower.x : lower.y, load % 2 * 4 + pair);
#pragma unroll
                for (uint32_t four = 0; four < 3; four++)
                    multiply_bytes(sums[m][four], bytes, word_of(entries[four], pair),
                                   word_of(entries[four], pair + 1));
            }
    }
}

// Leaves in `totals` the scores of output_classes classes from first_class, and the active counts.
template <uint32_t frames>
KN_DEVICE void score_classes(const network &net, const kn_span &span, uint32_t first_frame,
                             const int8_t *table, uint32_t first_class, uint32_t first_tile,
                             uint32_t end_tile, int32_t *totals) {
    const uint32_t tiles = net.plan.padded_cells / KN_CELL_TILE;
    const uint32_t g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
    for (uint32_t at = threadIdx.x; at < (output_classes + 1) * sums_pitch; at += block_threads)
        totals[at] = 0;
    __syncthreads();
    int32_t sums[frames / 16][3][4] = {};
    uint32_t active[frames / 8] = {};
    const uint2 *rows =
        reinterpret_cast<const uint2 *>(activity_of(net, span, first_frame)) + 2 * t;
    const uint32_t last_row = span.count - 1 - first_frame;
    const uint4 *entries =
        reinterpret_cast<const uint4 *>(table + table_high_at(net.plan, first_class, 0)) +
        threadIdx.x % 32;
    constexpr uint32_t block_quads = table_block_bytes / sizeof(uint4);
    for (uint32_t half = 2 * first_tile + threadIdx.x / 32; half < 2 * end_tile;
         half += block_warps) {
        // A large batch's activity comes from device memory, too slowly for 16 warps to hide.
        if (const uint32_t next = half / 2 + block_warps / 2; frames > 32 && next < end_tile)
            prefetch(activity_of(net, span,
                                 first_frame + KN_MIN(half % 2 * 32 + threadIdx.x % 32, last_row)) +
                     next * 16);
        uint2 activity[frames / 8];
#pragma unroll
        for (uint32_t i = 0; i < frames / 8; i++) {
            activity[i] = rows[(KN_MIN(i * 8 + g, last_row) * tiles + half / 2) * 8 + half % 2];
            active[i] += __popc(activity[i].x) + __popc(activity[i].y);
        }
        add_half_tile<frames / 16>(sums, activity, entries + half * block_quads / 2,
                                   tiles * block_quads);
    }
#pragma unroll
    for (uint32_t i = 0; i < frames / 8; i++) {
        if (first_tile + threadIdx.x / 64 >= end_tile)
            break;
        atomicAdd(&totals[output_classes * sums_pitch + i * 8 + g], active[i]);
#pragma unroll
        for (uint32_t four = 0; four < 3; four++)
            atomicAdd(&totals[(four * 4 + t) * sums_pitch + i * 8 + g],
                      sums[i / 2][four][i % 2 * 2] * 16 + sums[i / 2][four][i % 2 * 2 + 1]);
    }
    __syncthreads();
}

// Thread f gives frame f's scores to `take`, class by class, and returns its active count.
template <uint32_t frames, class Taker>
KN_DEVICE uint32_t score_frames(const network &net, const kn_span &span, uint32_t item,
                                const int8_t *table, kn_tier tier, uint8_t *shared, Taker take) {
    int32_t *totals = reinterpret_cast<int32_t *>(shared);
    uint32_t active = 0;
    for (uint32_t first = 0; first < span.classes; first += output_classes) {
        score_classes<frames>(net, span, item * frames, table, first, tier.first / KN_CELL_TILE,
                              tier.end / KN_CELL_TILE, totals);
        if (threadIdx.x < frames) {
#pragma unroll 1
            for (uint32_t i = 0; i < KN_MIN(output_classes, span.classes - first); i++)
                take(first + i, totals[i * sums_pitch + threadIdx.x]);
            active = totals[output_classes * sums_pitch + threadIdx.x];
        }
        __syncthreads();
    }
    return active;
}

// As one store, so that results cross PCIe in whole packets.
KN_DEVICE void send_result(const network &net, const kn_span &span, uint32_t frame,
                           kn_result result) {
    *reinterpret_cast<int4 *>(&net.host_results[frame_index(net, span, frame)]) = {
        result.best, result.second, int32_t(result.active), result.winner | result.is_early << 16};
}

// The early cells gather the frames that they are unsure of, in place of answering them. The late
// pass has those frames' activity in the order of that list.
template <uint32_t frames>
KN_DEVICE void answer(const network &net, const kn_span &span, uint32_t item, uint8_t *shared) {
    uint32_t frame = item * frames + threadIdx.x;
    const bool has_frame = threadIdx.x < frames && frame < span.count;
    if (has_frame && span.flags & span_late)
        frame = net.unsure[frame_index(net, span, frame)];
    kn_result result = {};
    result.is_early = (span.flags & (KN_SPAN_EARLY | span_late)) == KN_SPAN_EARLY;
    const kn_tier tier = kn_tier_at(&net.plan, result.is_early ? KN_EARLY_TIER : KN_MAIN_TIER);
    result.active =
        score_frames<frames>(net, span, item, net.tables[span.table], tier, shared,
                             [&](uint32_t class_index, int32_t score) {
                                 const kn_ties ties = {net.plan.seed, span.sequence + frame,
                                                       KN_FOR_ANSWER_TIES, net.learning};
                                 kn_result_add(&result, ties, class_index, score);
                             });
    if (!has_frame)
        return;
    if (result.is_early && !kn_is_sure(&net.plan, net.learning, result))
        net.unsure[frame_index(net, span, take_number(&net.unsure_counts[span.slot]))] = frame;
    else
        send_result(net, span, frame, result);
}

// The scores on the learner's weights as they are before the span.
KN_DEVICE void rescore(const network &net, const kn_span &span, uint32_t tier, uint32_t item,
                       uint8_t *shared) {
    int32_t *scores = net.tiers[tier].scores + item * answer_few_frames + threadIdx.x;
    const uint32_t active = score_frames<answer_few_frames>(
        net, span, item, net.tables[KN_TABLE_NOW], kn_tier_at(&net.plan, tier), shared,
        [&](uint32_t class_index, int32_t score) { scores[class_index * KN_TICK] = score; });
    if (threadIdx.x < answer_few_frames)
        scores[KN_MAX_CLASSES * KN_TICK] = active;
}

} // namespace kn
