/* The `local` rule: a perceptron with a margin, whose weights are clipped and averaged. */
#include "stages/network.h"

static void nudge(const kn_plan *plan, kn_tier tier, const uint32_t *activity, kn_lesson update,
                  int16_t *weights) {
    for (uint32_t cell = tier.first; cell < tier.end; cell++) {
        if (!kn_bit(activity, cell))
            continue;
        if (update.up != KN_NO_CLASS)
            weights[kn_weight_at(plan, (uint32_t)update.up, cell)]++;
        if (update.down != KN_NO_CLASS)
            weights[kn_weight_at(plan, (uint32_t)update.down, cell)]--;
    }
}

static void fill_reference(kn_ops *ops) {
    ops->nudge = nudge;
}

static void learn_frame(const kn_learner *learner, kn_tier tier, uint64_t sequence,
                        uint32_t classes, const uint32_t *activity, kn_lesson lesson) {
    const kn_plan *plan = learner->plan;
    int16_t *weights = learner->arrays[KN_WEIGHTS];
    int32_t scores[KN_MAX_CLASSES];
    uint32_t active = learner->ops->score(plan, tier, activity, weights, classes, scores);
    uint32_t subject = kn_local_subject(lesson);
    uint32_t rival = kn_local_rival(plan, sequence, scores, 1, classes, subject);
    if (kn_local_is_due(lesson, scores[subject] - scores[rival], kn_local_margin(plan, active)))
        learner->ops->nudge(plan, tier, activity, kn_local_update(lesson, rival), weights);
}

static void tick(const kn_learner *learner, uint64_t number, size_t count) {
    int16_t *weights = learner->arrays[KN_WEIGHTS];
    int32_t *average = learner->arrays[KN_AVERAGE];
    int32_t clip = learner->plan->clip, shift = kn_average_shift(learner->plan, number);
    for (size_t at = 0; at < count; at++) {
        weights[at] = (int16_t)kn_clamp(weights[at], -clip, clip);
        average[at] = kn_average_step(average[at], weights[at], shift);
    }
}

static void learn(const kn_learner *learner, kn_span span, const uint32_t *activity,
                  const kn_lesson *lessons) {
    const kn_plan *plan = learner->plan;
    for (uint32_t i = 0; i < span.count; i++, activity += plan->words)
        for (uint32_t tier = 0; tier < kn_tier_count(plan) && !kn_lesson_is_empty(lessons[i]);
             tier++)
            learn_frame(learner, kn_tier_at(plan, tier), span.sequence + i, span.classes, activity,
                        lessons[i]);
    if (kn_span_ends_tick(span))
        tick(learner, (span.sequence + span.count) / KN_TICK, kn_weight_count(plan, span.classes));
}

/* The average as the next tick would leave it, so that the frames since the last one count too. */
static void read_table(const kn_model *model, int16_t *table) {
    const kn_plan *plan = &model->plan;
    int32_t shift = kn_average_shift(plan, model->sequence / KN_TICK + 1);
    for (size_t at = 0; at < kn_weight_count(plan, model->classes.count); at++) {
        int32_t weight = kn_clamp(model->weights[at], -plan->clip, plan->clip);
        int32_t average = kn_average_step(model->average[at], weight, shift);
        table[at] = (int16_t)((average * plan->read_scale + 32768) >> 16);
    }
}

static int32_t weight_bound(const kn_model *model) {
    return model->plan.clip + (int32_t)(model->sequence % KN_TICK);
}

/* Reading scores with a scaled table, and learning with the weights themselves. */
static float confidence_unit(const kn_plan *plan, bool learning, bool is_early) {
    float lead = is_early ? (float)plan->early_lead_q8 / 256 : plan->confidence_lead;
    return (learning ? 1.0F : (float)plan->read_scale) * lead;
}

const kn_rule kn_local_rule = {
    .name = "local",
    .default_lag = 1024, /* it works its scores out afresh, so stale answers do no harm */
    .has_average = true,
    .can_rehearse = true,
    .learn = learn,
    .read_table = read_table,
    .weight_bound = weight_bound,
    .confidence_unit = confidence_unit,
    .fill_reference = fill_reference,
};
