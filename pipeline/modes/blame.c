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

typedef struct tally {
    uint32_t verdicts, contradictions;
    uint32_t last_contradictions; /* among its last verdicts */
} tally;

/* False if it tells nothing: the frame has expired, its class is new, or the weights are unsure. */
static bool compare(const kn_flow *flow, kn_probe *probe, const kn_scorer *good,
                    kn_recent_verdict given, bool *contradicts) {
    if (given.sequence < kn_flow_oldest_kept(flow))
        return false;
    kn_example example = kn_live_answered(flow, given.sequence);
    uint32_t subject = given.verdict == KN_LABEL ? given.label : (uint32_t)example.class_index;
    if (subject >= good->classes)
        return false;
    (example.is_packed ? kn_probe_encode_packed : kn_probe_encode)(probe, example.frame);
    kn_result result = kn_answer_as_served(flow, good, probe->activity);
    *contradicts = (given.verdict == KN_WRONG) == (result.winner == subject);
    return kn_is_beyond_doubt(flow, result);
}

kn_blame kn_find_blame(const kn_recent_verdicts *recent, const kn_flow *flow, kn_probe *probe,
                       const kn_scorer *good) {
    tally tallies[KN_MAX_JUDGE_NAMES] = {0};
    for (uint64_t back = 1; back <= KN_MIN(recent->count, KN_RECENT_VERDICTS); back++) {
        kn_recent_verdict verdict = recent->items[(recent->count - back) % KN_RECENT_VERDICTS];
        bool contradicts;
        if (!compare(flow, probe, good, verdict, &contradicts))
            continue;
        tally *own = &tallies[verdict.judge];
        own->last_contradictions += contradicts && own->verdicts < LAST_VERDICTS;
        own->contradictions += contradicts;
        own->verdicts++;
    }
    uint32_t last = recent->items[(recent->count - 1) % KN_RECENT_VERDICTS].judge;
    uint32_t lately = last, overall = last;
    for (uint32_t judge = 0; judge < KN_MAX_JUDGE_NAMES; judge++) {
        if (tallies[judge].last_contradictions > tallies[lately].last_contradictions)
            lately = judge;
        if (tallies[judge].contradictions > tallies[overall].contradictions)
            overall = judge;
    }
    bool is_hostile = tallies[lately].last_contradictions >= HOSTILE_VERDICTS;
    return (kn_blame){is_hostile ? lately : overall, is_hostile};
}
