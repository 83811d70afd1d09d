// Frames to packed bits: the block brings its frames into shared memory, then a warp takes each.
#pragma once

#include "cuda/stages/edges.cuh"
#include "kenyon/cuda/ordering.cuh"

namespace kn {

// Whole 16-byte words, four in flight a thread. Returns where the first byte lies.
KN_DEVICE const uint8_t *stage_bytes(const uint8_t *bytes, uint32_t count, bool from_host,
                                     uint8_t *shared) {
    const uint32_t lead = uintptr_t(bytes) % sizeof(uint4);
    const uint4 *source = reinterpret_cast<const uint4 *>(bytes - lead);
    const uint32_t quads = kn_ceil_div(lead + count, sizeof(uint4));
    for (uint32_t first = threadIdx.x; first < quads; first += 4 * block_threads) {
        uint4 held[4];
#pragma unroll
        for (uint32_t i = 0; i < 4; i++)
            if (const uint32_t at = first + i * block_threads; at < quads)
                held[i] = from_host ? read_from_host(source + at) : __ldcg(source + at);
#pragma unroll
        for (uint32_t i = 0; i < 4; i++)
            if (const uint32_t at = first + i * block_threads; at < quads)
                reinterpret_cast<uint4 *>(shared)[at] = held[i];
    }
    __syncthreads();
    return shared + lead;
}

// A thread a column.
KN_DEVICE kn_pose find_pose(const kn_plan &plan, const uint8_t *frame) {
    kn_moments sums = {};
    for (int32_t x = threadIdx.x % 32; x < int32_t(plan.width); x += 32) {
        int32_t mass = 0, by_y = 0;
#pragma unroll 4
        for (int32_t y = 0; y < int32_t(plan.height); y++) {
            const int32_t ink = frame[y * plan.width + x];
            mass += ink;
            by_y += ink * y;
            sums.yy += ink * y * y;
        }
        sums.mass += mass;
        sums.x += mass * x;
        sums.y += by_y;
        sums.xy += by_y * x;
    }
    return kn_pose_of(&plan, {warp_sum(sums.mass), warp_sum(sums.x), warp_sum(sums.y),
                              warp_sum(sums.xy), warp_sum(sums.yy)});
}

// For `local` cells: two words a row. A thread blends a column, 32 rows at a time, and keeps a bit
// for each; the warp then turns columns into rows.
KN_DEVICE void pack_rows(const kn_plan &plan, const uint8_t *frame, kn_pose pose,
                         uint32_t *packed) {
    const uint32_t lane = threadIdx.x % 32;
    for (uint32_t level = 0; level < plan.grey_levels; level++)
        for (uint32_t left = 0; left < plan.width; left += 32)
            for (uint32_t top = 0; top < plan.height; top += 32) {
                const uint32_t rows = KN_MIN(32, plan.height - top);
                const int32_t cut = left + lane < plan.width ? plan.cuts[level] : 255;
                uint32_t bits = 0;
#pragma unroll 4
                for (uint32_t y = 0; y < rows; y++)
                    bits |=
                        uint32_t(kn_upright_pixel(&plan, frame, pose, left + lane, top + y) > cut)
                        << y;
                bits = transposed(bits);
                if (lane < rows)
                    packed[(level * plan.height + top + lane) * 2 + left / 32] = bits;
            }
}

// For `paper` cells: the inputs, then their inverses. Thread w of the warp stores word w.
template <class IsOn> KN_DEVICE void pack_inputs(const network &net, size_t row, IsOn is_on) {
    const kn_plan &plan = net.plan;
    const uint32_t lane = threadIdx.x % 32;
    for (uint32_t first = 0; first < plan.link_words; first += 32) {
        uint32_t mine = 0;
        const uint32_t count = KN_MIN(32, plan.link_words - first);
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t input = (first + i) * 32 + lane;
            const uint32_t bits = __ballot_sync(whole_warp, input < plan.inputs && is_on(input));
            mine = i == lane ? bits : mine;
        }
        // No cell links to the bits past the last input, so their inverses do no harm.
        if (lane < count) {
            net.packed[tiled_word_at(net.packed_words, row, first + lane)] = mine;
            net.packed[tiled_word_at(net.packed_words, row, plan.link_words + first + lane)] =
                ~mine;
        }
    }
}

