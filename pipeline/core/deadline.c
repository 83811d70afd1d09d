#include "pipeline/core/deadline.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/error.h"

uint64_t kn_reward_deadline_since(kn_reward_deadline *deadline, uint64_t progress) {
    if (!deadline->since || progress != deadline->progress)
        *deadline = (kn_reward_deadline){kn_now(), progress};
    return deadline->since;
}

kn_status kn_reward_deadline_check(const kn_reward_deadline *deadline, uint64_t limit_ms,
                                   uint64_t sequence, kn_error *error) {
    if ((kn_now() - deadline->since) / KN_MILLISECOND < limit_ms)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_DEADLINE, "frame %" PRIu64 " got no reward within %" PRIu64 " ms",
                   sequence, limit_ms);
}
