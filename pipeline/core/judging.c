/* The public calls about judges, and the default reward, which is one of them. */
#include "base/sized.h"
#include "pipeline/core/pipeline.h"

enum { DEFAULTED_AT_ONCE = 256 };

kn_status kn_pipeline_judge(kn_pipeline *pipeline, const char *name, uint32_t *number,
                            kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, kn_judge_table_find(&pipeline->judges, name, number, error));
}

kn_status kn_pipeline_judge_info(kn_pipeline *pipeline, uint32_t number, kn_judge_info *info,
                                 size_t size) {
    if (number >= pipeline->judges.names.count)
        return KN_ENDED;
    kn_judge_info ours = pipeline->judges.records[number].info;
    ours.name = pipeline->judges.names.names[number];
    kn_sized_give(info, size, &ours, sizeof ours);
    return KN_OK;
}

kn_status kn_pipeline_admit_judge(const kn_pipeline *pipeline, uint32_t judge, kn_error *error) {
    return kn_judge_table_admit(&pipeline->judges, judge, error);
}

kn_status kn_pipeline_trust(kn_pipeline *pipeline, uint32_t number, kn_error *error) {
    if (number >= pipeline->judges.names.count)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "there is no judge number %u", number);
    pipeline->judges.records[number].info.is_blocked = 0;
    return KN_OK;
}

const char *kn_pipeline_warning(kn_pipeline *pipeline) {
    kn_judge_table *table = &pipeline->judges;
    if (!*table->warning.message)
        return NULL;
    table->given_warning = table->warning;
    *table->warning.message = '\0';
    return table->given_warning.message;
}

/* --- The default reward --- */

/* The answers that the frames in flight, and one more round of buffers, could push out. */
static uint64_t expiring_end(const kn_flow *flow) {
    const kn_pipeline_settings *settings = flow->settings;
    uint64_t ahead = KN_MIN((uint64_t)settings->batch * settings->depth, settings->keep / 2);
    uint64_t kept = settings->keep - ahead;
    return settings->keep ? KN_MIN(flow->polled, flow->submitted - KN_MIN(flow->submitted, kept))
                          : 0;
}

/* Once the guard has blocked it, answers still get "no opinion". */
static kn_reward default_for(const kn_pipeline *pipeline, uint64_t sequence) {
    bool is_blocked = pipeline->judges.records[KN_DEFAULT_REWARD_JUDGE].info.is_blocked;
    uint32_t verdict = is_blocked ? KN_NONE : pipeline->backend.settings.default_verdict;
    return (kn_reward){sequence, verdict | KN_FROM_JUDGE(KN_DEFAULT_REWARD_JUDGE), 0};
}

kn_status kn_pipeline_take_defaults(kn_pipeline *pipeline, kn_error *error) {
    kn_flow *flow = &pipeline->flow;
    kn_judgements *judgements = &flow->judgements;
    uint64_t wait = flow->settings->reward_wait_ms * KN_MILLISECOND;
    if (!wait)
        return KN_OK;
    uint64_t waited_end = kn_answer_times_take(&pipeline->answer_times, kn_now(), wait);
    uint64_t end = KN_MAX(waited_end, expiring_end(flow));
    kn_judgements_advance(judgements, kn_flow_oldest_kept(flow));
    while (judgements->first_unjudged < end) {
        kn_reward rewards[DEFAULTED_AT_ONCE];
        size_t count = 0;
        for (uint64_t at = judgements->first_unjudged; at < end && count < KN_COUNT(rewards); at++)
            if (kn_judgement_of(judgements, at) == KN_UNJUDGED)
                rewards[count++] = default_for(pipeline, at);
        KN_TRY(kn_pipeline_take_rewards(pipeline, rewards, count, error));
    }
    return KN_OK;
}

kn_status kn_pipeline_give_defaults(kn_pipeline *pipeline, kn_error *error) {
    KN_TRY(kn_pipeline_enter(pipeline, error));
    return kn_pipeline_leave(pipeline, kn_pipeline_take_defaults(pipeline, error));
}
