/* The `local` rule: a perceptron with a margin, whose weights are clipped and averaged. */
#include "stages/network.h"
#include "stages/stored_frames.h"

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

static void overlap(const kn_plan *plan, kn_tier tier, const uint32_t *activity, uint32_t frame,
                    uint32_t *shared) {
    for (uint32_t earlier = 0; earlier < frame; earlier++) {
        shared[earlier] = 0;
        for (uint32_t cell = tier.first; cell < tier.end; cell++)
            shared[earlier] += kn_bit(activity + (size_t)earlier * plan->words, cell) &&
                               kn_bit(activity + (size_t)frame * plan->words, cell);
    }
}

static void fill_reference(kn_ops *ops) {
    ops->nudge = nudge;
    ops->overlap = overlap;
}

kn_lesson kn_local_decide(const kn_plan *plan, uint64_t sequence, const int32_t *scores,
                          uint32_t classes, uint32_t active, kn_lesson lesson) {
    uint32_t subject = kn_local_subject(lesson);
    uint32_t rival = kn_local_rival(plan, sequence, scores, 1, classes, subject);
    if (kn_local_is_due(lesson, scores[subject] - scores[rival], kn_local_margin(plan, active)))
        return kn_local_update(lesson, rival);
    return (kn_lesson){KN_NO_CLASS, KN_NO_CLASS};
}

static void learn_frame(const kn_learner *learner, kn_tier tier, uint64_t sequence,
                        uint32_t classes, const uint32_t *activity, kn_lesson lesson) {
    const kn_plan *plan = learner->plan;
    int16_t *weights = learner->arrays[KN_WEIGHTS];
    int32_t scores[KN_MAX_CLASSES];
    uint32_t active = learner->ops->score(plan, tier, activity, weights, classes, scores);
    kn_lesson update = kn_local_decide(plan, sequence, scores, classes, active, lesson);
    if (!kn_lesson_is_empty(update))
        learner->ops->nudge(plan, tier, activity, update, weights);
}

void kn_local_tick(const kn_learner *learner, kn_span span, size_t first, size_t count) {
    int16_t *weights = learner->arrays[KN_WEIGHTS];
    int32_t *average = learner->arrays[KN_AVERAGE];
    int32_t clip = learner->plan->clip;
    int32_t shift = kn_average_shift(learner->plan, (span.sequence + span.count) / KN_TICK);
    for (size_t at = first; at < first + count; at++) {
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
        kn_local_tick(learner, span, 0, kn_weight_count(plan, span.classes));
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
    return model->plan.clip + (int32_t)(model->sequence % KN_TICK) +
           (model->stored.capacity ? KN_REPLAYED_A_TICK : 0);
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
    .learns_by_overlap = true,
    .learn = learn,
    .read_table = read_table,
    .weight_bound = weight_bound,
    .confidence_unit = confidence_unit,
    .fill_reference = fill_reference,
};
