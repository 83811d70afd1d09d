// What the engine asks of a cell kind and of a rule, on the host. stages/network.h has the rest.
#pragma once

#include "cuda/schedule.cuh"
#include "cuda/stages/network.cuh"

namespace kn {

struct gpu_cell_kind {
    // Sets the network's fields for the cells, and the shared memory of their op.
    kn_status (*shape)(const card &on, bool hopper, network *net, gpu_op *ops, kn_error *error);
    // The cells as their op reads them: how many 16-byte words, and what is in them.
    size_t (*quads)(const network &net);
    void (*lay_out)(const network &net, const kn_cells &cells, uint32_t *words);
    // The same for single.cuh, where word i of all cells lie together. NULL if it lacks the kind.
    void (*lay_out_single)(const kn_plan &plan, const kn_cells &cells, uint32_t *words);
    uint32_t (*items)(const network &net, const card &on, const kn_span &span);
    // How many items in a row an op_answer item reads. NULL if it reads parts of all.
    uint32_t (*fan_in)(const network &net, const card &on, const kn_span &span);
};

// A step in the making: each task that it posts follows the one before.
struct task_chain {
    const network &net;
    const card &on;
    kn_schedule *schedule;
    const kn_span *encoded; // by slot, the span that filled it
    kn_span span;
    kn_ticket after, also_after;
    kn_error *error;

    kn_status post(uint32_t lane, network_op op, uint32_t items, kn_ticket third_input = 0,
                   uint32_t fan_in = 0);
    // Activity to results.
    kn_status post_output();
    // After the early cells' output: the same for the frames that they were unsure of.
    kn_status post_late_output();
};

// A rule's tasks for one pipeline.
class gpu_learner {
  public:
    virtual ~gpu_learner() = default;
    // What the rule needs beside the tables, the weights and the average, for `frames` in all
    // slots.
    virtual kn_status allocate(const kn_model &model, size_t frames, card_memory &memory,
                               network *net, kn_error *error) = 0;
    // For frames that `learn` may be given.
    virtual kn_status answer(task_chain &tasks) = 0;
    virtual kn_status learn(task_chain &tasks) = 0;
};

extern const gpu_cell_kind gpu_local_cells, gpu_sliced_cells, gpu_paper_cells;

void lay_out_single_taps(const kn_plan &plan, const kn_cells &cells, uint32_t *words);

// NULL if there is no memory.
gpu_learner *new_local_learner(const kn_engine_settings &settings);
gpu_learner *new_paper_learner(const kn_engine_settings &settings);

inline const gpu_cell_kind &cell_kind_of(const kn_plan &plan) {
    static const gpu_cell_kind *const by_id[] = {&gpu_local_cells, &gpu_paper_cells};
    static_assert(KN_COUNT(by_id) == KN_CELL_KINDS);
    const bool is_sliced = plan.planes == KN_PLANES_EDGE || plan.early_cells;
    return is_sliced ? gpu_sliced_cells : *by_id[plan.cell_kind];
}

inline gpu_learner *new_learner(const kn_engine_settings &settings) {
    static constexpr decltype(&new_learner) by_id[] = {new_local_learner, new_paper_learner};
    static_assert(KN_COUNT(by_id) == KN_RULES);
    return by_id[settings.model->plan.rule](settings);
}

} // namespace kn
