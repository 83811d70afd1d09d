// CUB at its best: its storage is made once, and rounds go down one stream with no wait between.
#include "studies/reduce/cub.h"

#include <cub/device/device_reduce.cuh>
#include <new>

extern "C" {
#include "base/error.h"
}

#include "studies/reduce/rule.h"

namespace {

kn_status checked(cudaError_t code, kn_error *error) {
    if (code == cudaSuccess)
        return KN_OK;
    cudaGetLastError();
    return KN_FAIL(error, code == cudaErrorMemoryAllocation ? KN_ERR_MEMORY : KN_ERR_DEVICE,
                   "the GPU failed in CUB's reduction: %s", cudaGetErrorString(code));
}

class cub_reduction {
  public:
    ~cub_reduction() {
        cudaFree(values_);
        cudaFree(sums_);
        cudaFree(storage_);
    }

    kn_status open(const uint32_t *values, uint64_t count, kn_error *error) {
        const size_t bytes = reduce_bytes(count_ = count);
        KN_TRY(checked(cudaMalloc(&values_, bytes), error));
        KN_TRY(checked(cudaMemcpy(values_, values, bytes, cudaMemcpyHostToDevice), error));
        KN_TRY(checked(cudaMalloc(&sums_, sizeof host_sums_), error));
        KN_TRY(checked(cudaMemset(sums_, 0, sizeof host_sums_), error));
        KN_TRY(checked(start_round(), error)); // without storage, it only says how much it needs
        return checked(cudaMalloc(&storage_, storage_bytes_), error);
    }

    kn_status run(uint64_t rounds, kn_error *error) {
        for (; rounds--; round_++)
            KN_TRY(checked(start_round(), error));
        return checked(cudaStreamSynchronize(nullptr), error);
    }

    kn_status sums(const uint32_t **sums, kn_error *error) {
        *sums = host_sums_;
        return checked(cudaMemcpy(host_sums_, sums_, sizeof host_sums_, cudaMemcpyDeviceToHost),
                       error);
    }

  private:
    // CUB takes the width of its offsets from the count's type.
    cudaError_t start_round() {
        const uint32_t *window = values_ + reduce_window(round_);
        uint32_t *sum = sums_ + round_ % REDUCE_ROUNDS;
        return count_ <= INT32_MAX
                   ? cub::DeviceReduce::Sum(storage_, storage_bytes_, window, sum, int32_t(count_))
                   : cub::DeviceReduce::Sum(storage_, storage_bytes_, window, sum, count_);
    }

    uint32_t *values_ = nullptr, *sums_ = nullptr;
    void *storage_ = nullptr;
    size_t storage_bytes_ = 0;
    uint64_t count_ = 0;
    uint32_t round_ = 0;
    uint32_t host_sums_[REDUCE_ROUNDS] = {};
};

} // namespace

const reduce_peer *reduce_cub_peer(void) {
    static const reduce_peer peer = {
        [](const uint32_t *values, uint64_t count, void **opened, kn_error *error) {
            cub_reduction *self = new (std::nothrow) cub_reduction;
            *opened = self;
            return self ? self->open(values, count, error) : KN_FAIL_MEMORY(error, "the study");
        },
        [](void *self, uint64_t rounds, kn_error *error) {
            return static_cast<cub_reduction *>(self)->run(rounds, error);
        },
        [](void *self, const uint32_t **sums, kn_error *error) {
            return static_cast<cub_reduction *>(self)->sums(sums, error);
        },
        [](void *self) { delete static_cast<cub_reduction *>(self); }};
    return &peer;
}
