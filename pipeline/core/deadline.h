/* The clock of a wait for rewards. A pipeline has one, and a server that drives the pipeline keeps
 * it instead. Time in which its keeper could not have taken a reward does not count. */
#ifndef KN_PIPELINE_CORE_DEADLINE_H
#define KN_PIPELINE_CORE_DEADLINE_H

#include <inttypes.h>

#include "base/arith.h"
#include "base/clock.h"
#include "base/error.h"

/* A keeper who looks this much later than planned was suspended, or busy. What came meanwhile then
 * gets as long again to find its way in. */
#define KN_ABSENCE (250 * KN_MILLISECOND)

/* Zeroed, it stands still. */
typedef struct kn_reward_deadline {
    uint64_t since, progress;
    uint64_t returned_at; /* from the last absence */
} kn_reward_deadline;

/* When the wait began. `progress` is any count that moves while there is hope: if it has moved
 * since the last call, or the clock stood still, the wait begins now. */
static inline uint64_t kn_reward_deadline_since(kn_reward_deadline *deadline, uint64_t progress) {
    if (!deadline->since || progress != deadline->progress)
        *deadline = (kn_reward_deadline){kn_now(), progress, 0};
    return deadline->since;
}

/* Takes the time since `planned` off the wait, if that was an absence. Several threads may tell of
 * the same one. */
static inline void kn_reward_deadline_excuse(kn_reward_deadline *deadline, uint64_t planned) {
    uint64_t now = kn_now(), left_at = KN_MAX(planned, deadline->returned_at);
    if (!deadline->since || now < KN_MAX(left_at, deadline->since) + KN_ABSENCE)
        return;
    deadline->since += now - KN_MAX(left_at, deadline->since);
    deadline->returned_at = now;
}

/* When a wait of that length is over. */
static inline uint64_t kn_reward_deadline_due(const kn_reward_deadline *deadline,
                                              uint64_t limit_ms) {
    return KN_MAX(deadline->since + limit_ms * KN_MILLISECOND, deadline->returned_at + KN_ABSENCE);
}

static inline kn_status kn_reward_deadline_fail(uint64_t limit_ms, uint64_t sequence,
                                                kn_error *error) {
    return KN_FAIL(error, KN_ERR_DEADLINE, "frame %" PRIu64 " got no reward within %" PRIu64 " ms",
                   sequence, limit_ms);
}

#endif
