/* The reward stage's inner half: rewards get their outcomes, and the guard has its say. */
#include <inttypes.h>

#include "base/error.h"
#include "pipeline/core/pipeline.h"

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

/* A call's rewards, and where to tell what became of them. Either of those may be NULL. */
typedef struct offering {
    const kn_reward *rewards;
    size_t count;
    uint8_t *outcomes;
    kn_taken_reward *taken;
} offering;

static kn_status check_reward(const kn_pipeline *pipeline, kn_reward reward, kn_error *error) {
    uint32_t verdict = reward.verdict % KN_FROM_JUDGE(1) & ~(KN_JOINED | KN_AMENDS);
    if (verdict > KN_LABEL ||
        (verdict == KN_LABEL && reward.class_index >= pipeline->flow.classes.count))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "the reward for frame %" PRIu64 " has an unknown verdict or class",
                       reward.sequence);
    return KN_OK;
}

static float confidence_of(kn_pipeline *pipeline, uint64_t sequence) {
    kn_flow *flow = &pipeline->flow;
    return kn_flow_confidence(flow, pipeline->mode->result_of(flow, sequence));
}

/* By Bayes' rule a slip of the judge's is then the likelier. A model that is unsure of most frames
 * is still young, and its confidence is no evidence. */
static bool is_doubted(kn_pipeline *pipeline, uint64_t sequence, kn_verdict verdict) {
    enum { RECENT_VERDICTS = 256 };
    const double young = 0.2;
    kn_flow *flow = &pipeline->flow;
    double noise = flow->settings->reward_noise;
    if (noise == 0 || (verdict != KN_RIGHT && verdict != KN_WRONG))
        return false;
    double doubt =
        1 - kn_flow_confidence_among_classes(flow, pipeline->mode->result_of(flow, sequence));
    pipeline->usual_doubt += (doubt - pipeline->usual_doubt) / RECENT_VERDICTS;
    return verdict == KN_WRONG && doubt < noise && pipeline->usual_doubt < young;
}

/* Gives the verdict that is to teach, with KN_AMENDS if it replaces one; or UINT32_MAX if the
 * answer is to stay as it is. Few rewards need this, so it stays out of their loop. */
__attribute__((noinline)) static uint32_t weigh(kn_pipeline *pipeline, kn_reward reward) {
    const kn_flow *flow = &pipeline->flow;
    kn_judge_record *record = &pipeline->judges.records[kn_judge_of(reward)];
    kn_verdict verdict = kn_plain_verdict(reward);
    if (verdict != KN_NONE && !record->is_past_sides)
        kn_judge_table_watch_sides(&pipeline->judges, flow, kn_judge_of(reward), reward.sequence,
                                   confidence_of(pipeline, reward.sequence));
    if (kn_is_amendment(&flow->judgements, reward)) {
        record->info.amended++;
        return verdict | KN_AMENDS;
    }
    if (!is_doubted(pipeline, reward.sequence, verdict))
        return verdict;
    record->info.doubted++;
    return kn_judgement_of(&flow->judgements, reward.sequence) == KN_UNJUDGED ? KN_NONE
                                                                              : UINT32_MAX;
}

