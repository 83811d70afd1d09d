// The `graph` schedule: lock-step, with each run of posted tasks launched as one CUDA graph and
// waited for once. A graph is built the first time that its run of ops is seen, and replayed with
// new arguments after that. A copy's inputs are done, so it goes down the same stream ahead of the
// graph.
#include "cuda/schedule_base.cuh"

#include <mutex>
#include <new>

namespace kn {
namespace {

constexpr uint32_t most_nodes = 12;

class graph_schedule final : public gpu_schedule {
  public:
    graph_schedule(const card &on, const gpu_workload &workload) : gpu_schedule(on, workload) {
        flush = [](kn_schedule *base, kn_error *error) {
            graph_schedule *self = static_cast<graph_schedule *>(base);
            std::lock_guard<std::mutex> lock(self->mutex_);
            return self->run_held(error);
        };
    }

    ~graph_schedule() override {
        for (recording &each : recordings_)
            forget(each);
    }

  private:
    struct recording {
        uint32_t count;
        uint8_t ops[most_nodes];
        cudaGraph_t graph;
        cudaGraphExec_t runnable;
        cudaGraphNode_t nodes[most_nodes];
    };

    static void forget(recording &old) {
        if (old.runnable)
            cudaGraphExecDestroy(old.runnable);
        if (old.graph)
            cudaGraphDestroy(old.graph);
        old = {};
    }

    kn_status prepare(kn_error *error) override {
        KN_TRY(load_task_kernels(error));
        return open_stream(0, error);
    }

    // The result points into `arguments`.
    cudaKernelNodeParams node_for(task_launch &held, void *(&arguments)[2]) const {
        arguments[0] = const_cast<void *>(workload_.parameters);
        arguments[1] = &held;
        return {const_cast<void *>(workload_.ops[held.task.op].kernel),
                held.task.items,
                workload_.kernels.threads,
                workload_.ops[held.task.op].shared_bytes,
                arguments,
                nullptr};
    }

    kn_status record(recording &fresh, uint32_t count, kn_error *error) {
        forget(fresh);
        KN_CUDA_TRY(cudaGraphCreate(&fresh.graph, 0), "building a graph");
        for (uint32_t i = 0; i < count; i++) {
            fresh.ops[i] = held_[i].task.op;
            void *arguments[2];
            const cudaKernelNodeParams node = node_for(held_[i], arguments);
            KN_CUDA_TRY(workload_.kernels.add_node(&fresh.nodes[i], fresh.graph,
                                                   i ? &fresh.nodes[i - 1] : nullptr, i > 0, &node),
                        "building a graph");
        }
        KN_CUDA_TRY(cudaGraphInstantiate(&fresh.runnable, fresh.graph), "building a graph");
        fresh.count = count;
        return KN_OK;
    }

    bool fits_held(const recording &made, uint32_t count) const {
        for (uint32_t i = 0; i < count; i++)
            if (made.ops[i] != held_[i].task.op)
                return false;
        return made.count == count;
    }

    kn_status find_recording(uint32_t count, recording **found, kn_error *error) {
        for (recording &each : recordings_)
            if (*found = &each; fits_held(each, count))
                return KN_OK;
        *found = &recordings_[recorded_++ % KN_COUNT(recordings_)];
        return record(**found, count, error);
    }

    cudaError_t replay(const recording &chosen, uint32_t count) {
        for (uint32_t i = 0; i < count; i++) {
            void *arguments[2];
            const cudaKernelNodeParams node = node_for(held_[i], arguments);
            if (cudaError_t code =
                    workload_.kernels.set_node(chosen.runnable, chosen.nodes[i], &node))
                return code;
        }
        return cudaGraphLaunch(chosen.runnable, streams_[0]);
    }

    kn_status run_held(kn_error *error) {
        const uint32_t count = held_count_.exchange(0);
        if (count == 0)
            return KN_OK;
        on_card current(card_.index);
        recording *chosen;
        KN_TRY(find_recording(count, &chosen, error));
        const task_launch &last = held_[count - 1];
        KN_TRY(launch(
            last.lane, [&] { return replay(*chosen, count); }, error));
        return await(kn_ticket_for(last.lane, last.number), KN_NEVER, error);
    }

    kn_status start(uint32_t lane, uint64_t number, const kn_task &task, kn_error *error) override {
        std::lock_guard<std::mutex> lock(mutex_);
        if (is_copy(lane)) {
            on_card current(card_.index);
            return start_copy(lane, task, streams_[0], error);
        }
        held_[held_count_] = {host_, device_, tracer_.for_kernels(), number,
                              lane,  task,    card_.knobs.jitter_ns};
        return ++held_count_ == most_nodes ? run_held(error) : KN_OK;
    }

    // A wait for a task that is still held starts it.
    kn_status check(kn_ticket ticket, kn_error *error) override {
        if (is_told_done(ticket))
            return KN_OK;
        if (is_copy(kn_ticket_lane(ticket)))
            return checked(cudaStreamSynchronize(streams_[0]), "copying", error);
        if (held_count_ > 0)
            KN_TRY(flush(this, error));
        return KN_AGAIN;
    }

    std::mutex mutex_;
    task_launch held_[most_nodes];
    std::atomic<uint32_t> held_count_{0};
    recording recordings_[32] = {};
    uint32_t recorded_ = 0;
};

} // namespace

gpu_schedule *new_graph_schedule(const card &on, const gpu_workload &workload) {
    return new (std::nothrow) graph_schedule(on, workload);
}

} // namespace kn
