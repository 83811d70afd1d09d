// The schedules that launch a kernel for each task. `lockstep` has one stream and waits after each
// task; `pipelined` has a stream for each lane, and events carry the dependencies.
#include "cuda/schedule_base.cuh"

#include <new>

namespace kn {
namespace {

class stream_schedule final : public gpu_schedule {
  public:
    stream_schedule(const card &on, const gpu_workload &workload, bool lockstep)
        : gpu_schedule(on, workload), lockstep_(lockstep) {
    }

    ~stream_schedule() override {
        for (auto &lane : events_)
            for (cudaEvent_t event : lane)
                if (event)
                    cudaEventDestroy(event);
    }

  private:
    kn_status prepare(kn_error *error) override {
        KN_TRY(load_task_kernels(error));
        if (lockstep_)
            return open_stream(0, error);
        for (uint32_t lane = 0; lane < KN_LANES; lane++) {
            KN_TRY(open_stream(lane, error));
            for (cudaEvent_t &event : events_[lane])
                KN_CUDA_TRY(cudaEventCreateWithFlags(&event, cudaEventDisableTiming),
                            "opening a stream");
        }
        return KN_OK;
    }

    bool orders_copies() const override {
        return true;
    }

    // A task whose event has gone to a later one is done: that is the rule for posting.
    cudaEvent_t event_of(kn_ticket ticket) const {
        const uint32_t lane = kn_ticket_lane(ticket);
        const uint64_t number = kn_ticket_number(ticket);
        const bool is_done = is_told_done(ticket) || posted_[lane] >= number + KN_LANE_TASKS;
        return is_done ? nullptr : events_[lane][number % KN_LANE_TASKS];
    }

    kn_status enqueue(uint32_t lane, uint64_t number, const kn_task &task, cudaStream_t stream,
                      kn_error *error) {
        if (is_copy(lane))
            return start_copy(lane, task, stream, error);
        task_launch settings = {host_, device_, tracer_.for_kernels(), number,
                                lane,  task,    card_.knobs.jitter_ns};
        void *arguments[] = {const_cast<void *>(workload_.parameters), &settings};
        return launch(
            lane,
            [&] {
                return workload_.kernels.launch(workload_.ops[task.op].kernel, task.items,
                                                workload_.kernels.threads, arguments,
                                                workload_.ops[task.op].shared_bytes, stream);
            },
            error);
    }

    kn_status start(uint32_t lane, uint64_t number, const kn_task &task, kn_error *error) override {
        on_card current(card_.index);
        if (lockstep_) {
            KN_TRY(enqueue(lane, number, task, streams_[0], error));
            return await(kn_ticket_for(lane, number), KN_NEVER, error);
        }
        for (kn_ticket input : task.after)
            if (cudaEvent_t event = kn_ticket_lane(input) != lane ? event_of(input) : nullptr)
                KN_CUDA_TRY(cudaStreamWaitEvent(streams_[lane], event), "ordering streams");
        KN_TRY(enqueue(lane, number, task, streams_[lane], error));
        return checked(cudaEventRecord(events_[lane][number % KN_LANE_TASKS], streams_[lane]),
                       "ordering streams", error);
    }

    // Kernels tell the host themselves; of a copy only the driver knows.
    kn_status check(kn_ticket ticket, kn_error *error) override {
        if (!is_copy(kn_ticket_lane(ticket)))
            return is_told_done(ticket) ? KN_OK : KN_AGAIN;
        const cudaEvent_t event = event_of(ticket);
        const cudaError_t code = lockstep_ ? cudaStreamQuery(streams_[0])
                                 : event   ? cudaEventQuery(event)
                                           : cudaSuccess;
        return code == cudaErrorNotReady ? KN_AGAIN : checked(code, "copying", error);
    }

    const bool lockstep_;
    cudaEvent_t events_[KN_LANES][KN_LANE_TASKS] = {};
};

} // namespace

gpu_schedule *new_stream_schedule(const card &on, const gpu_workload &workload, bool lockstep) {
    return new (std::nothrow) stream_schedule(on, workload, lockstep);
}

} // namespace kn
