// Puts the card's items and copies on the host's clock. With no trace it does nothing.
#pragma once

#include "cuda/card.cuh"
#include "kenyon/cuda/queue_words.cuh"

namespace kn {

class tracer {
  public:
    kn_status open(kn_trace *trace, card_memory &memory, host_words *host, card_words *device,
                   kn_error *error);
    kn_status begin_copy(uint8_t traced_lane, size_t bytes, cudaStream_t stream, kn_error *error);
    kn_status end_copy(cudaStream_t stream, kn_error *error);
    // Waits for the copies under way; an item that is running comes with a later call.
    kn_status collect(card_memory &memory, kn_error *error);
    ~tracer();

    card_trace for_kernels() const {
        return items_;
    }

  private:
    kn_status match_clocks(host_words *host, kn_error *error);
    kn_status collect_copy(kn_error *error);

    struct timed_copy {
        cudaEvent_t began, ended;
        kn_trace_event event;
    };

    kn_trace *trace_ = nullptr;
    card_words *device_ = nullptr;
    card_trace items_ = {};
    uint64_t items_collected_ = 0;
    int64_t card_to_host_ = INT64_MAX;
    cudaStream_t stream_ = nullptr;
    // Event times are floats, so each copy is timed from the one before, and the first from here.
    cudaEvent_t reference_ = nullptr;
    uint64_t reference_time_ = 0;
    timed_copy copies_[2 * KN_LANE_TASKS] = {};
    uint64_t copies_begun_ = 0, copies_collected_ = 0;
};

} // namespace kn
