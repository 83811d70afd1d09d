// Reading one frame at a time, where latency is all. The task's items together hold the whole
// network in registers, a cell or two a thread. Item 0 watches a mailbox in host memory and relays
// each packed frame; all add their cells' weights to shared totals; item 0 sends the totals back.
// Early cells are all in item 0, which sends their sums ahead of the totals.
//
// Every word that is waited for carries its own stamp beside its data, so that one load both waits
// and reads, and no fence is needed.
#pragma once

#include "cuda/stages/single_cells.cuh"
#include "cuda/stages/warp.cuh"
#include "kenyon/cuda/ordering.cuh"

namespace kn {

constexpr uint32_t listener_polls = 1u << 24; // some seconds; the host then posts the task again

// The first warp of an item. A thread has a sum, and one of every 32 rows.
template <uint32_t most_rows> class frame_relay {
  public:
    __device__ frame_relay(const network &net, const listener_task &task, uint32_t items,
                           bool leads)
        : mail_(*net.mailbox), relay_(*net.relay), task_(task), items_(items), leads_(leads),
          lane_(threadIdx.x % 32), runs_(kn_ceil_div(net.plan.rows, 32)),
          frame_(leads ? peek_on_card(&relay_.next_frame) : 0),
          total_(leads ? peek_on_card(&relay_.totals[lane_ % single_sums]) : 0),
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

    __device__ void send_early(uint32_t sum) const {
        if (lane_ < single_sums)
            poke_to_host(&mail_.sums[frame_ % KN_MAX_DEPTH][KN_EARLY_TIER][lane_],
                         stamped(sum, frame_ + 1));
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
            poke_to_host(&mail_.sums[frame_ % KN_MAX_DEPTH][KN_MAIN_TIER][lane_],
                         stamped(added >> 32, frame_ + 1));
        frame_++;
        if (lane_ == 0)
            poke_on_card(&relay_.next_frame, frame_);
    }

  private:
    static constexpr uint32_t most_runs = most_rows / 32;

    template <class Step> __device__ __forceinline__ void for_runs(Step step) const {
#pragma unroll
        for (uint32_t run = 0; run < most_runs; run++)
            if (run == 0 || run < runs_)
                step(run, run * 32 + lane_);
    }

    // A load under a condition would wait for those before it, and take a trip of its own. So the
    // runs that the frame lacks are loaded too, from the card.
    template <bool from_host>
    __device__ __forceinline__ void load_runs(const uint64_t *rows,
                                              uint64_t (&words)[most_runs]) const {
#pragma unroll
        for (uint32_t run = 0; run < most_runs; run++) {
            const uint64_t *word =
                (run == 0 || run < runs_ ? rows : relay_.rows) + run * 32 + lane_;
            words[run] = from_host ? peek_at_host(word) : peek_on_card(word);
        }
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
            load_runs<true>(rows, words);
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
            load_runs<false>(relay_.rows, words);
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

template <class Cells>
KN_DEVICE void listen(const network &net, const kn_task &posted, uint32_t item, uint8_t *shared) {
    auto &words = *reinterpret_cast<typename Cells::words *>(shared);
    listener_task task;
    memcpy(&task, posted.arguments, sizeof task);
    const uint32_t lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const bool is_early = item == 0 && net.plan.early_cells;
    frame_relay<Cells::most_rows> relay(net, task, posted.items, item == 0);
    Cells mine(net, item, task.classes);
    for (uint32_t step = 1; step <= task.most_frames; step++) {
        if (warp == 0) {
            const bool came = relay.receive(step, words.rows);
            if (lane == 0)
                words.leaving = !came;
        }
        __syncthreads();
        if (words.leaving)
            return;
        mine.fire(net.plan, words);
        uint32_t sum = 0;
#pragma unroll
        for (uint32_t i = 0; i < single_sums; i++) {
            const uint32_t warp_total = warp_sum(mine.share_of(i));
            sum = i == lane ? warp_total : sum;
        }
        if (lane < single_sums)
            words.partial_sums[warp][lane] = sum;
        __syncthreads();
        if (warp == 0) {
#pragma unroll
            for (uint32_t other = 1; other < block_warps; other++)
                sum += words.partial_sums[other][lane % single_sums];
            if (is_early)
                relay.send_early(sum);
            relay.send(is_early ? 0 : sum);
        }
    }
}

} // namespace kn
