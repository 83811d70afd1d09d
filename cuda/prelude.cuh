// First in the library's CUDA files: the shared C arithmetic, and checked runtime calls.
#pragma once

#include <cstring>

#include "kenyon/cuda/device.cuh"

extern "C" {
#include "base/error.h"
#include "base/system.h"
#include "queue/schedule.h"
}

#define KN_CUDA_TRY(call, doing) KN_TRY(kn::checked(call, doing, error))

namespace kn {

constexpr uint32_t block_warps = block_threads / 32;

KN_DEVICE void prefetch(const void *address) {
    asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
}

static inline kn_status checked(cudaError_t code, const char *doing, kn_error *error) {
    if (code == cudaSuccess)
        return KN_OK;
    cudaGetLastError(); // or the host program would take the error for its own
    if (code == cudaErrorNoKernelImageForDevice)
        return KN_FAIL(error, KN_ERR_DEVICE,
                       "this build has no code for this GPU; build it again with the GPU's "
                       "architecture in CMAKE_CUDA_ARCHITECTURES, or use the CPU");
    kn_status status = code == cudaErrorMemoryAllocation ? KN_ERR_MEMORY : KN_ERR_DEVICE;
    return KN_FAIL(error, status, "the GPU failed while %s: %s", doing, cudaGetErrorString(code));
}

bool has_context(int index);

// The current card belongs to the calling thread, so a call borrows ours and gives theirs back,
// unless the process has never used that one.
class on_card {
  public:
    explicit on_card(int card) : ours_(card) {
        cudaGetDevice(&theirs_);
        if (theirs_ != ours_)
            cudaSetDevice(ours_);
    }
    ~on_card() {
        if (theirs_ != ours_ && has_context(theirs_))
            cudaSetDevice(theirs_);
    }

  private:
    int ours_, theirs_ = 0;
};

} // namespace kn
