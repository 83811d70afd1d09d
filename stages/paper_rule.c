/* The `paper` rule: weights step at random on each reward or punishment, and count by their tanh.
 */
#include "stages/network.h"

static void reinforce(const kn_plan *plan, const uint32_t *activity, uint64_t key,
                      uint32_t class_index, bool rewarded, const int16_t *tanh_table,
                      int16_t *weights, int16_t *table) {
    for (uint32_t cell = 0; cell < plan->padded_cells; cell++) {
        size_t at = kn_weight_at(plan, class_index, cell);
        int32_t step = kn_paper_step(plan, key, cell, kn_bit(activity, cell), rewarded);
        weights[at] = kn_paper_add(weights[at], step);
        table[at] = kn_paper_strength(plan, tanh_table, weights[at]);
    }
}

static void fill_reference(kn_ops *ops) {
    ops->reinforce = reinforce;
}

static void learn_class(const kn_learner *learner, uint64_t sequence, const uint32_t *activity,
                        int32_t class_index, bool rewarded) {
    if (class_index == KN_NO_CLASS)
        return;
    uint64_t key = kn_key(learner->plan->seed, KN_FOR_PLASTICITY, sequence);
    learner->ops->reinforce(learner->plan, activity, key, (uint32_t)class_index, rewarded,
                            learner->tanh_table, learner->arrays[KN_WEIGHTS],
                            learner->arrays[KN_TABLE_NOW]);
}

static void learn(const kn_learner *learner, kn_span span, const uint32_t *activity,
                  const kn_lesson *lessons) {
    const kn_plan *plan = learner->plan;
    for (uint32_t i = 0; i < span.count; i++, activity += plan->words) {
        learn_class(learner, span.sequence + i, activity, lessons[i].up, true);
        learn_class(learner, span.sequence + i, activity, lessons[i].down, false);
    }
}

static void start(kn_model *model) {
    const kn_plan *plan = &model->plan;
    for (uint32_t class_index = 0; class_index < model->classes.count; class_index++)
        for (uint32_t cell = 0; cell < plan->cells; cell++)
            model->weights[kn_weight_at(plan, class_index, cell)] =
                (int16_t)model->network.start_weight;
}

static int32_t weight_bound(const kn_model *model) {
    (void)model;
    return INT16_MAX;
}

static float confidence_unit(const kn_plan *plan, bool learning, bool is_early) {
    (void)is_early;
    (void)plan;
    (void)learning;
    return KN_TABLE_MAX / 60.0F;
}

const kn_rule kn_paper_rule = {
    .name = "paper",
    .default_lag = 0, /* stale scores do harm */
    .uses_tanh = true,
    .label_punishes_winner = true,
    .guards_rewards = true,
    .answers_ahead = true,
    .start = start,
    .learn = learn,
    .read_table = kn_model_learner_table,
    .weight_bound = weight_bound,
    .confidence_unit = confidence_unit,
    .fill_reference = fill_reference,
};
