#include "cuda/schedule_base.cuh"

#include <cinttypes>
#include <cstdio>
#include <ctime>
#include <nvtx3/nvToolsExt.h>

namespace kn {

// A wait spins for about a batch's time, then naps, so that a slow stream leaves the core free.
constexpr uint64_t spin_time = KN_MILLISECOND / 2;
constexpr long nap_time = 20000;
constexpr uint64_t look_interval = 10 * KN_MILLISECOND;
constexpr uint64_t stuck_time = 120 * KN_SECOND;

gpu_schedule::gpu_schedule(const card &on, const gpu_workload &workload)
    : kn_schedule{}, card_(on), workload_(workload) {
    post = [](kn_schedule *self, uint32_t lane, const kn_task *task, kn_ticket *ticket,
              kn_error *error) {
        return static_cast<gpu_schedule *>(self)->post_task(lane, *task, ticket, error);
    };
    wait = [](kn_schedule *self, kn_ticket ticket, uint64_t deadline, kn_error *error) {
        return static_cast<gpu_schedule *>(self)->await(ticket, deadline, error);
    };
    busy_time = [](kn_schedule *self, uint32_t lane) {
        return acquire_from_card(&static_cast<gpu_schedule *>(self)->host_->busy_time[lane]);
    };
    collect = [](kn_schedule *base, kn_error *error) {
        gpu_schedule *self = static_cast<gpu_schedule *>(base);
        on_card current(self->card_.index);
        return self->tracer_.collect(self->memory_, error);
    };
    close = [](kn_schedule *self) {
        on_card current(static_cast<gpu_schedule *>(self)->card_.index);
        delete static_cast<gpu_schedule *>(self);
    };
}

gpu_schedule::~gpu_schedule() {
    if (host_)
        release_to_card(&host_->stop, 1);
    for (cudaStream_t stream : streams_)
        if (stream) {
            cudaStreamSynchronize(stream);
            cudaStreamDestroy(stream);
        }
}

// As if so many tasks of each lane, items and launches were behind it.
kn_status gpu_schedule::start_counters_at(uint64_t count, kn_error *error) {
    uint64_t counts[KN_LANES];
    lane_cursor cursors[KN_LANES] = {};
    for (uint32_t lane = 0; lane < KN_LANES; lane++) {
        posted_[lane] = host_->done[lane] = host_->posted[lane] = count;
        counts[lane] = cursors[lane].issued = cursors[lane].done = count;
    }
    host_->retired = count;
    KN_TRY(memory_.copy(device_->copied, counts, sizeof counts, error));
    KN_TRY(memory_.copy(device_->cursors, cursors, sizeof cursors, error));
    KN_TRY(memory_.copy(&device_->places_taken, &count, sizeof count, error));
    return memory_.copy(&device_->ready_tail, &count, sizeof count, error);
}

kn_status gpu_schedule::open(kn_error *error) {
    KN_TRY(memory_.on_host(&host_, 1, error));
    KN_TRY(memory_.on_card(&device_, 1, error));
    if (const uint64_t count = card_.knobs.first_count())
        KN_TRY(start_counters_at(count, error));
    KN_TRY(tracer_.open(workload_.trace, memory_, host_, device_, error));
    return prepare(error);
}

// The lower the lane, the more urgent its stream, as far as the card tells priorities apart.
kn_status gpu_schedule::open_stream(uint32_t index, kn_error *error) {
    int least, greatest;
    KN_CUDA_TRY(cudaDeviceGetStreamPriorityRange(&least, &greatest), "opening a stream");
    return checked(cudaStreamCreateWithPriority(&streams_[index], cudaStreamNonBlocking,
                                                KN_MIN(greatest + int(index), least)),
                   "opening a stream", error);
}

// This also loads the kernel, which on first launch could wait behind a persistent one. The limit
// is the whole process's, so every pipeline sets the same: all there is.
kn_status allow_shared_memory(const card &on, const kn_gpu_kernels &kernels, const void *kernel,
                              kn_error *error) {
    int most;
    cudaFuncAttributes attributes;
    KN_CUDA_TRY(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, on.index),
                "loading kernels");
    KN_CUDA_TRY(kernels.get_attributes(&attributes, kernel), "loading kernels");
    return checked(kernels.set_attribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         most - int(attributes.sharedSizeBytes)),
                   "loading kernels", error);
}

kn_status gpu_schedule::load_task_kernels(kn_error *error) {
    for (const gpu_op &op : workload_.ops)
        if (op.kernel)
            KN_TRY(allow_shared_memory(card_, workload_.kernels, op.kernel, error));
    return KN_OK;
}

