/* The reward stage's inner half: rewards get their outcomes, and names become classes. */
#include <inttypes.h>

#include "base/error.h"
#include "pipeline/core/pipeline.h"
#include "pipeline/modes/live.h"

/* Only the judge's thread writes what these two read. */
kn_backlog kn_pipeline_backlog(const kn_pipeline *pipeline) {
    const kn_judgements *judgements = &pipeline->flow.judgements;
    const kn_mode_traits *mode = pipeline->backend.mode;
    uint64_t length = mode->learns ? judgements->end - judgements->first_unjudged : 0;
    return (kn_backlog){judgements->first_unjudged, length, length > 0 && mode->waits_for_rewards};
}

kn_judgement kn_pipeline_judgement(const kn_pipeline *pipeline, uint64_t sequence) {
    return kn_judgement_of(&pipeline->flow.judgements, sequence);
}

static kn_outcome outcome_of(const kn_flow *flow, kn_reward reward) {
    return kn_outcome_of(&flow->judgements, kn_flow_oldest_kept(flow), reward);
}

kn_outcome kn_pipeline_foresee(kn_pipeline *pipeline, kn_reward reward) {
    pthread_mutex_lock(&pipeline->mutex);
    kn_outcome outcome = outcome_of(&pipeline->flow, reward);
    pthread_mutex_unlock(&pipeline->mutex);
    return outcome;
}

static kn_status check_reward(const kn_flow *flow, kn_reward reward, kn_error *error) {
    if (reward.verdict > KN_LABEL ||
        (reward.verdict == KN_LABEL && reward.class_index >= flow->classes.count))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "the reward for frame %" PRIu64 " has an unknown verdict or class",
                       reward.sequence);
    return KN_OK;
}

static kn_status learn_from(kn_pipeline *pipeline, kn_reward reward, kn_error *error) {
    kn_flow *flow = &pipeline->flow;
    kn_error cause;
    kn_status status = pipeline->mode->take_reward(flow, reward, &cause);
    if (status != KN_OK)
        return kn_pipeline_stick(pipeline, status, &cause, error);
    kn_judgement_set(&flow->judgements, reward.sequence,
                     pipeline->mode->judgement_after[reward.verdict]);
    pipeline->counts.rewarded++;
    KN_TELL(flow->taps, reward, reward);
    return KN_OK;
}

/* Where each frame needs its one reward, a caller who is not told the outcome gets an error. */
static kn_status pass_over(kn_pipeline *pipeline, kn_reward reward, kn_outcome outcome,
                           bool is_told, kn_error *error) {
    pipeline->counts.duplicate += outcome == KN_DUPLICATE;
    pipeline->counts.expired += outcome == KN_EXPIRED;
    pipeline->counts.unknown += outcome == KN_UNKNOWN;
    if (is_told || !pipeline->backend.mode->waits_for_rewards)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_ARGUMENT, "frame %" PRIu64 " has %s", reward.sequence,
                   outcome == KN_DUPLICATE ? "had its reward" : "not been answered");
}

static kn_status take_rewards(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                              uint8_t *outcomes, uint8_t *earlier, kn_error *error) {
    const kn_flow *flow = &pipeline->flow;
    for (size_t i = 0; i < count; i++) {
        KN_TRY(check_reward(flow, rewards[i], error));
        kn_outcome outcome = outcome_of(flow, rewards[i]);
        if (earlier && outcome == KN_LEARNED)
            earlier[i] = (uint8_t)kn_judgement_of(&flow->judgements, rewards[i].sequence);
        KN_TRY(outcome == KN_LEARNED
                   ? learn_from(pipeline, rewards[i], error)
                   : pass_over(pipeline, rewards[i], outcome, outcomes != NULL, error));
        if (outcomes)
            outcomes[i] = (uint8_t)outcome;
    }
    return KN_OK;
}