// `spare` has room for the upright frame.
KN_DEVICE void pack_edges_and_greys(const kn_plan &plan, const uint8_t *frame, kn_pose pose,
                                    uint8_t *spare, uint32_t *packed) {
    pack_rows(plan, frame, pose, packed + 2 * KN_EDGE_PLANES * plan.height);
    for (uint32_t x = threadIdx.x % 32; plan.deskew && x < plan.width; x += 32)
#pragma unroll 4
        for (uint32_t y = 0; y < plan.height; y++)
            spare[y * plan.width + x] = uint8_t(kn_upright_pixel(&plan, frame, pose, x, y));
    __syncwarp();
    pack_edges(plan, plan.deskew ? spare : frame, reinterpret_cast<uint64_t *>(packed));
}

KN_DEVICE void binarize_frame(const network &net, const uint8_t *frame, uint8_t *spare,
                              size_t row) {
    static_assert(KN_PLANE_KINDS == 2, "each kind of planes needs its case here");
    const kn_plan &plan = net.plan;
    const kn_pose pose = plan.deskew ? find_pose(plan, frame) : kn_pose{};
    if (plan.planes == KN_PLANES_EDGE)
        pack_edges_and_greys(plan, frame, pose, spare, net.packed + row * net.packed_words);
    else if (net.packs_rows)
        pack_rows(plan, frame, pose, net.packed + row * net.packed_words);
    else if (!plan.deskew && plan.levels == 1)
        pack_inputs(net, row, [&](uint32_t input) { return frame[input] > plan.cuts[0]; });
    else
        pack_inputs(net, row, [&](uint32_t input) {
            const uint32_t pixel = input % plan.pixels;
            return kn_upright_pixel(&plan, frame, pose, pixel % plan.width, pixel / plan.width) >
                   plan.cuts[input / plan.pixels];
        });
}

KN_DEVICE void take_packed_frame(const network &net, const uint64_t *rows, size_t row) {
    const kn_plan &plan = net.plan;
    if (!net.packs_rows)
        pack_inputs(net, row, [&](uint32_t input) {
            return rows[input / plan.width] >> input % plan.width & 1;
        });
    else
        for (uint32_t y = threadIdx.x % 32; y < plan.rows; y += 32)
            reinterpret_cast<uint64_t *>(net.packed + row * net.packed_words)[y] = rows[y];
}

KN_DEVICE void binarize(const network &net, const kn_span &span, uint32_t item, uint8_t *shared) {
    const uint32_t first = item * net.binarize_frames, bytes = frame_bytes(net, span);
    const uint32_t count = KN_MIN(net.binarize_frames, span.count - first);
    const bool in_place = span.flags & span_in_place;
    if (span.flags & KN_SPAN_EARLY && item == 0 && threadIdx.x == 0)
        net.unsure_counts[span.slot] = 0;
    const uint8_t *source =
        span.flags & span_at_address
            ? reinterpret_cast<const uint8_t *>(span.sequence) + size_t{first} * bytes
            : (in_place ? net.host_frames : net.frames) + frame_offset(net, span, first);
    const uint8_t *frames = stage_bytes(source, count * bytes, in_place, shared);
    for (uint32_t i = threadIdx.x / 32; i < count; i += block_warps) {
        const size_t row = frame_index(net, span, first + i);
        if (span.flags & KN_SPAN_PACKED)
            take_packed_frame(net, reinterpret_cast<const uint64_t *>(frames + i * bytes), row);
        else
            binarize_frame(net, frames + i * bytes,
                           shared + 2 * sizeof(uint4) + (count + i) * bytes, row);
    }
}

} // namespace kn
