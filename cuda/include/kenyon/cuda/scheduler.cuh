// The kernels of all GPU schedules, over any workload. A workload is a struct that is passed by
// value, with
//     __device__ void run_item(uint32_t op, const kn_task &, uint32_t item, uint8_t *shared) const;
// which a whole block runs together. docs/reference/work-graph.md has the rules for such a body.
#pragma once

#include <utility>

#include "kenyon/cuda/dispatcher.cuh"

namespace kn {

extern __shared__ __align__(128) uint8_t block_memory[];

// Counted in polls, about half a minute of them, so that a stop in a debugger does not pass it.
constexpr uint32_t polls_until_starved = 1u << 27;

// Only items that are ready are in the ring, so no block ever waits on another's work.
KN_DEVICE uint64_t take_entry(const queue_launch &launch) {
    const uint64_t place = take_number(&launch.card->places_taken);
    uint64_t *word = &launch.card->ready[place % ready_ring_size];
    jitter(launch.jitter_ns);
    for (uint32_t polls = 0; polls < polls_until_starved; polls++)
        if (uint64_t entry = acquire_on_card(word)) {
            poke_on_card(word, 0);
            return entry;
        }
    release_to_host(&launch.host->starved, place + 1);
    return leave_entry;
}

// The item whose last input this one was, or 0.
KN_DEVICE uint64_t follow(card_words &card, uint64_t entry, uint32_t leader_items) {
    const uint64_t follower = card.followers[entry_lane(entry)][entry_task(entry)];
    if (!follower)
        return 0;
    const uint32_t fan_in = card.tasks[entry_lane(follower)][entry_task(follower)].fan_in;
    const uint32_t item = uint32_t(entry) / fan_in;
    uint32_t *arrivals = &card.arrivals[entry_lane(follower)][entry_task(follower)][item];
    if (arrive_on_card(arrivals) < kn_follower_inputs(fan_in, item, leader_items))
        return 0;
    *arrivals = 0;
    return follower + item;
}

KN_DEVICE void trace_item(const card_trace &trace, card_words &card, uint64_t start, uint32_t lane,
                          uint64_t place, uint32_t item) {
    if (!trace.capacity)
        return;
    uint32_t sm;
    asm("mov.u32 %0, %%smid;" : "=r"(sm));
    if (const uint64_t index = take_number(&card.events_begun); index < trace.capacity)
        trace.events[index] = {start,        card_nanoseconds(),          item,
                               uint16_t(sm), kn_traced_lane(lane, place), KN_TRACED_GPU_ITEM};
}

// Thread 0's part between two items: returns the next entry.
KN_DEVICE uint64_t finish_item(const queue_launch &launch, uint64_t entry, uint32_t items,
                               uint64_t start) {
    card_words &card = *launch.card;
    trace_item(launch.trace, card, start, entry_lane(entry), entry_task(entry), uint32_t(entry));
    const uint64_t next = launch.follows ? follow(card, entry, items) : 0;
    jitter(launch.jitter_ns);
    count_on_card(&card.finished_items[entry_lane(entry)][entry_task(entry)]);
    return next ? next : take_entry(launch);
}

template <class Workload, uint32_t threads, uint32_t blocks_per_sm>
__global__ void __launch_bounds__(threads, blocks_per_sm)
    persistent_kernel(const __grid_constant__ Workload workload,
                      const __grid_constant__ queue_launch launch) {
    if (blockIdx.x == 0) {
        dispatch(workload, launch, *reinterpret_cast<dispatcher_words *>(block_memory));
        return;
    }
    __shared__ uint64_t entry, start;
    __shared__ kn_task task;
    if (threadIdx.x == 0)
        entry = take_entry(launch);
    for (;;) {
        if (threadIdx.x == 0 && entry != leave_entry) {
            task = launch.card->tasks[entry_lane(entry)][entry_task(entry)];
            start = launch.trace.capacity ? card_nanoseconds() : 0;
        }
        __syncthreads();
        if (entry == leave_entry)
            return;
        workload.run_item(task.op, task, uint32_t(entry), block_memory);
        __syncthreads();
        if (threadIdx.x == 0)
            entry = finish_item(launch, entry, task.items, start);
    }
}

// One task as one launch, a block an item. The last block tells the host, as the dispatcher would.
template <class Workload, uint32_t threads, uint32_t blocks_per_sm, uint32_t op>
__global__ void __launch_bounds__(threads, blocks_per_sm)
    task_kernel(const __grid_constant__ Workload workload,
                const __grid_constant__ task_launch launch) {
    card_words &card = *launch.card;
    __shared__ uint64_t start;
    if (threadIdx.x == 0)
        start = card_nanoseconds();
    if (blockIdx.x == 0 && threadIdx.x == 0)
        card.started_at[launch.lane] = start;
    workload.run_item(op, launch.task, blockIdx.x, block_memory);
    __syncthreads();
    if (threadIdx.x != 0)
        return;
    trace_item(launch.trace, card, start, launch.lane, launch.number - 1, blockIdx.x);
    jitter(launch.jitter_ns);
    uint64_t *finished = &card.finished_items[launch.lane][0];
    fence_on_card();
    if (take_number(finished) + 1 < gridDim.x)
        return;
    release_to_host(&launch.host->done[launch.lane], launch.number);
    poke_on_card(finished, 0);
    uint64_t &busy_time = card.cursors[launch.lane].busy_time;
    busy_time += card_nanoseconds() - peek_on_card(&card.started_at[launch.lane]);
    poke_to_host(&launch.host->busy_time[launch.lane], busy_time);
}

template <class Workload, uint32_t threads, uint32_t blocks_per_sm, uint32_t... ops>
kn_gpu_kernels list_kernels(std::integer_sequence<uint32_t, ops...>) {
    return {queue_layout,
            sizeof...(ops),
            threads,
            blocks_per_sm,
            (const void *)persistent_kernel<Workload, threads, blocks_per_sm>,
            {(const void *)task_kernel<Workload, threads, blocks_per_sm, ops>...},
            cudaLaunchKernel,
            cudaLaunchCooperativeKernel,
            cudaFuncGetAttributes,
            cudaFuncSetAttribute,
            cudaOccupancyMaxActiveBlocksPerMultiprocessor,
            cudaGraphAddKernelNode,
            cudaGraphExecKernelNodeSetParams};
}

// For kn_workload's gpu_kernels. The compiler keeps to the registers that let `blocks_per_sm`
// blocks of `threads` share an SM.
template <class Workload, uint32_t op_count, uint32_t threads = block_threads,
          uint32_t blocks_per_sm = 1>
const kn_gpu_kernels *kernels_for() {
    static_assert(op_count >= 1 && op_count <= KN_MAX_OPS);
    static_assert(threads % 32 == 0 && threads <= 1024);
    static_assert(threads >= 96, "the dispatcher has three warps");
    static_assert(threads * blocks_per_sm <= 1024, "Turing holds no more threads on an SM");
    static const kn_gpu_kernels kernels = list_kernels<Workload, threads, blocks_per_sm>(
        std::make_integer_sequence<uint32_t, op_count>());
    return &kernels;
}

} // namespace kn
