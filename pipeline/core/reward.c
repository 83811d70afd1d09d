/* The reward stage's inner half: rewards become lessons, and names become classes. */
#include <inttypes.h>

#include "base/error.h"
#include "pipeline/core/pipeline.h"
#include "stages/rules.h"

kn_lesson kn_lesson_from(const kn_pipeline *pipeline, kn_reward reward, kn_result result) {
    const kn_plan *plan = &pipeline->model->plan;
    kn_lesson lesson = {KN_NO_CLASS, KN_NO_CLASS};
    if (reward.verdict == KN_NONE || pipeline->classes.count < 2)
        return lesson;
    bool named_another = reward.verdict == KN_LABEL && reward.class_index != result.winner;
    if (named_another)
        lesson.up = (int16_t)reward.class_index;
    if (reward.verdict == KN_WRONG || (named_another && plan->rule == KN_NET_PAPER))
        lesson.down = (int16_t)result.winner;
    else if (!named_another && (plan->rule == KN_NET_LOCAL || kn_paper_guard_allows(plan, result)))
        lesson.up = (int16_t)result.winner;
    return lesson;
}

/* Moves `slot` on to the buffer that holds a frame in flight. */
static kn_batch *find_batch(kn_pipeline *pipeline, uint64_t sequence, uint32_t *slot) {
    while (sequence < pipeline->batches[*slot].first || sequence >= pipeline->batches[*slot].end)
        *slot = (*slot + 1) % pipeline->settings.depth;
    return &pipeline->batches[*slot];
}

static kn_outcome take_exact(kn_pipeline *pipeline, kn_reward reward, uint32_t *slot) {
    if (reward.sequence < pipeline->rewarded)
        return KN_DUPLICATE;
    kn_batch *batch = find_batch(pipeline, reward.sequence, slot);
    size_t frame = reward.sequence - batch->first;
    if (batch->has_reward[frame])
        return KN_DUPLICATE;
    const kn_slot *memory = &pipeline->engine->slots[*slot];
    memory->lessons[frame] = kn_lesson_from(pipeline, reward, memory->results[frame]);
    batch->has_reward[frame] = true;
    return KN_LEARNED;
}

static void count_outcome(kn_pipeline *pipeline, kn_reward reward, kn_outcome outcome) {
    kn_statistics *counts = &pipeline->counts;
    counts->rewarded += outcome == KN_LEARNED;
    counts->duplicate += outcome == KN_DUPLICATE;
    counts->expired += outcome == KN_EXPIRED;
    counts->unknown += outcome == KN_UNKNOWN;
    if (outcome == KN_LEARNED && pipeline->tap)
        pipeline->tap->reward(pipeline->tap, reward);
}

static kn_status take_reward(kn_pipeline *pipeline, kn_reward reward, uint32_t *slot,
                             kn_outcome *outcome, kn_error *error) {
    if (reward.verdict > KN_LABEL ||
        (reward.verdict == KN_LABEL && reward.class_index >= pipeline->classes.count))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "the reward for frame %" PRIu64 " has an unknown verdict or class",
                       reward.sequence);
    if (reward.sequence >= pipeline->polled || reward.sequence < pipeline->first_sequence) {
        *outcome = KN_UNKNOWN;
    } else if (pipeline->settings.live) {
        kn_error cause;
        kn_status status = kn_live_take(pipeline, reward, outcome, &cause);
        KN_TRY(kn_pipeline_stick(pipeline, status, &cause, error));
    } else {
        *outcome = take_exact(pipeline, reward, slot);
    }
    count_outcome(pipeline, reward, *outcome);
    return KN_OK;
}

static void move_past_rewarded(kn_pipeline *pipeline, uint32_t slot) {
    while (pipeline->rewarded < pipeline->polled) {
        const kn_batch *batch = find_batch(pipeline, pipeline->rewarded, &slot);
        if (!batch->has_reward[pipeline->rewarded - batch->first])
            return;
        pipeline->rewarded++;
        pipeline->held_up_since = 0;
    }
}

static kn_status take_rewards(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                              uint8_t *outcomes, uint32_t slot, kn_error *error) {
    for (size_t i = 0; i < count; i++) {
        kn_outcome outcome = KN_UNKNOWN;
        KN_TRY(take_reward(pipeline, rewards[i], &slot, &outcome, error));
        if (outcomes)
            outcomes[i] = (uint8_t)outcome;
        else if (outcome != KN_LEARNED && !pipeline->settings.live)
            return KN_FAIL(error, KN_ERR_ARGUMENT, "frame %" PRIu64 " has %s", rewards[i].sequence,
                           outcome == KN_DUPLICATE ? "had its reward" : "not been answered");
    }
    return KN_OK;
}

static kn_status pass_rewards_on(kn_pipeline *pipeline, uint32_t oldest_slot, kn_error *error) {
    if (pipeline->settings.live) {
        kn_error cause;
        return kn_pipeline_stick(pipeline, kn_live_teach_if_idle(pipeline, &cause), &cause, error);
    }
    move_past_rewarded(pipeline, oldest_slot);
    return kn_pipeline_advance(pipeline, false, error);
}

kn_status kn_pipeline_offer(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                            uint8_t *outcomes, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    if (!pipeline->settings.learn)
        return kn_pipeline_leave(
            pipeline,
            KN_FAIL(error, KN_ERR_ARGUMENT, "this pipeline only reads, and takes no rewards"));
    uint32_t oldest = (uint32_t)(pipeline->freed_batches % pipeline->settings.depth);
    kn_status status = take_rewards(pipeline, rewards, count, outcomes, oldest, error);
    kn_stopwatch_stop(pipeline, KN_STAGE_REWARD);
    kn_status passed =
        pipeline->failure.status == KN_OK ? pass_rewards_on(pipeline, oldest, error) : KN_OK;
    return kn_pipeline_leave(pipeline, passed != KN_OK ? passed : status);
}

kn_status kn_pipeline_reward(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                             kn_error *error) {
    return kn_pipeline_offer(pipeline, rewards, count, NULL, error);
}

static kn_status find_or_add_class(kn_pipeline *pipeline, const char *name, uint32_t *class_index,
                                   kn_error *error) {
    *class_index = kn_classes_find(&pipeline->classes, name);
    if (*class_index < pipeline->classes.count)
        return KN_OK;
    if (!pipeline->settings.learn)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the model has no class '%.64s'", name);
    KN_TRY(kn_classes_add(&pipeline->classes, name, error));
    pipeline->class_starts[*class_index] = pipeline->rewarded;
    if (pipeline->tap)
        pipeline->tap->class_added(pipeline->tap, name);
    if (!pipeline->settings.live)
        return KN_OK;
    kn_error cause;
    return kn_pipeline_stick(pipeline, kn_live_grow(pipeline, &cause), &cause, error);
}

kn_status kn_pipeline_class(kn_pipeline *pipeline, const char *name, uint32_t *class_index,
                            kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, find_or_add_class(pipeline, name, class_index, error));
}

const char *kn_pipeline_class_name(kn_pipeline *pipeline, uint32_t class_index) {
    pthread_mutex_lock(&pipeline->mutex);
    bool exists = class_index < pipeline->classes.count;
    pthread_mutex_unlock(&pipeline->mutex);
    return exists ? pipeline->classes.names[class_index] : NULL;
}
