// The card in use, and memory on it.
#pragma once

#include "cuda/prelude.cuh"
#include "kenyon/pipeline.h"

namespace kn {

// KENYON_CUDA_TUNING sets these, as "name=value,...". None can change a result.
struct tuning {
    uint32_t idle_us = 2000;       // the persistent kernel retires after this long without work
    uint32_t residence_us = 50000; // and after this long in any case
    uint32_t backlog = 16;
    uint32_t blocks = 0;        // 0: one for each SM
    uint32_t shared_kib = 0;    // 0: all that the card gives a block
    uint32_t mapped_kib = 128;  // batches up to this size are read in place, not copied first
    uint32_t items_a_block = 2; // cells are cut into at least this many items for each block
    uint32_t fuse = 1; // when reading, one item does all stages: 0 never, 1 for batch 1, 2 always
    // For stress tests.
    uint32_t jitter_ns = 0;
    uint32_t wrap_bits = 0, wrap_in = 0;

    // Where the counters start: `wrap_in` under a power of two, or at zero.
    uint64_t first_count() const {
        return wrap_bits ? (uint64_t{1} << KN_MIN(KN_MAX(wrap_bits, 20u), 60u)) - wrap_in : 0;
    }
};

struct card {
    int index;
    int generation; // compute capability, as 75 or 90
    uint32_t blocks;
    uint32_t shared_bytes; // that a body may use
    tuning knobs;
    char name[200];
};

kn_status find_driver(kn_error *error);

// Explains a fault of the process's first call into CUDA. KN_ERR_UNAVAILABLE.
kn_status why_no_card(cudaError_t code, kn_error *error);

// CUDA's number for a KN_CARD.
inline int card_index(uint64_t device) {
    return int(device - KN_CARD(0));
}

// The index for a device as in kn_pipeline_settings, once it is known to exist.
kn_status choose_card(uint64_t device, int *index, kn_error *error);

// The calling thread's current card. KN_ERR_UNAVAILABLE says why there is none that will do.
kn_status find_card(card *found, kn_error *error);

// Zeroed allocations that are freed together. Freeing waits for the card to fall idle.
class card_memory {
  public:
    template <class T> kn_status on_card(T **memory, size_t count, kn_error *error) {
        return allocate((void **)memory, count * sizeof(T), false, error);
    }
    // Pinned, and at the same address for the card.
    template <class T> kn_status on_host(T **memory, size_t count, kn_error *error) {
        return allocate((void **)memory, count * sizeof(T), true, error);
    }
    kn_status allocate(void **memory, size_t bytes, bool pinned, kn_error *error);
    // Either way. It returns once the copy is whole, and waits for no other stream.
    kn_status copy(void *to, const void *from, size_t bytes, kn_error *error);
    ~card_memory();

  private:
    struct allocation {
        void *memory;
        bool pinned;
        allocation *before;
    } *newest_ = nullptr;
    cudaStream_t stream_ = nullptr;
};

} // namespace kn
