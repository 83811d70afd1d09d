/* Rewards, from either form of message to the pipeline, and their outcomes back. */
#ifndef KN_NET_SERVER_REWARDS_H
#define KN_NET_SERVER_REWARDS_H

#include "net/server/frames/answers.h"
#include "net/server/frames/crops.h"
#include "net/server/verdicts.h"

enum { KN_CURVE_POINTS = 256 };

/* Each point counts the right answers among `1 << shift` verdicts. Neighbours merge when it is
 * full, so it always covers the whole run. */
typedef struct kn_curve {
    uint64_t right[KN_CURVE_POINTS];
    uint64_t verdicts;
    uint32_t shift;
} kn_curve;

typedef struct kn_rewards {
    kn_pipeline *pipeline;
    const kn_history *history;
    kn_answer_writer *writer;
    kn_replies *replies;
    const kn_crops *crops;
    kn_verdict_reader verdicts;
    kn_search *search; /* opened for the first reading that is corrected */

    kn_curve curve;      /* of each answer's first verdict */
    uint64_t judged;     /* answers that have had a reward */
    uint64_t rehearsing; /* nanoseconds */
    kn_bytes unpacked, records, taken, outcomes;

    /* For each of the first `compared` classes, the first whose name looks like its own. */
    uint32_t first_alike[KN_MAX_CLASSES], compared;
} kn_rewards;

extern const char *const kn_outcome_names[KN_UNKNOWN + 1];

/* These follow kn_verdicts_begin. */

/* Room for the request's rewards, which is NULL for want of memory. */
kn_reward *kn_rewards_room(kn_rewards *self, size_t count);

/* The outcome that it would have, from the request's judge. */
kn_outcome kn_rewards_foresee(const kn_rewards *self, kn_reward reward);

/* Offers them as the request's judge, counts them, and leaves their `outcomes`. */
kn_status kn_rewards_offer(kn_rewards *self, kn_reward *rewards, size_t count, kn_error *error);

kn_status kn_reward_json(kn_rewards *self, kn_requester requester, const json_t *request,
                         kn_error *error);
kn_status kn_reward_binary(kn_rewards *self, kn_requester requester, const kn_wire_header *header,
                           kn_view payload, kn_error *error);

/* After the classes have changed other than by growing. */
void kn_rewards_forget_classes(kn_rewards *self);
void kn_rewards_close(kn_rewards *self);

#endif
