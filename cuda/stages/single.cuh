// Reading one frame at a time, where latency is all. The task's items together hold the whole
// network in registers, a cell a thread. Item 0 watches a mailbox in host memory and relays each
// packed frame; all add their cells' weights to shared totals; item 0 sends the totals back.
//
// Every word that is waited for carries its own stamp beside its data, so that one load both waits
// and reads, and no fence is needed.
#pragma once

#include "cuda/stages/network.cuh"
#include "cuda/stages/warp.cuh"
#include "kenyon/cuda/ordering.cuh"

namespace kn {

constexpr uint32_t listener_polls = 1u << 24; // some seconds; the host then posts the task again

// `planes`: for op_listen_planes.
template <bool planes> struct listener_words {
    static constexpr uint32_t most_rows = planes ? most_single_rows : single_rows;
    uint32_t rows[most_rows];
    uint32_t partial_sums[block_warps][single_sums];
    uint32_t neighbours[most_rows * 32];
    bool leaving;
};

// A thread's cell. Under `local`, `on` holds its taps.
struct resident_cell {
    uint32_t on[single_rows], off[single_rows];
    uint32_t threshold;
    int32_t strengths[single_sums];
};

KN_DEVICE void load_cell(const network &net, uint32_t cell, uint32_t classes, resident_cell &mine) {
    const uint32_t *words = reinterpret_cast<const uint32_t *>(net.cells) + cell;
#pragma unroll
    for (uint32_t i = 0; i < single_rows; i++) {
        const bool is_link = net.plan.cell_kind == KN_CELLS_PAPER && i < net.plan.rows;
        mine.on[i] = __ldg(words + i * net.plan.padded_cells);
        mine.off[i] = is_link ? __ldg(words + (single_rows + i) * net.plan.padded_cells) : 0;
    }
    mine.threshold = __ldg(words + 2 * single_rows * net.plan.padded_cells);
#pragma unroll
    for (uint32_t i = 0; i < single_sums; i++)
        mine.strengths[i] =
            i < classes ? table_read(net.tables[KN_TABLE_NOW] + table_high_at(net.plan, i, cell))
                        : i == classes;
}

KN_DEVICE bool paper_fires(const resident_cell &mine, const uint32_t *rows) {
    uint32_t drive = 0;
#pragma unroll
    for (uint32_t y = 0; y < single_rows; y++)
        drive += __popc((rows[y] & mine.on[y]) | (~rows[y] & mine.off[y]));
    return drive > mine.threshold;
}

KN_DEVICE void spread_neighbours(const kn_plan &plan, listener_words<false> &words) {
    const uint32_t reach = plan.shifts / 2, x = threadIdx.x % 32;
    for (uint32_t y = threadIdx.x / 32; y < plan.height; y += block_warps) {
        uint32_t word = 0;
#pragma unroll
        for (uint32_t shift = 0; shift < 5; shift++) {
            const uint32_t at = y + shift - reach;
            const uint64_t row = shift < plan.shifts && at < plan.height ? words.rows[at] : 0;
            word = word << 5 | (uint32_t(row << reach >> x) & ((1u << plan.shifts) - 1));
        }
        if (x < plan.width)
            words.neighbours[y * plan.width + x] = word;
    }
}

// A warp walks down half a plane, and each row pushes the oldest one out of the word.
KN_DEVICE void spread_neighbours(const kn_plan &plan, listener_words<true> &words) {
    const uint32_t reach = plan.shifts / 2, x = threadIdx.x % 32, half = (plan.height + 1) / 2;
    const uint32_t row_mask = (1u << plan.shifts) - 1;
    const uint32_t word_mask = (1u << plan.shifts * plan.shifts) - 1;
    for (uint32_t part = threadIdx.x / 32; part < 2 * plan.levels; part += block_warps) {
        const uint32_t top = part / 2 * plan.height, first = part % 2 * half;
        uint32_t word = 0;
#pragma unroll 6
        for (uint32_t step = 0; step < half + 2 * reach; step++) {
            const uint32_t newest = first + step - reach, y = newest - reach;
            const uint64_t row = newest < plan.height ? words.rows[top + newest] : 0;
            word = word << plan.shifts | (uint32_t(row << reach >> x) & row_mask);
            if (step >= 2 * reach && y < plan.height && x < plan.width)
                words.neighbours[(top + y) * plan.width + x] = word & word_mask;
        }
    }
}

template <bool planes>
KN_DEVICE bool local_fires(const kn_plan &plan, const resident_cell &mine,
                           listener_words<planes> &words) {
    spread_neighbours(plan, words);
    __syncthreads();
    uint32_t matches = ~0u;
#pragma unroll
    for (uint32_t tap = 0; tap < KN_MAX_TAPS; tap++)
        if (tap < plan.on + plan.off)
            matches &= words.neighbours[mine.on[tap]] ^ (tap < plan.on ? 0 : ~0u);
    return matches != 0;
}

// The first warp of an item. A thread has a sum, and one of every 32 rows.
template <bool planes> class frame_relay {
  public:
    __device__ frame_relay(const network &net, const listener_task &task, uint32_t items,
                           bool leads)
        : mail_(*net.mailbox), relay_(*net.relay), task_(task), items_(items), leads_(leads),
          lane_(threadIdx.x % 32), runs_(kn_ceil_div(net.plan.rows, 32)), frame_(leads ? peek_on_card(&relay_.next_frame) : 0),
          total_(leads ? peek_on_card(&relay_.totals[lane_ % sums]) : 0),
          began_(card_nanoseconds()) {
    }

    // False when it is time to leave.
    __device__ bool receive(uint32_t step, uint32_t *rows) {
        const uint32_t stamp = task_.number << 20 | step << 1;
        uint64_t words[most_runs] = {};
        const bool came = leads_ ? take_mail(step, stamp, words) : await_relay(stamp, words);
        for_runs([&](uint32_t run, uint32_t row) { rows[row] = uint32_t(words[run]); });
        return came;
    }

    // A total's low half counts the items that have added to it.
    __device__ void send(uint32_t sum) {
        uint64_t *total = &relay_.totals[lane_ % sums];
        if (lane_ < sums)
            take_number(total, uint64_t{sum} << 32 | 1);
        if (!leads_)
            return;
        uint64_t added = 0;
        for (uint32_t polls = 0; !__all_sync(whole_warp, uint32_t(added) == items_); polls++) {
            added = peek_on_card(total) - total_;
            if ((lost_ = polls == listener_polls))
                return;
        }
        total_ += added;
        if (lane_ < sums)
            poke_to_host(&mail_.sums[frame_ % KN_MAX_DEPTH][lane_],
                         stamped(added >> 32, frame_ + 1));
        frame_++;
        if (lane_ == 0)
            poke_on_card(&relay_.next_frame, frame_);
    }

  private:
    static constexpr uint32_t most_runs = listener_words<planes>::most_rows / 32;
    static constexpr uint32_t sums = planes ? most_single_sums : single_sums;

    template <class Step> __device__ __forceinline__ void for_runs(Step step) const {
#pragma unroll
        for (uint32_t run = 0; run < most_runs; run++)
            if (run == 0 || run < runs_)
                step(run, run * 32 + lane_);
    }

    __device__ bool have_stamp(const uint64_t (&words)[most_runs], uint32_t stamp,
                               uint32_t compared = ~0u) const {
        uint32_t differing = 0;
        for_runs([&](uint32_t run, uint32_t) { differing |= stamp_of(words[run]) ^ stamp; });
        return __all_sync(whole_warp, (differing & compared) == 0);
    }

    __device__ bool await_mail(uint64_t (&words)[most_runs]) const {
        const uint64_t since = __shfl_sync(whole_warp, card_nanoseconds(), 0);
        const uint64_t *rows = mail_.rows[frame_ % KN_MAX_DEPTH];
        for (;;) {
            for_runs([&](uint32_t run, uint32_t row) { words[run] = peek_at_host(rows + row); });
            if (have_stamp(words, uint32_t(frame_ + 1)))
                return true;
            if (__any_sync(whole_warp, card_nanoseconds() - since >= task_.idle_ns))
                return false;
        }
    }

    // A relayed stamp's lowest bit says that no frame came.
    __device__ bool take_mail(uint32_t step, uint32_t stamp, uint64_t (&words)[most_runs]) const {
        const bool may_stay =
            step == 1 || !__any_sync(whole_warp, card_nanoseconds() - began_ > task_.residence_ns);
        const bool came = may_stay && !lost_ && await_mail(words);
        for_runs([&](uint32_t run, uint32_t row) {
            poke_on_card(&relay_.rows[row], stamped(uint32_t(words[run]), stamp | !came));
        });
        return came;
    }

    __device__ bool await_relay(uint32_t stamp, uint64_t (&words)[most_runs]) const {
        for (uint32_t polls = 0; polls < listener_polls; polls++) {
            for_runs([&](uint32_t run, uint32_t row) { words[run] = peek_on_card(&relay_.rows[row]); });
            if (have_stamp(words, stamp, ~1u))
                return !(stamp_of(words[0]) & 1);
        }
        return false;
    }

    mailbox &mail_;
    relay_words &relay_;
    const listener_task task_;
    const uint32_t items_;
    const bool leads_;
    const uint32_t lane_, runs_;
    uint64_t frame_, total_;
    const uint64_t began_;
    bool lost_ = false;
};

template <bool planes>
KN_DEVICE void listen(const network &net, const kn_task &posted, uint32_t item, uint8_t *shared) {
    auto &words = *reinterpret_cast<listener_words<planes> *>(shared);
    listener_task task;
    memcpy(&task, posted.arguments, sizeof task);
    const uint32_t lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const uint32_t tier = item * block_threads < net.plan.early_cells ? KN_EARLY_TIER : KN_MAIN_TIER;
    frame_relay<planes> relay(net, task, posted.items, item == 0);
    resident_cell mine;
    load_cell(net, item * block_threads + threadIdx.x, task.classes, mine);
    for (uint32_t step = 1; step <= task.most_frames; step++) {
        if (warp == 0) {
            const bool came = relay.receive(step, words.rows);
            if (lane == 0)
                words.leaving = !came;
        }
        __syncthreads();
        if (words.leaving)
            return;
        const bool fires = !planes && net.plan.cell_kind == KN_CELLS_PAPER
                               ? paper_fires(mine, words.rows)
                               : local_fires(net.plan, mine, words);
        uint32_t sum = 0;
#pragma unroll
        for (uint32_t i = 0; i < single_sums; i++) {
            const uint32_t warp_total = warp_sum(fires ? mine.strengths[i] : 0);
            sum = i == lane % single_sums ? warp_total : sum;
        }
        if (lane < single_sums)
            words.partial_sums[warp][lane] = sum;
        __syncthreads();
        if (warp == 0) {
#pragma unroll
            for (uint32_t other = 1; other < block_warps; other++)
                sum += words.partial_sums[other][lane % single_sums];
            relay.send(!planes || lane / single_sums == tier ? sum : 0);
        }
    }
}

} // namespace kn
