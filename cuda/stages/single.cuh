// Reading one frame at a time, where latency is all. The task's items together hold the whole
// network in registers, a cell a thread. Item 0 watches a mailbox in host memory and relays each
// packed frame; all add their cells' weights to shared totals; item 0 sends the totals back.
//
// Every word that is waited for carries its own stamp beside its data, so that one load both waits
// and reads, and no fence is needed.
#pragma once

#include "cuda/stages/binarize.cuh"

namespace kn {

constexpr uint32_t listener_polls = 1u << 24; // some seconds; the host then posts the task again

struct listener_words {
    uint32_t rows[single_rows];
    uint32_t partial_sums[block_warps][single_sums];
    uint32_t neighbours[single_rows * 32];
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

KN_DEVICE bool paper_fires(const resident_cell &mine, const listener_words &words) {
    uint32_t drive = 0;
#pragma unroll
    for (uint32_t y = 0; y < single_rows; y++)
        drive += __popc((words.rows[y] & mine.on[y]) | (~words.rows[y] & mine.off[y]));
    return drive > mine.threshold;
}

KN_DEVICE bool local_fires(const kn_plan &plan, const resident_cell &mine, listener_words &words) {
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
    __syncthreads();
    uint32_t matches = ~0u;
#pragma unroll
    for (uint32_t tap = 0; tap < KN_MAX_TAPS; tap++)
        if (tap < plan.on + plan.off)
            matches &= words.neighbours[mine.on[tap]] ^ (tap < plan.on ? 0 : ~0u);
    return matches != 0;
}

// The first warp of an item, a row or a sum a thread.
class frame_relay {
  public:
    __device__ frame_relay(const network &net, const listener_task &task, uint32_t items,
                           bool leads)
        : mail_(*net.mailbox), relay_(*net.relay), task_(task), items_(items), leads_(leads),
          lane_(threadIdx.x % 32), frame_(leads ? peek_on_card(&relay_.next_frame) : 0),
          total_(leads ? peek_on_card(&relay_.totals[lane_ % single_sums]) : 0),
          began_(card_nanoseconds()) {
    }

    // False when it is time to leave.
    __device__ bool receive(uint32_t step, uint32_t *row) {
        const uint32_t stamp = task_.number << 20 | step << 1;
        uint64_t word = 0;
        if (leads_) {
            const bool may_stay = step == 1 || !__any_sync(whole_warp, card_nanoseconds() - began_ >
                                                                           task_.residence_ns);
            const bool came = may_stay && !lost_ && await_mail(&word);
            poke_on_card(&relay_.rows[lane_], stamped(uint32_t(word), stamp | !came));
            *row = uint32_t(word);
            return came;
        }
        for (uint32_t polls = 0; polls < listener_polls; polls++) {
            word = peek_on_card(&relay_.rows[lane_]);
            *row = uint32_t(word);
            if (__all_sync(whole_warp, stamp_of(word) >> 1 == stamp >> 1))
                return !(stamp_of(word) & 1);
        }
        return false;
    }

    // A total's low half counts the items that have added to it.
    __device__ void send(uint32_t sum) {
        uint64_t *total = &relay_.totals[lane_ % single_sums];
        if (lane_ < single_sums)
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
        if (lane_ < single_sums)
            poke_to_host(&mail_.sums[frame_ % KN_MAX_DEPTH][lane_],
                         stamped(added >> 32, frame_ + 1));
        frame_++;
        if (lane_ == 0)
            poke_on_card(&relay_.next_frame, frame_);
    }

  private:
    __device__ bool await_mail(uint64_t *word) const {
        const uint64_t since = __shfl_sync(whole_warp, card_nanoseconds(), 0);
        for (;;) {
            *word = peek_at_host(&mail_.rows[frame_ % KN_MAX_DEPTH][lane_]);
            if (__all_sync(whole_warp, stamp_of(*word) == uint32_t(frame_ + 1)))
                return true;
            if (__any_sync(whole_warp, card_nanoseconds() - since >= task_.idle_ns))
                return false;
        }
    }

    mailbox &mail_;
    relay_words &relay_;
    const listener_task task_;
    const uint32_t items_;
    const bool leads_;
    const uint32_t lane_;
    uint64_t frame_, total_;
    const uint64_t began_;
    bool lost_ = false;
};

KN_DEVICE void listen(const network &net, const kn_task &posted, uint32_t item, uint8_t *shared) {
    listener_words &words = *reinterpret_cast<listener_words *>(shared);
    listener_task task;
    memcpy(&task, posted.arguments, sizeof task);
    const uint32_t lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    frame_relay relay(net, task, posted.items, item == 0);
    resident_cell mine;
    load_cell(net, item * block_threads + threadIdx.x, task.classes, mine);
    for (uint32_t step = 1; step <= task.most_frames; step++) {
        if (warp == 0) {
            const bool came = relay.receive(step, &words.rows[lane]);
            if (lane == 0)
                words.leaving = !came;
        }
        __syncthreads();
        if (words.leaving)
            return;
        const bool fires = net.plan.cell_kind == KN_CELLS_PAPER
                               ? paper_fires(mine, words)
                               : local_fires(net.plan, mine, words);
        uint32_t sum = 0;
#pragma unroll
        for (uint32_t i = 0; i < single_sums; i++) {
            const uint32_t warp_total = warp_sum(fires ? mine.strengths[i] : 0);
            sum = i == lane ? warp_total : sum;
        }
        if (lane < single_sums)
            words.partial_sums[warp][lane] = sum;
        __syncthreads();
        if (warp == 0) {
#pragma unroll
            for (uint32_t other = 1; other < block_warps; other++)
                sum += words.partial_sums[other][lane % single_sums];
            relay.send(sum);
        }
    }
}

} // namespace kn
