/* What each answer has been told so far. Every reward's outcome follows from this, in either mode
 * of learning, and a server asks it too. */
#ifndef KN_PIPELINE_MODES_JUDGEMENTS_H
#define KN_PIPELINE_MODES_JUDGEMENTS_H

#include <stdbool.h>

#include "kenyon/pipeline.h"

typedef enum kn_judgement { KN_UNJUDGED, KN_NO_OPINION, KN_PUNISHED, KN_SETTLED } kn_judgement;

typedef struct kn_judgements {
    uint8_t *ring; /* kn_judgement, by sequence */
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
                                    kn_judgement judgement) {
    judgements->ring[sequence & (judgements->capacity - 1)] = (uint8_t)judgement;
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
                   (before == KN_NO_OPINION && reward.verdict != KN_NONE) ||
                   (before == KN_PUNISHED && reward.verdict == KN_LABEL);
    return is_news ? KN_LEARNED : KN_DUPLICATE;
}

#endif
