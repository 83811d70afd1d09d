// The host's side of single.cuh. To the pipeline it is a schedule whose tickets number frames: the
// host binarizes a frame into the mailbox, and sees to it that a listener is on the card.
#pragma once

#include <atomic>
#include <mutex>

#include "cuda/stages/setup.cuh"

extern "C" {
#include "stages/ops.h"
}

namespace kn {

class single_reader : public kn_schedule {
  public:
    // It owns `inner`. A listener that `stays` serves many frames; otherwise each has its own.
    single_reader(const network &net, const card &on, const kn_slot *slots, kn_schedule *inner,
                  bool stays);
    // What the card's relay must hold before the first frame.
    static relay_words first_relay(const card &on);
    kn_status read(kn_span span, kn_ticket *ticket, kn_error *error);
    // A listener keeps the weights that it came with, so it must have left before they change.
    kn_status await_departure(kn_error *error) {
        return inner_->wait(inner_, listener_, KN_NEVER, error);
    }

  private:
    kn_status post_listener(kn_error *error);
    kn_status keep_listening(uint64_t frames, kn_error *error);
    kn_status await(uint64_t frames, uint64_t deadline, kn_error *error);
    bool has_sums(uint64_t frame, uint32_t tier) const;
    bool read_result(uint64_t frame, uint32_t tier, kn_result *result) const;
    bool read_reply(uint64_t frame, kn_result *result) const;
    void take_replies();

    const network &net_;
    const kn_slot *slots_;
    kn_schedule *inner_;
    kn_ops ops_;
    listener_task next_listener_;

    std::mutex mutex_; // guards all below, and posting
    std::atomic<kn_ticket> listener_{0};
    std::atomic<uint64_t> replied_;
    uint64_t sent_;
    bool answers_early_ = false;
    uint32_t fruitless_listeners_ = 0;
    uint32_t slot_of_frame_[KN_MAX_DEPTH] = {};
};

} // namespace kn
