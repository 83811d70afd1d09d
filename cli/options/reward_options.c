/* Completes the settings for rewards, and refuses those that would do nothing. */
#include <math.h>

#include "cli/options/options.h"

enum { USUAL_WAIT_MS = 10000, USUAL_CHECKPOINTS = 10 };

/* Without outside judges, every frame gets its label's right or wrong. */
static outcome check_needs_judges(const options *given) {
    const reward_options *rewards = &given->rewards;
    const kn_server_settings *server = &given->serve.server;
    const char *flag = rewards->default_reward != NOT_GIVEN ? "--default-reward"
                       : server->reward_threshold != 0      ? "--reward-threshold"
                       : server->costs                      ? "--costs"
                       : rewards->guard != NOT_GIVEN        ? "--judge-guard"
                                                            : NULL;
    if (flag && !(server->listen && given->pipeline.learn))
        return MISUSE("%s applies only to external rewards: use serve, or learn --listen", flag);
    return DONE;
}

outcome reward_options_settle(options *given, unsigned groups) {
    const reward_options *rewards = &given->rewards;
    kn_pipeline_settings *pipeline = &given->pipeline;
    kn_server_settings *server = &given->serve.server;
    TRY(check_needs_judges(given));
    if (rewards->wait >= 0 && rewards->default_reward == NOT_GIVEN)
        return MISUSE("--reward-wait needs --default-reward");
    if (rewards->default_reward != NOT_GIVEN) {
        pipeline->default_verdict = rewards->default_reward;
        pipeline->reward_wait_ms =
            rewards->wait < 0 ? USUAL_WAIT_MS : (uint32_t)fmax(round(rewards->wait * 1000), 1);
    }
    if (rewards->no_explore)
        pipeline->explore = 0;
    pipeline->in_order = given->source.shuffle == KN_SHUFFLE_NEVER && (groups & GROUP_LEARNING);
    pipeline->guard = rewards->guard != NOT_GIVEN ? rewards->guard
                      : !server->listen           ? KN_GUARD_OFF
                      : given->site               ? KN_GUARD_ACTS
                                                  : KN_GUARD_WARNS;
    server->dated_checkpoints = rewards->checkpoints != NOT_GIVEN ? rewards->checkpoints
                                : server->listen                  ? USUAL_CHECKPOINTS
                                                                  : 0;
    return DONE;
}
