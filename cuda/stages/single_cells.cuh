// The cells of single.cuh, which stay in their threads' registers from one frame to the next.
#pragma once

#include "cuda/stages/network.cuh"

namespace kn {

template <uint32_t most_rows> struct listener_words {
    uint32_t rows[most_rows];
    uint32_t partial_sums[block_warps][single_sums];
    uint32_t neighbours[most_rows * 32];
    bool leaving;
};

// What the cell adds to each sum: the classes' scores, and then the active count.
KN_DEVICE void load_strengths(const network &net, uint32_t cell, uint32_t classes,
                              int32_t (&strengths)[single_sums]) {
#pragma unroll
    for (uint32_t i = 0; i < single_sums; i++)
        strengths[i] = i < classes
                           ? table_read(net.tables[KN_TABLE_NOW] + table_high_at(net.plan, i, cell))
                           : i == classes;
}

// Four reads at a time, under no condition: each would otherwise wait for the one before. The taps
// that a cell lacks are 0.
template <uint32_t most_taps>
KN_DEVICE bool taps_match(const kn_plan &plan, const uint32_t (&taps)[most_taps],
                          const uint32_t *neighbours) {
    const uint32_t count = plan.on + plan.off;
    uint32_t matches = ~0u;
#pragma unroll
    for (uint32_t first = 0; first < most_taps; first += 4) {
        if (first >= count)
            break;
#pragma unroll
        for (uint32_t tap = first; tap < first + 4; tap++)
            matches &=
                (neighbours[taps[tap]] ^ -uint32_t(tap >= plan.on)) | -uint32_t(tap >= count);
    }
    return matches != 0;
}

// For op_listen: a cell of either kind, on one plane.
class resident_cell {
  public:
    static constexpr uint32_t most_rows = single_rows;
    using words = listener_words<most_rows>;

    __device__ resident_cell(const network &net, uint32_t item, uint32_t classes) {
        const uint32_t cell = item * block_threads + threadIdx.x;
        const uint32_t *stored = reinterpret_cast<const uint32_t *>(net.cells) + cell;
#pragma unroll
        for (uint32_t i = 0; i < single_rows; i++) {
            const bool is_link = net.plan.cell_kind == KN_CELLS_PAPER && i < net.plan.rows;
            on_[i] = __ldg(stored + i * net.plan.padded_cells);
            off_[i] = is_link ? __ldg(stored + (single_rows + i) * net.plan.padded_cells) : 0;
        }
        threshold_ = __ldg(stored + 2 * single_rows * net.plan.padded_cells);
        load_strengths(net, cell, classes, strengths_);
    }

    __device__ __forceinline__ void fire(const kn_plan &plan, words &shared) {
        fires_ = plan.cell_kind == KN_CELLS_PAPER ? paper_fires(shared) : local_fires(plan, shared);
    }

    __device__ __forceinline__ int32_t share_of(uint32_t sum) const {
        return fires_ ? strengths_[sum] : 0;
    }

  private:
    __device__ __forceinline__ bool paper_fires(const words &shared) const {
        uint32_t drive = 0;
#pragma unroll
        for (uint32_t y = 0; y < single_rows; y++)
            drive += __popc((shared.rows[y] & on_[y]) | (~shared.rows[y] & off_[y]));
        return drive > threshold_;
    }

    __device__ __forceinline__ bool local_fires(const kn_plan &plan, words &shared) const {
        const uint32_t reach = plan.shifts / 2, x = threadIdx.x % 32;
        for (uint32_t y = threadIdx.x / 32; y < plan.height; y += block_warps) {
            uint32_t word = 0;
#pragma unroll
            for (uint32_t shift = 0; shift < 5; shift++) {
                const uint32_t at = y + shift - reach;
                const uint64_t row = shift < plan.shifts && at < plan.height ? shared.rows[at] : 0;
                word = word << 5 | (uint32_t(row << reach >> x) & ((1u << plan.shifts) - 1));
            }
            if (x < plan.width)
                shared.neighbours[y * plan.width + x] = word;
        }
        __syncthreads();
        return taps_match(plan, on_, shared.neighbours);
    }

