// The tasks of the `local` rule. resolve.cuh says how they work. Each tier has its own run of a
// task's items.
#include "cuda/stages/parts.cuh"

#include <new>

namespace kn {
namespace {

class local_learner final : public gpu_learner {
  public:
    kn_status allocate(const kn_model &, size_t frames, card_memory &memory, network *net,
                       kn_error *error) override {
        for (tier_learning *tier = net->tiers; tier < net->tiers + kn_tier_count(&net->plan);
             tier++) {
            KN_TRY(memory.on_card(&tier->overlaps, frames * KN_TICK, error));
            KN_TRY(
                memory.on_card(&tier->scores, (KN_MAX_CLASSES + output_classes) * KN_TICK, error));
            KN_TRY(memory.on_card(&tier->updates, KN_TICK, error));
            KN_TRY(memory.on_card(&tier->update_count, 1, error));
        }
        return KN_OK;
    }

    // Overlaps need no weights, so they are counted while the answers go to the judge and back.
    kn_status answer(task_chain &tasks) override {
        task_chain overlaps = tasks;
        overlaps.also_after = 0;
        KN_TRY(tasks.post_output());
        const kn_span span = overlaps.span;
        if (span.count == 1)
            return KN_OK;
        const uint32_t squares = kn_ceil_div(span.count, overlap_side);
        KN_TRY(overlaps.post(KN_LANE_OVERLAP, op_overlap,
                             kn_tier_count(&tasks.net.plan) * squares * (squares + 1) / 2));
        recent_overlaps_[overlap_tasks_++ % KN_LANE_TASKS] = {span.sequence, overlaps.after};
        return KN_OK;
    }

    kn_status learn(task_chain &tasks) override {
        const kn_span span = tasks.span;
        const uint32_t tiers = kn_tier_count(&tasks.net.plan);
        const uint32_t scoring = kn_ceil_div(span.count, answer_few_frames);
        KN_TRY(tasks.post(KN_LANE_LEARN, op_rescore, tiers * scoring));
        KN_TRY(tasks.post(KN_LANE_LEARN, op_resolve, tiers,
                          overlaps_before(span.sequence + span.count), scoring));
        return tasks.post(KN_LANE_LEARN, op_apply_local,
                          tasks.net.plan.padded_cells / apply_local_cells);
    }

  private:
    // The newest overlap task that starts before `end`. Any older than those kept is done.
    kn_ticket overlaps_before(uint64_t end) const {
        for (uint64_t back = 1; back <= KN_MIN(overlap_tasks_, KN_LANE_TASKS); back++)
            if (const auto &task = recent_overlaps_[(overlap_tasks_ - back) % KN_LANE_TASKS];
                task.sequence < end)
                return task.ticket;
        return 0;
    }

    struct {
        uint64_t sequence;
        kn_ticket ticket;
    } recent_overlaps_[KN_LANE_TASKS] = {};
    uint64_t overlap_tasks_ = 0;
};

} // namespace

gpu_learner *new_local_learner(const kn_engine_settings &) {
    return new (std::nothrow) local_learner;
}

} // namespace kn
