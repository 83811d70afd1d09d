// The host's side of the `queue` schedule: posting a task is two stores to pinned memory.
//
// The kernel retires when idle and after a bounded stay, because cudaFree and the loading of a
// kernel wait for the whole card. It may retire just as a task is posted. No wake-up is lost by
// that, since whoever waits for a task also relaunches a kernel that has retired.
#include "cuda/schedule_base.cuh"

#include <mutex>
#include <new>

namespace kn {
namespace {

uint32_t resident_shared_bytes(const gpu_workload &workload) {
    uint32_t most = sizeof(dispatcher_words);
    for (const gpu_op &op : workload.ops)
        most = KN_MAX(most, op.shared_bytes);
    return most;
}

class queue_schedule final : public gpu_schedule {
  public:
    queue_schedule(const card &on, const gpu_workload &workload, bool follows)
        : gpu_schedule(on, workload), follows_(follows) {
    }

  private:
    kn_status prepare(kn_error *error) override {
        for (uint32_t lane = 0; lane < KN_LANES; lane++)
            if (is_copy(lane))
                KN_TRY(open_stream(lane, error));
        KN_TRY(open_stream(KN_LANES, error));
        return allow_shared_memory(card_, workload_.kernels, workload_.kernels.persistent, error);
    }

    bool has_retired() const {
        return acquire_from_card(&host_->retired) == launches_;
    }

    // Cooperatively, so that the dispatcher and its blocks are on the card together.
    kn_status keep_running(kn_error *error) {
        if (!has_retired())
            return KN_OK;
        std::lock_guard<std::mutex> lock(launching_);
        if (!has_retired())
            return KN_OK;
        on_card current(card_.index);
        queue_launch settings = {host_,
                                 device_,
                                 tracer_.for_kernels(),
                                 launches_ + 1,
                                 follows_,
                                 card_.knobs.idle_us * uint64_t{1000},
                                 card_.knobs.residence_us * uint64_t{1000},
                                 workload_.copy_lanes,
                                 card_.knobs.backlog,
                                 card_.knobs.jitter_ns};
        void *arguments[] = {const_cast<void *>(workload_.parameters), &settings};
        KN_TRY(launch(
            0,
            [&] {
                return workload_.kernels.launch_together(workload_.kernels.persistent, card_.blocks,
                                                         workload_.kernels.threads, arguments,
                                                         shared_bytes_, streams_[KN_LANES]);
            },
            error));
        launches_++;
        return KN_OK;
    }

    // The copy's number follows it down the same stream, and the dispatcher watches for that.
    kn_status start_numbered_copy(uint32_t lane, uint64_t number, const kn_task &task,
                                  kn_error *error) {
        on_card current(card_.index);
        uint64_t *source = &host_->copy_numbers[lane][number % KN_LANE_TASKS];
        *source = number;
        KN_TRY(start_copy(lane, task, streams_[lane], error));
        return checked(cudaMemcpyAsync(&device_->copied[lane], source, sizeof *source,
                                       cudaMemcpyHostToDevice, streams_[lane]),
                       "copying to the GPU", error);
    }

    kn_status start(uint32_t lane, uint64_t number, const kn_task &task, kn_error *error) override {
        if (is_copy(lane))
            return start_numbered_copy(lane, number, task, error);
        host_->tasks[lane][(number - 1) % KN_LANE_TASKS] = task;
        release_to_card(&host_->posted[lane], number);
        return keep_running(error);
    }

    kn_status check(kn_ticket ticket, kn_error *error) override {
        if (is_told_done(ticket))
            return KN_OK;
        KN_TRY(keep_running(error));
        return KN_AGAIN;
    }

    const bool follows_;
    const uint32_t shared_bytes_ = resident_shared_bytes(workload_);
    std::atomic<uint64_t> launches_{card_.knobs.first_count()};
    std::mutex launching_;
};

} // namespace

kn_status count_resident_blocks(const card &on, const gpu_workload &workload, uint32_t *count,
                                kn_error *error) {
    const kn_gpu_kernels &kernels = workload.kernels;
    int blocks;
    KN_TRY(allow_shared_memory(on, kernels, kernels.persistent, error));
    KN_CUDA_TRY(kernels.count_resident(&blocks, kernels.persistent, int(kernels.threads),
                                       resident_shared_bytes(workload)),
                "loading kernels");
    *count = uint32_t(blocks);
    return KN_OK;
}

gpu_schedule *new_queue_schedule(const card &on, const gpu_workload &workload, bool follows) {
    return new (std::nothrow) queue_schedule(on, workload, follows);
}

} // namespace kn
