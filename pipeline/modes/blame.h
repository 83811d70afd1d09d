/* Which judge is responsible for a collapse. Today's answers cannot tell: once the model has
 * learned a lie, it is the honest judge who contradicts it. So verdicts are held against good
 * weights. */
#ifndef KN_PIPELINE_MODES_BLAME_H
#define KN_PIPELINE_MODES_BLAME_H

#include "pipeline/modes/flow.h"
#include "stages/answering.h"
#include "stages/probe.h"

enum { KN_RECENT_VERDICTS = 512 };

typedef struct kn_recent_verdict {
    uint64_t sequence;
    uint8_t label, verdict, judge;
} kn_recent_verdict;

typedef struct kn_recent_verdicts {
    kn_recent_verdict items[KN_RECENT_VERDICTS]; /* a ring */
    uint64_t count;
} kn_recent_verdicts;

/* A judge for each kind of fault, or KN_NOBODY. */
#define KN_NOBODY UINT32_MAX
typedef struct kn_blame {
    uint32_t hostile;     /* of late it has contradicted most of what those weights are sure of */
    uint32_t relabelling; /* the same, with labels of classes that are new */
    uint32_t contrary;    /* it has contradicted them often, and more often than any other */
} kn_blame;

static inline kn_result kn_answer_as_served(const kn_flow *flow, const kn_scorer *scorer,
                                            const uint32_t *activity) {
    return flow->early_flag ? kn_score_early(scorer, activity, 0)
                            : kn_score_tier(scorer, KN_MAIN_TIER, activity, 0);
}

/* An answer that is less sure may flip for no fault of a judge's. */
bool kn_is_beyond_doubt(const kn_flow *flow, kn_result result);

/* `is_tested` tells for each class whether the model knew it before the recent rewards. */
kn_blame kn_find_blame(const kn_recent_verdicts *recent, const kn_flow *flow, kn_probe *probe,
                       const kn_scorer *good, const bool is_tested[KN_MAX_CLASSES]);

#endif
