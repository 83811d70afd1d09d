/* The clock of a wait for rewards. A pipeline has one, and a server that drives the pipeline keeps
 * it instead. */
#ifndef KN_PIPELINE_CORE_DEADLINE_H
#define KN_PIPELINE_CORE_DEADLINE_H

#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"

/* Zeroed, it stands still. */
typedef struct kn_reward_deadline {
    uint64_t since, progress;
} kn_reward_deadline;

/* When the wait began. `progress` is any count that moves while there is hope: if it has moved
 * since the last call, or the clock stood still, the wait begins now. */
static inline uint64_t kn_reward_deadline_since(kn_reward_deadline *deadline, uint64_t progress) {
    if (!deadline->since || progress != deadline->progress)
        *deadline = (kn_reward_deadline){kn_now(), progress};
    return deadline->since;
}

/* KN_ERR_DEADLINE, naming the frame, if the wait has lasted that long. */
static inline kn_status kn_reward_deadline_check(const kn_reward_deadline *deadline,
                                                 uint64_t limit_ms, uint64_t sequence,
                                                 kn_error *error) {
    if ((kn_now() - deadline->since) / KN_MILLISECOND < limit_ms)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_DEADLINE, "frame %" PRIu64 " got no reward within %" PRIu64 " ms",
                   sequence, limit_ms);
}

#endif