/* The rewards before a bad one hold. */
static kn_status offer(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                       uint8_t *outcomes, uint8_t *earlier, kn_error *error) {
    if (!pipeline->backend.mode->learns)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "this pipeline only reads, and takes no rewards");
    kn_status status = take_rewards(pipeline, rewards, count, outcomes, earlier, error);
    kn_stopwatch_stop(pipeline, KN_STAGE_REWARD);
    if (pipeline->failure.status != KN_OK)
        return status;
    kn_judgements_advance(&pipeline->flow.judgements, kn_flow_oldest_kept(&pipeline->flow));
    KN_TRY(kn_pipeline_step(pipeline, pipeline->mode->after_rewards, error));
    return status;
}

kn_status kn_pipeline_offer_noting(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                                   uint8_t *outcomes, uint8_t *earlier, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, offer(pipeline, rewards, count, outcomes, earlier, error));
}

kn_status kn_pipeline_offer(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                            uint8_t *outcomes, kn_error *error) {
    return kn_pipeline_offer_noting(pipeline, rewards, count, outcomes, NULL, error);
}

kn_status kn_pipeline_reward(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                             kn_error *error) {
    return kn_pipeline_offer(pipeline, rewards, count, NULL, error);
}

/* The recorder hears of it once it cannot be refused. */
static kn_status rehearse(kn_pipeline *pipeline, uint64_t sequence, uint32_t *lessons,
                          kn_error *error) {
    KN_TRY(kn_rehearsal_prepare(&pipeline->rehearser, &pipeline->flow, sequence, error));
    KN_TELL(pipeline->flow.taps, rehearsed, sequence);
    kn_error cause;
    kn_status status = kn_rehearsal_run(&pipeline->rehearser, &pipeline->flow, lessons, &cause);
    return kn_pipeline_stick(pipeline, status, &cause, error);
}

kn_status kn_pipeline_rehearse(kn_pipeline *pipeline, uint64_t sequence, uint32_t *lessons,
                               kn_error *error) {
    if (pipeline->mode != &kn_live_mode || !kn_rule_of(&pipeline->flow.model->plan)->can_rehearse)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "rehearsal needs live mode and the local rule");
    KN_TRY(kn_pipeline_enter(pipeline, error));
    uint32_t taught = 0;
    kn_status status = rehearse(pipeline, sequence, &taught, error);
    if (lessons)
        *lessons = taught;
    return kn_pipeline_leave(pipeline, status);
}

kn_status kn_pipeline_teach(kn_pipeline *pipeline, const uint8_t *frame, bool is_packed,
                            kn_lesson lesson, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    kn_error cause;
    kn_status status = kn_live_add_lesson(&pipeline->flow, frame, is_packed, lesson, &cause);
    return kn_pipeline_leave(pipeline, kn_pipeline_stick(pipeline, status, &cause, error));
}

static kn_status find_or_add_class(kn_pipeline *pipeline, const char *name, uint32_t *class_index,
                                   kn_error *error) {
    kn_classes *classes = &pipeline->flow.classes;
    *class_index = kn_classes_find(classes, name);
    if (*class_index < classes->count)
        return KN_OK;
    if (!pipeline->backend.mode->learns)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the model has no class '%.64s'", name);
    KN_TRY(kn_classes_add(classes, name, error));
    KN_TELL(pipeline->flow.taps, class_added, name);
    return kn_pipeline_step(pipeline, pipeline->mode->add_class, error);
}

kn_status kn_pipeline_class(kn_pipeline *pipeline, const char *name, uint32_t *class_index,
                            kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, find_or_add_class(pipeline, name, class_index, error));
}

const char *kn_pipeline_class_name(kn_pipeline *pipeline, uint32_t class_index) {
    pthread_mutex_lock(&pipeline->mutex);
    bool exists = class_index < pipeline->flow.classes.count;
    pthread_mutex_unlock(&pipeline->mutex);
    return exists ? pipeline->flow.classes.names[class_index] : NULL;
}
