#include "pipeline/modes/blame.h"

#include "pipeline/modes/live.h"

/* A judge is hostile if so many of its last verdicts on sure frames contradict them. */
enum { LAST_VERDICTS = 32, HOSTILE_VERDICTS = 16 };

#define SURE_ENOUGH 0.9F

/* The paper's rule stops rewarding at a small lead, so its confidences stay low. */
bool kn_is_beyond_doubt(const kn_flow *flow, kn_result result) {
    const kn_plan *plan = &flow->model->plan;
    return kn_rule_of(plan)->guards_rewards ? !kn_paper_guard_allows(plan, result)
                                            : kn_flow_confidence(flow, result) >= SURE_ENOUGH;
}

/* Of each judge's verdicts on frames that the good weights are sure of. */
typedef struct tallies {
    uint32_t verdicts[KN_MAX_JUDGE_NAMES], contradictions[KN_MAX_JUDGE_NAMES];
    uint32_t last_contradictions[KN_MAX_JUDGE_NAMES], last_new_labels[KN_MAX_JUDGE_NAMES];
} tallies;

/* False if it tells nothing: the frame has expired, or the weights are unsure. */
static bool compare(const kn_flow *flow, kn_probe *probe, const kn_scorer *good,
                    kn_recent_verdict given, bool *contradicts) {
    if (given.sequence < kn_flow_oldest_kept(flow))
        return false;
    kn_example example = kn_live_answered(flow, given.sequence);
    uint32_t subject = given.verdict == KN_LABEL ? given.label : (uint32_t)example.class_index;
    (example.is_packed ? kn_probe_encode_packed : kn_probe_encode)(probe, example.frame);
    kn_result result = kn_answer_as_served(flow, good, probe->activity);
    *contradicts = (given.verdict == KN_WRONG) == (result.winner == subject);
    return kn_is_beyond_doubt(flow, result);
}

static uint32_t worst_of(const uint32_t *counts) {
    uint32_t worst = 0;
    for (uint32_t judge = 1; judge < KN_MAX_JUDGE_NAMES; judge++)
        worst = counts[judge] > counts[worst] ? judge : worst;
    return counts[worst] >= HOSTILE_VERDICTS ? worst : KN_NOBODY;
}

kn_blame kn_find_blame(const kn_recent_verdicts *recent, const kn_flow *flow, kn_probe *probe,
                       const kn_scorer *good, const bool is_tested[KN_MAX_CLASSES]) {
    tallies all = {0};
    for (uint64_t back = 1; back <= KN_MIN(recent->count, KN_RECENT_VERDICTS); back++) {
        kn_recent_verdict given = recent->items[(recent->count - back) % KN_RECENT_VERDICTS];
        bool contradicts;
        if (!compare(flow, probe, good, given, &contradicts))
            continue;
        bool is_new = given.verdict == KN_LABEL && !is_tested[given.label];
        bool is_among_last = all.verdicts[given.judge]++ < LAST_VERDICTS;
        all.contradictions[given.judge] += contradicts && !is_new;
        (is_new ? all.last_new_labels : all.last_contradictions)[given.judge] +=
            contradicts && is_among_last;
    }
    return (kn_blame){worst_of(all.last_contradictions), worst_of(all.last_new_labels),
                      worst_of(all.contradictions)};
}