/* The mode and the taps get the verdict that teaches, with no trace of its group or its judge. */
static inline kn_status learn_from(kn_pipeline *pipeline, kn_reward given, kn_error *cause) {
    kn_flow *flow = &pipeline->flow;
    uint32_t judge = kn_judge_of(given), verdict = kn_plain_verdict(given);
    kn_judge_record *record = &pipeline->judges.records[judge];
    record->info.verdicts[verdict]++;
    pipeline->counts.rewarded++;
    if (given.verdict & KN_AMENDS || flow->settings->reward_noise > 0 || !record->is_past_sides)
        verdict = weigh(pipeline, given);
    if (verdict == UINT32_MAX)
        return KN_OK;
    kn_reward reward = {given.sequence, verdict, given.class_index};
    KN_TRY(pipeline->mode->take_reward(flow, reward, cause));
    verdict &= ~KN_AMENDS;
    kn_judgement_set(&flow->judgements, reward.sequence, pipeline->mode->judgement_after[verdict],
                     judge);
    KN_TELL(flow->taps, reward, reward);
    if (pipeline->guard && verdict != KN_NONE)
        kn_collapse_guard_note(pipeline->guard, flow, judge,
                               (kn_reward){given.sequence, verdict, given.class_index});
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

static kn_status take_one(kn_pipeline *pipeline, const offering *offer, size_t place,
                          kn_reward reward, kn_error *error) {
    const kn_flow *flow = &pipeline->flow;
    kn_outcome outcome = outcome_of(flow, reward);
    if (offer->taken && outcome == KN_LEARNED)
        offer->taken[place] = (kn_taken_reward){kn_judgement_of(&flow->judgements, reward.sequence),
                                                kn_plain_verdict(reward)};
    kn_error cause;
    kn_status status = outcome == KN_LEARNED ? learn_from(pipeline, reward, &cause) : KN_OK;
    if (status != KN_OK)
        return kn_pipeline_stick(pipeline, status, &cause, error);
    if (outcome != KN_LEARNED)
        KN_TRY(pass_over(pipeline, reward, outcome, offer->outcomes != NULL, error));
    if (offer->outcomes)
        offer->outcomes[place] = (uint8_t)outcome;
    return KN_OK;
}

/* --- One verdict for several answers --- */

static kn_status find_group_end(const offering *offer, size_t first, size_t *end, kn_error *error) {
    const kn_reward *rewards = offer->rewards;
    uint32_t verdict = rewards[first].verdict;
    bool is_sound = !(verdict & KN_JOINED);
    for (*end = first + 1; *end < offer->count && rewards[*end].verdict & KN_JOINED; ++*end)
        is_sound &= rewards[*end].verdict == (verdict | KN_JOINED) &&
                    kn_plain_verdict(rewards[first]) != KN_LABEL;
    if (!is_sound)
        return KN_FAIL(
            error, KN_ERR_ARGUMENT,
            "the group of frame %" PRIu64
            " needs a first reward, and the same verdict in every reward, which cannot be a label",
            rewards[first].sequence);
    return KN_OK;
}

/* A group that has failed most likely has one wrong answer: the least sure. Nothing is known if an
 * answer is out of sight, or has been punished already. */
static size_t find_weakest(kn_pipeline *pipeline, const kn_reward *rewards, size_t count) {
    const kn_flow *flow = &pipeline->flow;
    size_t weakest = count;
    float least = 2;
    for (size_t i = 0; i < count; i++) {
        kn_outcome outcome = outcome_of(flow, rewards[i]);
        if (outcome > KN_DUPLICATE ||
            (outcome == KN_DUPLICATE &&
             kn_judgement_of(&flow->judgements, rewards[i].sequence) == KN_PUNISHED))
            return count;
        float confidence = outcome == KN_LEARNED ? confidence_of(pipeline, rewards[i].sequence) : 2;
        if (confidence < least) {
            least = confidence;
            weakest = i;
        }
    }
    return weakest;
}

/* Of the rewards in hand: those from `end` on are in no group yet. */
typedef struct group {
    size_t end;
    size_t weakest; /* the one that keeps its verdict, if that is "wrong" */
} group;

static kn_status start_group(kn_pipeline *pipeline, const offering *offer, size_t first,
                             group *started, kn_error *error) {
    KN_TRY(find_group_end(offer, first, &started->end, error));
    if (kn_plain_verdict(offer->rewards[first]) == KN_WRONG)
        started->weakest =
            first + find_weakest(pipeline, offer->rewards + first, started->end - first);
    return KN_OK;
}

/* It runs for every reward, so groups and judges are looked at only where they begin. */
static kn_status take_rewards(kn_pipeline *pipeline, const offering *offer, kn_error *error) {
    const kn_reward *rewards = offer->rewards;
    uint32_t admitted = UINT32_MAX;
    group current = {0};
    for (size_t i = 0; i < offer->count; i++) {
        kn_reward reward = rewards[i];
        KN_TRY(check_reward(pipeline, reward, error));
        if (kn_judge_of(reward) != admitted &&
            reward.verdict != (KN_NONE | KN_FROM_JUDGE(KN_DEFAULT_REWARD_JUDGE))) {
            admitted = kn_judge_of(reward);
            KN_TRY(kn_judge_table_admit(&pipeline->judges, admitted, error));
        }
        uint32_t next = i + 1 < offer->count ? rewards[i + 1].verdict : 0;
        if ((reward.verdict | next) & KN_JOINED && i >= current.end)
            KN_TRY(start_group(pipeline, offer, i, &current, error));
        if (i < current.end && i != current.weakest && kn_plain_verdict(reward) == KN_WRONG)
            reward.verdict ^= KN_WRONG ^ KN_NONE;
        KN_TRY(take_one(pipeline, offer, i, reward, error));
    }
    return KN_OK;
}

/* --- The guard --- */

/* Short of memory, nothing has changed, and the caller may try again. */
static kn_status start_guard(kn_pipeline *pipeline, kn_error *error) {
    const kn_pipeline_settings *settings = &pipeline->backend.settings;
    if (pipeline->guard || !settings->live || settings->guard == KN_GUARD_OFF)
        return KN_OK;
    kn_error cause;
    kn_status status = kn_collapse_guard_start(&pipeline->flow, &pipeline->guard, &cause);
    return status == KN_ERR_MEMORY ? kn_error_copy(error, &cause)
                                   : kn_pipeline_stick(pipeline, status, &cause, error);
}

static kn_status ask_guard(kn_pipeline *pipeline, kn_error *error) {
    kn_collapse collapse;
    kn_error cause;
    kn_status status = kn_collapse_guard_check(pipeline->guard, &pipeline->flow, &collapse, &cause);
    if (status != KN_OK)
        return status == KN_AGAIN ? KN_OK : kn_pipeline_stick(pipeline, status, &cause, error);
    kn_judge_table_blame(&pipeline->judges, &collapse);
    if (collapse.last_good)
        status = kn_pipeline_go_back(pipeline, collapse.last_good, true, &cause);
    if (status == KN_OK)
        status = kn_collapse_guard_resume(pipeline->guard, &pipeline->flow, &cause);
    return kn_pipeline_stick(pipeline, status, &cause, error);
}

/* --- The calls --- */

/* The rewards before a bad one hold. */
static kn_status take_offer(kn_pipeline *pipeline, offering offer, kn_error *error) {
    if (!pipeline->backend.mode->learns)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "this pipeline only reads, and takes no rewards");
    KN_TRY(start_guard(pipeline, error));
    kn_status status = take_rewards(pipeline, &offer, error);
    kn_stopwatch_stop(pipeline, KN_STAGE_REWARD);
    if (pipeline->failure.status != KN_OK)
        return status;
    kn_judgements_advance(&pipeline->flow.judgements, kn_flow_oldest_kept(&pipeline->flow));
    KN_TRY(kn_pipeline_step(pipeline, pipeline->mode->after_rewards, error));
    if (pipeline->guard)
        KN_TRY(ask_guard(pipeline, error));
    return status;
}

kn_status kn_pipeline_take_rewards(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                                   kn_error *error) {
    return take_offer(pipeline, (offering){rewards, .count = count}, error);
}

kn_status kn_pipeline_offer_noting(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                                   uint8_t *outcomes, kn_taken_reward *taken, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(
        pipeline, take_offer(pipeline, (offering){rewards, count, outcomes, taken}, error));
}

kn_status kn_pipeline_offer(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                            uint8_t *outcomes, kn_error *error) {
    return kn_pipeline_offer_noting(pipeline, rewards, count, outcomes, NULL, error);
}

kn_status kn_pipeline_reward(kn_pipeline *pipeline, const kn_reward *rewards, size_t count,
                             kn_error *error) {
    return kn_pipeline_offer(pipeline, rewards, count, NULL, error);
}
