/* What each answer has been told so far. Every reward's outcome follows from this, in either mode
 * of learning, and a server asks it too. */
#ifndef KN_PIPELINE_MODES_JUDGEMENTS_H
#define KN_PIPELINE_MODES_JUDGEMENTS_H

#include <stdbool.h>

#include "kenyon/rewards.h"

typedef enum kn_judgement { KN_UNJUDGED, KN_NO_OPINION, KN_PUNISHED, KN_SETTLED } kn_judgement;

typedef struct kn_judgements {
    uint8_t *ring;   /* kn_judgement, by sequence */
    uint8_t *judges; /* likewise, who gave it; NULL unless verdicts can be amended */
    uint64_t capacity;
    uint64_t first, end;     /* the answers of this run */
    uint64_t first_unjudged; /* every answer before it has had a reward, or has expired */
} kn_judgements;

/* A power of two: all the answers that can be rewarded, and at least KN_LEAST_REMEMBERED beside
 * those in flight, so that a judge who comes late can be told which have had no reward. */
#define KN_LEAST_REMEMBERED 65536
uint64_t kn_remembered_answers(const kn_pipeline_settings *settings);

kn_status kn_judgements_open(kn_judgements *judgements, const kn_pipeline_settings *settings,
                             kn_error *error);
void kn_judgements_close(kn_judgements *judgements);
void kn_judgements_restart(kn_judgements *judgements, uint64_t sequence);

/* The next `count` answers have been given. */
void kn_judgements_extend(kn_judgements *judgements, uint64_t count);

/* Moves `first_unjudged` past those that are judged, and those before `oldest_kept`. */
void kn_judgements_advance(kn_judgements *judgements, uint64_t oldest_kept);

/* For an answer of this run. */
static inline kn_judgement kn_judgement_of(const kn_judgements *judgements, uint64_t sequence) {
    if (judgements->end - sequence > judgements->capacity)
        return KN_SETTLED;
    return (kn_judgement)judgements->ring[sequence & (judgements->capacity - 1)];
}

static inline void kn_judgement_set(kn_judgements *judgements, uint64_t sequence,
                                    kn_judgement judgement, uint32_t judge) {
    if (judgements->judges)
        judgements->judges[sequence & (judgements->capacity - 1)] = (uint8_t)judge;
    judgements->ring[sequence & (judgements->capacity - 1)] = (uint8_t)judgement;
}

/* The parts of a kn_reward's `verdict`. */
static inline kn_verdict kn_plain_verdict(kn_reward reward) {
    return (kn_verdict)(reward.verdict & UINT8_MAX);
}

static inline uint32_t kn_judge_of(kn_reward reward) {
    return reward.verdict / KN_FROM_JUDGE(1);
}

/* For an answer of this run that has not expired. */
static inline bool kn_is_amendment(const kn_judgements *judgements, kn_reward reward) {
    if (!(reward.verdict & KN_AMENDS) || !judgements->judges ||
        kn_judgement_of(judgements, reward.sequence) <= KN_NO_OPINION)
        return false;
    uint32_t earlier = judgements->judges[reward.sequence & (judgements->capacity - 1)];
    return earlier == kn_judge_of(reward) || earlier == KN_DEFAULT_REWARD_JUDGE;
}

/* What a reward comes to, if it is given now. */
static inline kn_outcome kn_outcome_of(const kn_judgements *judgements, uint64_t oldest_kept,
                                       kn_reward reward) {
    if (reward.sequence < judgements->first || reward.sequence >= judgements->end)
        return KN_UNKNOWN;
    if (reward.sequence < oldest_kept)
        return KN_EXPIRED;
    kn_judgement before = kn_judgement_of(judgements, reward.sequence);
    bool is_news = before == KN_UNJUDGED ||
                   (before == KN_NO_OPINION && kn_plain_verdict(reward) != KN_NONE) ||
                   (before == KN_PUNISHED && kn_plain_verdict(reward) == KN_LABEL) ||
                   kn_is_amendment(judgements, reward);
    return is_news ? KN_LEARNED : KN_DUPLICATE;
}

#endif
