#include "cuda/stages/single_reader.cuh"

#include "kenyon/cuda/ordering.cuh"

namespace kn {

// A listener takes a few microseconds a frame, so this many keep its stay short.
constexpr uint32_t frames_a_stay = 8192;
constexpr uint32_t most_fruitless_listeners = 8;

static single_reader &self(kn_schedule *base) {
    return *static_cast<single_reader *>(base);
}

// A lap early, since the stamp of the frame at the wrap is what an unused mailbox holds.
static uint64_t first_frame(const card &on) {
    return on.knobs.first_count() ? on.knobs.first_count() - KN_MAX_DEPTH : 0;
}

relay_words single_reader::first_relay(const card &on) {
    relay_words relay = {};
    relay.next_frame = first_frame(on);
    for (uint64_t &total : relay.totals)
        total = on.knobs.first_count();
    return relay;
}

single_reader::single_reader(const network &net, const card &on, const kn_slot *slots,
                             kn_schedule *inner, bool stays)
    : kn_schedule{}, net_(net), slots_(slots),
      inner_(inner), next_listener_{uint32_t(on.knobs.first_count()), 0, stays ? frames_a_stay : 1,
                                    on.knobs.idle_us * 1000, on.knobs.residence_us * 1000},
      replied_(first_frame(on)), sent_(first_frame(on)) {
    kn_ops_vector(&ops_, "auto", nullptr);
    wait = [](kn_schedule *base, kn_ticket ticket, uint64_t deadline, kn_error *error) {
        return self(base).await(kn_ticket_number(ticket), deadline, error);
    };
    busy_time = [](kn_schedule *base, uint32_t lane) {
        return self(base).inner_->busy_time(self(base).inner_, lane);
    };
    collect = [](kn_schedule *base, kn_error *error) {
        std::lock_guard<std::mutex> lock(self(base).mutex_);
        return self(base).inner_->collect(self(base).inner_, error);
    };
    close = [](kn_schedule *base) {
        self(base).inner_->close(self(base).inner_);
        delete &self(base);
    };
}

kn_status single_reader::post_listener(kn_error *error) {
    kn_task task = {};
    task.op = net_.listen_op;
    task.is_gang = next_listener_.most_frames > 1;
    task.items = listener_items(net_);
    task.after[0] = listener_;
    next_listener_.number++;
    memcpy(task.arguments, &next_listener_, sizeof next_listener_);
    kn_ticket posted;
    KN_TRY(inner_->post(inner_, KN_LANE_CELLS, &task, &posted, error));
    listener_ = posted;
    return inner_->flush ? inner_->flush(inner_, error) : KN_OK;
}

kn_status single_reader::read(kn_span span, kn_ticket *ticket, kn_error *error) {
    const uint32_t mailed_rows = kn_round_up(net_.plan.rows, single_rows);
    uint64_t rows[most_single_rows];
    memset(rows + net_.plan.rows, 0, (mailed_rows - net_.plan.rows) * sizeof *rows);
    if (span.flags & KN_SPAN_PACKED)
        memcpy(rows, slots_[span.slot].frames, kn_packed_size(&net_.plan));
    else
        ops_.binarize(&net_.plan, slots_[span.slot].frames, rows);
    std::lock_guard<std::mutex> lock(mutex_);
    next_listener_.classes = span.classes;
    answers_early_ = span.flags & KN_SPAN_EARLY;
    slot_of_frame_[sent_ % KN_MAX_DEPTH] = span.slot;
    for (uint32_t y = 0; y < mailed_rows; y++)
        release_to_card(&net_.mailbox->rows[sent_ % KN_MAX_DEPTH][y], stamped(rows[y], sent_ + 1));
    *ticket = kn_ticket_for(KN_LANE_OUTPUT, ++sent_);
    const kn_status listening =
        next_listener_.most_frames > 1 ? inner_->wait(inner_, listener_, 0, error) : KN_OK;
    return listening == KN_OK ? post_listener(error) : listening == KN_AGAIN ? KN_OK : listening;
}

bool single_reader::has_sums(uint64_t frame, uint32_t tier) const {
    for (const uint64_t &sum : net_.mailbox->sums[frame % KN_MAX_DEPTH][tier])
        if (stamp_of(acquire_from_card(&sum)) != uint32_t(frame + 1))
            return false;
    return true;
}

bool single_reader::read_result(uint64_t frame, uint32_t tier, kn_result *result) const {
    if (!has_sums(frame, tier))
        return false;
    const uint64_t *sums = net_.mailbox->sums[frame % KN_MAX_DEPTH][tier];
    *result = {0, 0, uint32_t(sums[next_listener_.classes]), 0, tier == KN_EARLY_TIER};
    for (uint32_t i = 0; i < next_listener_.classes; i++)
        kn_result_add(result, kn_ties{}, i, int32_t(sums[i]));
    return true;
}

// The early sums are sent first, but may arrive second.
bool single_reader::read_reply(uint64_t frame, kn_result *result) const {
    if (answers_early_ && !read_result(frame, KN_EARLY_TIER, result))
        return false;
    return (answers_early_ && kn_is_sure(&net_.plan, false, *result)) ||
           read_result(frame, KN_MAIN_TIER, result);
}

void single_reader::take_replies() {
    for (kn_result result; replied_ < sent_ && read_reply(replied_, &result); replied_++) {
        *slots_[slot_of_frame_[replied_ % KN_MAX_DEPTH]].results = result;
        fruitless_listeners_ = 0;
    }
}

// A listener may leave just as a frame is sent. The next one starts with that frame.
kn_status single_reader::keep_listening(uint64_t frames, kn_error *error) {
    const kn_ticket listener = listener_;
    const kn_status left = inner_->wait(inner_, listener, 0, error);
    if (left != KN_OK)
        return left == KN_AGAIN ? KN_OK : left;
    std::lock_guard<std::mutex> lock(mutex_);
    take_replies();
    if (replied_ >= frames || listener != listener_)
        return KN_OK;
    if (++fruitless_listeners_ > most_fruitless_listeners)
        return KN_FAIL(error, KN_ERR_DEADLINE,
                       "the GPU is stuck: a frame in its mailbox got no answer");
    return post_listener(error);
}

kn_status single_reader::await(uint64_t frames, uint64_t deadline, kn_error *error) {
    while (replied_ < frames) {
        if (has_sums(replied_, kn_tier_count(&net_.plan) - 1)) {
            std::lock_guard<std::mutex> lock(mutex_);
            take_replies();
        }
        if (replied_ >= frames)
            break;
        KN_TRY(keep_listening(frames, error));
        if (replied_ < frames && kn_now() >= deadline)
            return KN_AGAIN;
    }
    return KN_OK;
}

} // namespace kn
