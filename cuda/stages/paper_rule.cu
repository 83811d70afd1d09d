// The tasks of the `paper` rule.
#include "cuda/stages/parts.cuh"

#include <new>

namespace kn {
namespace {

class paper_learner : public gpu_learner {
  public:
    kn_status allocate(const kn_model &model, size_t, card_memory &memory, network *net,
                       kn_error *error) override {
        const size_t count = 2 * net->plan.tanh_reach + 1;
        KN_TRY(memory.on_card(&net->step, 1, error));
        KN_TRY(memory.on_card(&net->lessons, KN_TICK, error));
        KN_TRY(memory.on_card(&net->tanh_table, count, error));
        return memory.copy(const_cast<int16_t *>(net->tanh_table), model.tanh_table,
                           count * sizeof(int16_t), error);
    }

    kn_status answer(task_chain &tasks) override {
        return tasks.post_output();
    }

    kn_status learn(task_chain &tasks) override {
        KN_TRY(tasks.post(KN_LANE_LEARN, op_fetch_lessons, 1));
        return tasks.post(KN_LANE_LEARN, op_apply_paper,
                          tasks.net.plan.padded_cells / block_threads);
    }
};

// At lag 0. step.cuh says how it works.
class stepping_learner final : public paper_learner {
  public:
    kn_status answer(task_chain &tasks) override {
        const step_task &known = ahead_.frames;
        if (ahead_.encoded == tasks.after && ahead_.table == tasks.also_after &&
            known.classes == tasks.span.classes && tasks.span.first - known.first < known.count) {
            tasks.after = ahead_.ready;
            return KN_OK;
        }
        ahead_.encoded = tasks.after;
        ahead_.table = tasks.also_after;
        return post_step(tasks, tasks.span.first, {KN_NO_CLASS, KN_NO_CLASS});
    }

    kn_status learn(task_chain &tasks) override {
        const kn_lesson lesson = tasks.net.host_lessons[frame_index(tasks.net, tasks.span, 0)];
        if (kn_lesson_is_empty(lesson))
            return KN_OK;
        KN_TRY(post_step(tasks, tasks.span.first + 1, lesson));
        ahead_.table = tasks.after;
        return KN_OK;
    }

  private:
    // Learns the lesson, which is of the frame before `first`, and answers ahead from there.
    kn_status post_step(task_chain &tasks, uint32_t first, kn_lesson lesson) {
        const kn_span span = tasks.span;
        ahead_.frames = {span.sequence + first - span.first,
                         span.slot,
                         first,
                         KN_MIN(step_frames, tasks.encoded[span.slot].count - first),
                         span.classes,
                         lesson};
        kn_task task = kn_span_task(op_step, tasks.net.plan.padded_cells / KN_CELL_TILE, span,
                                    tasks.after, tasks.also_after);
        memcpy(task.arguments, &ahead_.frames, sizeof ahead_.frames);
        task.after[2] = ahead_.ready;
        KN_TRY(tasks.schedule->post(tasks.schedule,
                                    kn_lesson_is_empty(lesson) ? KN_LANE_OUTPUT : KN_LANE_LEARN,
                                    &task, &tasks.after, tasks.error));
        ahead_.ready = tasks.after;
        return KN_OK;
    }

    struct {
        step_task frames;
        kn_ticket encoded, table, ready; // they hold while the first two do
    } ahead_ = {};
};

} // namespace

gpu_learner *new_paper_learner(const kn_engine_settings &settings) {
    return settings.has_no_lag ? new (std::nothrow) stepping_learner
                               : new (std::nothrow) paper_learner;
}

} // namespace kn
