/* The chance that an answer is right. docs/bundled-model.md gives the fit and its error. */
#ifndef KN_PIPELINE_CORE_CONFIDENCE_H
#define KN_PIPELINE_CORE_CONFIDENCE_H

#include <stdbool.h>

#include "stages/plan.h"

/* The winner's lead, for each active cell, that multiplies the odds by 256. Reading scores with a
 * scaled table, and learning with the weights themselves. */
static inline float kn_confidence_unit(const kn_plan *plan, bool learning) {
    if (plan->rule == KN_NET_PAPER)
        return KN_TABLE_MAX / 60.0F;
    return (learning ? 1.0F : (float)plan->read_scale) * 3.85F;
}

/* The odds grow with the eighth power of the lead, which needs no call of exp and so is the same on
 * every machine. A tie, as for a blank frame, gives 0. */
static inline float kn_confidence(const kn_plan *plan, bool learning, kn_result result) {
    float lead = (float)result.best - (float)result.second;
    float growth = 1 + lead / (kn_confidence_unit(plan, learning) * (float)(result.active + 1));
    growth *= growth;
    growth *= growth;
    growth *= growth;
    return lead > 0 ? 1 - 2 / (2 + growth) : 0;
}

#endif
