#include "pipeline/run/leftovers.h"

#include "base/error.h"
#include "pipeline/core/internal.h"

enum { DROPPED_AT_ONCE = 1024 };

kn_status kn_clear_leftovers(kn_pipeline *pipeline, kn_error *error) {
    if (kn_pipeline_held_buffers(pipeline) > 0)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a buffer is held: submit it before the run");
    while (kn_pipeline_unpolled(pipeline) > 0) {
        kn_answer answers[DROPPED_AT_ONCE];
        kn_reward rewards[DROPPED_AT_ONCE];
        size_t count;
        KN_TRY(kn_pipeline_poll(pipeline, answers, DROPPED_AT_ONCE, &count, KN_FOREVER, error));
        for (size_t i = 0; i < count; i++)
            rewards[i] = (kn_reward){answers[i].sequence, KN_NONE, 0};
        if (kn_pipeline_mode(pipeline)->waits_for_rewards)
            KN_TRY(kn_pipeline_reward(pipeline, rewards, count, error));
    }
    return KN_OK;
}