kn_status gpu_schedule::start_copy(uint32_t lane, const kn_task &task, cudaStream_t stream,
                                   kn_error *error) {
    KN_TRY(tracer_.begin_copy(kn_traced_lane(lane, posted_[lane] - 1), task.arguments[2], stream,
                              error));
    KN_CUDA_TRY(cudaMemcpyAsync((void *)task.arguments[0], (const void *)task.arguments[1],
                                task.arguments[2], cudaMemcpyDefault, stream),
                "copying");
    return tracer_.end_copy(stream, error);
}

kn_status gpu_schedule::post_task(uint32_t lane, const kn_task &task, kn_ticket *ticket,
                                  kn_error *error) {
    const uint64_t number = posted_[lane] + 1;
    if (number > KN_LANE_TASKS)
        KN_TRY(await(kn_ticket_for(lane, number - KN_LANE_TASKS), KN_NEVER, error));
    if (is_copy(lane) && task.after[0] && !orders_copies())
        KN_TRY(await(task.after[0], KN_NEVER, error));
    posted_[lane] = number;
    *ticket = kn_ticket_for(lane, number);
    kn_trace_task(workload_.trace, is_copy(lane) ? KN_TRACED_COPY : KN_TRACED_GPU_ITEM, *ticket,
                  task.items);
    nvtxRangePushA(workload_.lane_names[lane]);
    const kn_status status = start(lane, number, task, error);
    nvtxRangePop();
    return status;
}

kn_status gpu_schedule::report_stuck(kn_ticket ticket, kn_error *error) const {
    char lanes[400] = "";
    for (uint32_t lane = 0; lane < KN_LANES; lane++)
        snprintf(lanes + strlen(lanes), sizeof lanes - strlen(lanes), " %" PRIu64 "/%" PRIu64,
                 acquire_from_card(&host_->done[lane]), posted_[lane].load());
    return KN_FAIL(error, KN_ERR_DEADLINE,
                   "the GPU is stuck before task %" PRIu64 " of lane %u; done/posted by lane:%s%s",
                   kn_ticket_number(ticket), kn_ticket_lane(ticket), lanes,
                   acquire_from_card(&host_->starved) ? "; a block got no item" : "");
}

// It spans waits, so that many short ones find a stuck card too. A fault ends a kernel without a
// word in memory: only the driver can tell of it.
kn_status gpu_schedule::watch(kn_ticket ticket, uint64_t now, kn_error *error) {
    if (now < next_look_at_.load(std::memory_order_relaxed))
        return KN_OK;
    next_look_at_ = now + look_interval;
    uint64_t done = 0;
    for (const uint64_t &lane_done : host_->done)
        done += acquire_from_card(&lane_done);
    if (acquire_from_card(&host_->starved))
        return report_stuck(ticket, error);
    if (done_at_last_look_.exchange(done) != done) {
        fruitless_looks_ = 0;
        return KN_OK;
    }
    on_card current(card_.index);
    for (cudaStream_t stream : streams_) {
        const cudaError_t code = stream ? cudaStreamQuery(stream) : cudaSuccess;
        if (code != cudaErrorNotReady)
            KN_CUDA_TRY(code, "running");
    }
    return ++fruitless_looks_ * look_interval < stuck_time ? KN_OK : report_stuck(ticket, error);
}

kn_status gpu_schedule::await(kn_ticket ticket, uint64_t deadline, kn_error *error) {
    kn_status status = check(ticket, error);
    if (status != KN_AGAIN)
        return status;
    const uint64_t began = kn_now();
    while (status == KN_AGAIN) {
        const uint64_t now = kn_now();
        if (now - began > spin_time || !kn_may_spin()) {
            const timespec nap = {0, nap_time};
            nanosleep(&nap, nullptr);
        }
        KN_TRY(watch(ticket, now, error));
        if (now >= deadline)
            break;
        status = check(ticket, error);
    }
    if (began < deadline)
        kn_trace_end(workload_.trace,
                     {began, 0, 0, 0, uint8_t(kn_ticket_lane(ticket)), KN_TRACED_WAIT});
    return status;
}

kn_status open_gpu_schedule(kn_schedule_kind kind, const card &on, const gpu_workload &workload,
                            kn_schedule **opened, kn_error *error) {
    gpu_schedule *schedule = kind == KN_GRAPH ? new_graph_schedule(on, workload)
                             : kind == KN_QUEUE || kind == KN_QUEUE_FOLLOW
                                 ? new_queue_schedule(on, workload, kind == KN_QUEUE_FOLLOW)
                                 : new_stream_schedule(on, workload, kind == KN_LOCKSTEP);
    if (!schedule)
        return KN_FAIL_MEMORY(error, "a schedule");
    kn_status status = schedule->open(error);
    if (status == KN_OK)
        *opened = schedule;
    else
        delete schedule;
    return status;
}

} // namespace kn
