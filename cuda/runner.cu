// A user's workload on the GPU.
#include <new>

#include "cuda/schedule.cuh"

#include "cuda/backend.h"

namespace kn {
namespace {

class gpu_runner final : public kn_runner {
  public:
    explicit gpu_runner(const card &on) : kn_runner{}, card_(on) {
        alloc = [](kn_runner *base, kn_memory_kind kind, size_t bytes, void **memory,
                   kn_error *error) {
            gpu_runner *self = static_cast<gpu_runner *>(base);
            on_card current(self->card_.index);
            return self->memory_.allocate(memory, bytes, kind == KN_MEMORY_OF_HOST, error);
        };
        copy = [](kn_runner *base, void *to, const void *from, size_t bytes, kn_error *error) {
            gpu_runner *self = static_cast<gpu_runner *>(base);
            on_card current(self->card_.index);
            return self->memory_.copy(to, from, bytes, error);
        };
        close = [](kn_runner *self) {
            on_card current(static_cast<gpu_runner *>(self)->card_.index);
            delete static_cast<gpu_runner *>(self);
        };
    }

    ~gpu_runner() {
        if (schedule)
            schedule->close(schedule);
    }

    kn_status open(const kn_runner_settings &settings, kn_error *error) {
        const kn_workload &theirs = *settings.workload;
        if (theirs.shared_bytes > card_.shared_bytes)
            return KN_FAIL(error, KN_ERR_LIMIT,
                           "this GPU gives an item at most %u bytes of shared memory, not %u",
                           card_.shared_bytes, theirs.shared_bytes);
        gpu_workload workload = {*theirs.gpu_kernels, {},
                                 theirs.context,      theirs.copy_lanes,
                                 settings.trace,      theirs.lane_names};
        for (uint32_t op = 0; op < theirs.ops; op++)
            workload.ops[op] = {workload.kernels.by_op[op], theirs.shared_bytes};
        info.most_gang_items = info.workers = card_.blocks;
        if (settings.schedule == KN_QUEUE || settings.schedule == KN_QUEUE_FOLLOW)
            KN_TRY(place_blocks(workload, settings.blocks_per_sm, error));
        else if (settings.blocks_per_sm)
            KN_TRY(limit_blocks(workload, settings.blocks_per_sm, error));
        return open_gpu_schedule(settings.schedule, card_, workload, &schedule, error);
    }

  private:
    kn_status place_blocks(const gpu_workload &workload, uint32_t asked, kn_error *error) {
        uint32_t most;
        KN_TRY(count_resident_blocks(card_, workload, &most, error));
        most = KN_MIN(most, most_blocks / card_.blocks);
        info.blocks_per_sm = asked ? asked : KN_MIN(workload.kernels.blocks_per_sm, most);
        if (info.blocks_per_sm > most || most == 0)
            return KN_FAIL(error, KN_ERR_UNAVAILABLE,
                           "an SM of this GPU holds at most %u of the workload's blocks", most);
        card_.blocks *= info.blocks_per_sm;
        info.most_gang_items = info.workers = card_.blocks - 1;
        return KN_OK;
    }

    // A launch cannot ask for this, so each block claims so much shared memory that no more fit.
    kn_status limit_blocks(gpu_workload &workload, uint32_t most, kn_error *error) {
        int on_sm;
        KN_CUDA_TRY(cudaDeviceGetAttribute(&on_sm, cudaDevAttrMaxSharedMemoryPerMultiprocessor,
                                           card_.index),
                    "describing itself");
        const uint32_t claim = uint32_t(uint64_t(on_sm) / (uint64_t(most) + 1) + 1);
        for (gpu_op &op : workload.ops)
            op.shared_bytes = KN_MAX(op.shared_bytes, KN_MIN(claim, card_.shared_bytes));
        info.blocks_per_sm = most;
        return KN_OK;
    }

    card card_;
    card_memory memory_;
};

kn_status check_kernels(const kn_workload &workload, kn_error *error) {
    const kn_gpu_kernels *kernels = workload.gpu_kernels;
    if (!kernels)
        return KN_FAIL(error, KN_ERR_UNAVAILABLE, "the workload has no kernels for the GPU");
    if (kernels->layout != queue_layout)
        return KN_FAIL(error, KN_ERR_UNAVAILABLE,
                       "the workload's kernels are for queue layout %u, and this library has %u: "
                       "compile them again",
                       kernels->layout, queue_layout);
    if (kernels->op_count < workload.ops || !workload.context)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "a workload for the GPU needs a context, and a kernel for each of its ops");
    return KN_OK;
}

} // namespace
} // namespace kn

kn_status kn_cuda_runner_open(const kn_runner_settings *settings, kn_runner **opened,
                              kn_error *error) {
    kn::card found;
    KN_TRY(kn::check_kernels(*settings->workload, error));
    KN_TRY(kn::find_card(&found, error));
    found.knobs.wrap_bits = 0; // a graph's caller may count on tasks being numbered from 1
    kn::gpu_runner *runner = new (std::nothrow) kn::gpu_runner(found);
    if (!runner)
        return KN_FAIL_MEMORY(error, "a work graph");
    const kn_status status = runner->open(*settings, error);
    if (status == KN_OK)
        *opened = runner;
    else
        runner->close(runner);
    return status;
}

kn_status kn_cuda_capacity(kn_capacity *capacity, kn_error *error) {
    kn::card found;
    KN_TRY(kn::find_card(&found, error));
    size_t free_bytes, all_bytes;
    int kilohertz, bus_bits, sms;
    const char *doing = "describing itself";
    KN_CUDA_TRY(cudaMemGetInfo(&free_bytes, &all_bytes), doing);
    KN_CUDA_TRY(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, found.index), doing);
    KN_CUDA_TRY(cudaDeviceGetAttribute(&bus_bits, cudaDevAttrGlobalMemoryBusWidth, found.index),
                doing);
    KN_CUDA_TRY(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, found.index), doing);
    *capacity = {free_bytes, 2 * 1e3 * kilohertz * bus_bits / 8, uint32_t(sms)};
    return KN_OK;
}