    uint32_t on_[single_rows], off_[single_rows]; // under `local`, `on_` holds its taps
    uint32_t threshold_;
    int32_t strengths_[single_sums];
    bool fires_ = false;
};

// For op_listen_planes: two `local` cells with few taps. So item 0 can hold all the early cells.
class resident_pair {
  public:
    static constexpr uint32_t most_rows = most_single_rows;
    using words = listener_words<most_rows>;

    __device__ resident_pair(const network &net, uint32_t item, uint32_t classes) {
        const kn_plan &plan = net.plan;
        const uint32_t early_items = plan.early_cells > 0;
        const kn_tier tier = kn_tier_at(&plan, item < early_items ? KN_EARLY_TIER : KN_MAIN_TIER);
        const uint32_t first = tier.first + (KN_MAX(item, early_items) - early_items) * pair_cells;
        has_second_ = first + block_threads < tier.end;
#pragma unroll
        for (uint32_t i = 0; i < 2; i++) {
            const uint32_t cell = first + (has_second_ ? i * block_threads : 0) + threadIdx.x;
            const uint32_t *stored = reinterpret_cast<const uint32_t *>(net.cells) + cell;
#pragma unroll
            for (uint32_t tap = 0; tap < pair_taps; tap++)
                taps_[i][tap] = __ldg(stored + tap * plan.padded_cells);
            load_strengths(net, cell, classes, strengths_[i]);
        }
    }

    __device__ __forceinline__ void fire(const kn_plan &plan, words &shared) {
        spread_neighbours(plan, shared);
        __syncthreads();
        fires_[0] = taps_match(plan, taps_[0], shared.neighbours);
        fires_[1] = taps_match(plan, taps_[1], shared.neighbours) & has_second_;
    }

    __device__ __forceinline__ int32_t share_of(uint32_t sum) const {
        return (fires_[0] ? strengths_[0][sum] : 0) + (fires_[1] ? strengths_[1][sum] : 0);
    }

  private:
    // A warp walks down half a plane, and each row pushes the oldest one out of the word. All rows
    // are read first: a read behind a write to shared memory would wait its turn.
    KN_DEVICE void spread_neighbours(const kn_plan &plan, words &shared) {
        constexpr uint32_t steps = single_rows / 2 + 4;
        const uint32_t reach = plan.shifts / 2, x = threadIdx.x % 32, half = (plan.height + 1) / 2;
        const uint32_t row_mask = (1u << plan.shifts) - 1;
        const uint32_t word_mask = (1u << plan.shifts * plan.shifts) - 1;
        const uint32_t left = x < reach ? reach - x : 0, right = x > reach ? x - reach : 0;
        for (uint32_t part = threadIdx.x / 32; part < 2 * plan.levels; part += block_warps) {
            const uint32_t top = part / 2 * plan.height, first = part % 2 * half;
            const uint32_t count = x < plan.width ? KN_MIN(half, plan.height - first) : 0;
            uint32_t *column = shared.neighbours + (top + first) * plan.width + x;
            uint32_t rows[steps], word = 0;
#pragma unroll
            for (uint32_t step = 0; step < steps; step++) {
                const uint32_t y = first + step - reach;
                rows[step] = y < plan.height ? shared.rows[top + y] : 0;
            }
#pragma unroll
            for (uint32_t step = 0; step < steps; step++) {
                word = (word << plan.shifts & word_mask) | (rows[step] >> right << left & row_mask);
                if (const uint32_t y = step - 2 * reach; y < count)
                    column[y * plan.width] = word;
            }
        }
    }

    uint32_t taps_[2][pair_taps];
    int32_t strengths_[2][single_sums];
    bool has_second_, fires_[2] = {};
};

} // namespace kn
