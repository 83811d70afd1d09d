// Block 0 of the persistent kernel. One warp fetches tasks from the host, one puts the items whose
// inputs are done into the ready ring, and one tells the host what is done. They are three so that
// no trip over PCIe holds up a dependency.
#pragma once

#include "kenyon/cuda/ordering.cuh"
#include "kenyon/cuda/queue_words.cuh"

namespace kn {

KN_DEVICE bool is_leaving(const dispatcher_words &shared) {
    return __any_sync(whole_warp, acquire_in_block(&shared.leaving));
}

// Four threads a lane, a quarter of a task each.
KN_DEVICE void fetch_tasks(const queue_launch &launch, dispatcher_words &shared) {
    static_assert(KN_LANES == 8 && sizeof(kn_task) == 4 * sizeof(uint4));
    const uint32_t lane = threadIdx.x % 32 / 4, part = threadIdx.x % 4;
    uint64_t fetched = shared.fetched[lane];
    while (!is_leaving(shared)) {
        jitter(launch.jitter_ns);
        const bool reads_stop = threadIdx.x % 32 == 1;
        uint64_t word =
            acquire_from_host(reads_stop ? &launch.host->stop : &launch.host->posted[lane]);
        if (reads_stop && word)
            release_in_block(&shared.stop, 1);
        __syncwarp();
        const uint64_t posted = __shfl_sync(whole_warp, word, lane * 4);
        while (__any_sync(whole_warp, fetched < posted)) {
            const uint32_t slot = fetched % KN_LANE_TASKS;
            const bool has_task = fetched < posted;
            if (has_task) {
                uint4 quarter =
                    read_from_host((const uint4 *)&launch.host->tasks[lane][slot] + part);
                ((uint4 *)&shared.tasks[lane][slot])[part] = quarter;
                ((uint4 *)&launch.card->tasks[lane][slot])[part] = quarter;
            }
            __syncwarp();
            fetched += has_task;
            if (has_task && part == 0)
                release_in_block(&shared.fetched[lane], fetched);
        }
    }
}

// A thread a lane. Whatever is done when the dispatcher leaves is told before the retirement.
KN_DEVICE void publish_progress(const queue_launch &launch, const dispatcher_words &shared) {
    const uint32_t lane = threadIdx.x % 32;
    uint64_t told = UINT64_MAX;
    for (bool leaving = false; !leaving;) {
        jitter(launch.jitter_ns);
        leaving = is_leaving(shared);
        uint64_t done = lane < KN_LANES ? acquire_in_block(&shared.done[lane]) : 0;
        if (lane < KN_LANES && (done != told || leaving)) {
            release_to_host(&launch.host->done[lane], told = done);
            poke_to_host(&launch.host->busy_time[lane], acquire_in_block(&shared.busy_time[lane]));
        }
        __syncwarp();
    }
    if (lane == 0)
        release_to_host(&launch.host->retired, launch.number);
}

// A workload may count a task's items on the card. The task itself then names the most.
template <class Workload>
KN_DEVICE auto items_of(const Workload &workload, const kn_task &task, int)
    -> decltype(workload.count_items(task)) {
    return workload.count_items(task);
}

template <class Workload> KN_DEVICE uint32_t items_of(const Workload &, const kn_task &task, long) {
    return task.items;
}

// One warp. Thread l keeps lane l's cursor, and all help to fill the ready ring.
template <class Workload> class issuer {
  public:
    __device__ issuer(const Workload &workload, const queue_launch &launch,
                      dispatcher_words &shared)
        : workload_(workload), launch_(launch), card_(*launch.card), shared_(shared),
          lane_(threadIdx.x % 32), is_copy_(lane_ < KN_LANES && launch.copy_lanes >> lane_ & 1),
          runs_items_(lane_ < KN_LANES && !is_copy_),
          cursor_(lane_ < KN_LANES ? card_.cursors[lane_] : lane_cursor{}), tail_(card_.ready_tail),
          emptied_(tail_) {
    }

    __device__ void run() {
        uint64_t began = card_nanoseconds(), before = began, active_at = began;
        for (bool leave = false, has_moved = false; !leave;) {
            jitter(launch_.jitter_ns);
            const uint64_t taken = __shfl_sync(whole_warp, peek_on_card(&card_.places_taken), 0);
            const uint64_t now = __shfl_sync(whole_warp, card_nanoseconds(), 0);
            const bool was_running = is_running();
            cursor_.busy_time += was_running ? now - before : 0;
            before = now;
            const bool progressed = note_done();
            __syncwarp();
            const bool moved = issue(taken) | __any_sync(whole_warp, progressed);
            has_moved |= moved;
            if (moved || __any_sync(whole_warp, was_running))
                active_at = now;
            note_emptied();
            leave = now - active_at > launch_.idle_ns || now - began > launch_.residence_ns ||
                    __any_sync(whole_warp, acquire_in_block(&shared_.stop));
            // However short its stay, a launch gets something done if it can.
            leave &= has_moved || now - began > first_fetch_ns;
            leave &= !__any_sync(whole_warp, is_amid_coscheduled());
        }
        retire();
    }

  private:
    static constexpr uint64_t first_fetch_ns = 200000;
    static constexpr uint32_t places_a_look = 512;

    __device__ const kn_task &task(uint64_t index) const {
        return shared_.tasks[lane_][index % KN_LANE_TASKS];
    }

    __device__ bool is_fetched(uint64_t index) const {
        return runs_items_ && index < acquire_in_block(&shared_.fetched[lane_]);
    }

    __device__ bool is_done(kn_ticket ticket) const {
        return shared_.done[kn_ticket_lane(ticket)] >= kn_ticket_number(ticket);
    }

    // A follower counts as running only once its leader is done.
    __device__ bool is_running() const {
        if (cursor_.done == cursor_.issued)
            return cursor_.next_item > 0;
        return !launch_.follows || !is_fetched(cursor_.done) ||
               is_done(task(cursor_.done).after[0]);
    }

    // Its first items would wait for ever for the rest.
    __device__ bool is_amid_coscheduled() const {
        return cursor_.next_item > 0 && is_fetched(cursor_.issued) && task(cursor_.issued).is_gang;
    }

    __device__ bool note_done() {
        const uint64_t done_before = cursor_.done;
        if (is_copy_) {
            cursor_.done = cursor_.issued = acquire_from_host(&card_.copied[lane_]);
        } else if (cursor_.done < cursor_.issued && is_fetched(cursor_.done)) {
            uint64_t *finished = &card_.finished_items[lane_][cursor_.done % KN_LANE_TASKS];
            if (acquire_on_card(finished) == items_of(workload_, task(cursor_.done), 0)) {
                poke_on_card(finished, 0);
                cursor_.done++;
            }
        }
        if (cursor_.done == done_before)
            return false;
        release_in_block(&shared_.busy_time[lane_], cursor_.busy_time);
        release_in_block(&shared_.done[lane_], cursor_.done);
        return true;
    }

    __device__ uint32_t ready_items() const {
        if (!is_fetched(cursor_.issued))
            return 0;
        const kn_task &next = task(cursor_.issued);
        for (kn_ticket input : next.after)
            if (!is_done(input))
                return 0;
        return items_of(workload_, next, 0) - cursor_.next_item;
    }

    // Only before the leader's first item is issued: later, some arrivals would go uncounted. A
    // follower must be next in its lane, since tasks start in order.
    __device__ void link_followers(uint32_t first_lane) {
        uint64_t leader = __shfl_sync(whole_warp, cursor_.issued, first_lane);
        for (uint32_t lane = first_lane;;) {
            const uint64_t next =
                cursor_.issued + (lane_ == first_lane ? 1 + cursor_.followers_ahead : 0);
            const uint32_t able = __ballot_sync(
                whole_warp,
                cursor_.next_item == 0 && is_fetched(next) &&
                    kn_task_can_follow(&task(next), kn_ticket_for(lane, leader + 1),
                                       shared_.tasks[lane][leader % KN_LANE_TASKS].items,
                                       shared_.done));
            const uint32_t chosen = able ? __ffs(able) - 1 : 0;
            if (lane_ == chosen) {
                card_.followers[lane][leader % KN_LANE_TASKS] =
                    able ? ready_entry(lane_, next, 0) : 0;
                cursor_.followers_ahead += able && lane_ == first_lane;
                cursor_.issued += able && lane_ != first_lane;
            }
            if (!able)
                return;
            leader = __shfl_sync(whole_warp, next, lane = chosen);
        }
    }

    // The ring is kept short, so that an urgent item finds few ahead of it.
    __device__ bool issue(uint64_t places_taken) {
        const uint32_t ready = ready_items();
        const uint64_t limit = min(places_taken + launch_.backlog, emptied_ + ready_ring_size / 2);
        uint32_t ready_lanes = __ballot_sync(whole_warp, ready > 0);
        if (!ready_lanes || tail_ >= limit)
            return false;
        if (launch_.follows) {
            ready_lanes &= -ready_lanes;
            if (__shfl_sync(whole_warp, cursor_.next_item, __ffs(ready_lanes) - 1) == 0)
                link_followers(__ffs(ready_lanes) - 1);
        }
        __syncwarp();
        fence_on_card();
        for (; ready_lanes && tail_ < limit; ready_lanes &= ready_lanes - 1) {
            const uint32_t lane = __ffs(ready_lanes) - 1;
            const uint32_t wanted = __shfl_sync(whole_warp, ready, lane);
            const uint32_t count = min(wanted, uint32_t(limit - tail_));
            append(
                __shfl_sync(whole_warp, ready_entry(lane, cursor_.issued, cursor_.next_item), lane),
                1, count);
            if (lane == lane_ && count < wanted) {
                cursor_.next_item += count;
            } else if (lane == lane_) {
                cursor_.issued += 1 + cursor_.followers_ahead;
                cursor_.next_item = cursor_.followers_ahead = 0;
            }
        }
        return true;
    }

    __device__ void append(uint64_t first_entry, uint64_t step, uint32_t count) {
        for (uint32_t i = lane_; i < count; i += 32)
            poke_on_card(&card_.ready[(tail_ + i) % ready_ring_size], first_entry + i * step);
        tail_ += count;
    }

    // A block empties its place once it has read it. Only then may the place be filled again.
    __device__ void note_emptied() {
        __syncwarp();
        if (tail_ - emptied_ < ready_ring_size / 4)
            return;
        uint64_t entries = 0;
        for (uint32_t i = lane_; i < places_a_look; i += 32)
            entries |= peek_on_card(&card_.ready[(emptied_ + i) % ready_ring_size]);
        if (!__any_sync(whole_warp, entries != 0))
            emptied_ += places_a_look;
    }

    // The blocks finish what is in the ring first. The next launch notes that it is done.
    __device__ void retire() {
        append(leave_entry, 0, gridDim.x - 1);
        if (lane_ < KN_LANES)
            card_.cursors[lane_] = cursor_;
        __syncwarp();
        if (lane_ == 0) {
            card_.ready_tail = tail_;
            release_in_block(&shared_.leaving, 1);
        }
    }

    const Workload &workload_;
    const queue_launch &launch_;
    card_words &card_;
    dispatcher_words &shared_;
    const uint32_t lane_;
    const bool is_copy_, runs_items_;
    lane_cursor cursor_;
    uint64_t tail_, emptied_;
};

template <class Workload>
KN_DEVICE void dispatch(const Workload &workload, const queue_launch &launch,
                        dispatcher_words &shared) {
    if (threadIdx.x < KN_LANES) {
        const lane_cursor &cursor = launch.card->cursors[threadIdx.x];
        shared.fetched[threadIdx.x] = shared.done[threadIdx.x] = cursor.done;
        shared.busy_time[threadIdx.x] = cursor.busy_time;
    }
    if (threadIdx.x == 0)
        shared.stop = shared.leaving = 0;
    __syncthreads();
    if (threadIdx.x / 32 == 0)
        issuer<Workload>(workload, launch, shared).run();
    else if (threadIdx.x / 32 == 1)
        fetch_tasks(launch, shared);
    else if (threadIdx.x / 32 == 2)
        publish_progress(launch, shared);
}

} // namespace kn
