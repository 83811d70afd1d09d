/* Notices when rewards make a live learner forget what it knew.
 *
 * It keeps a test set of frames that were rewarded, and answered so, before the recent rewards, and
 * scores the weights on it whenever judges have contradicted enough answers. */
#ifndef KN_PIPELINE_MODES_GUARD_H
#define KN_PIPELINE_MODES_GUARD_H

#include "pipeline/modes/flow.h"

typedef struct kn_collapse_guard kn_collapse_guard;

typedef struct kn_collapse {
    uint32_t judge;            /* who is responsible */
    uint32_t right, tested;    /* of the test set */
    const kn_model *last_good; /* NULL unless the guard acts */
} kn_collapse;

/* Before the rewards that it is to watch. It starts the test set from the stored frames. */
kn_status kn_collapse_guard_start(kn_flow *flow, kn_collapse_guard **guard, kn_error *error);

/* NULL is ignored. */
void kn_collapse_guard_free(kn_collapse_guard *guard);

/* After a reward has been taken that is KN_RIGHT, KN_WRONG or KN_LABEL. */
void kn_collapse_guard_note(kn_collapse_guard *guard, kn_flow *flow, uint32_t judge,
                            kn_reward reward);

/* After a run of rewards. It gives KN_OK for a collapse, and KN_AGAIN if all is well. */
kn_status kn_collapse_guard_check(kn_collapse_guard *guard, kn_flow *flow, kn_collapse *collapse,
                                  kn_error *error);

/* After a collapse: the weights, whether they have been restored or not, now count as good. */
kn_status kn_collapse_guard_resume(kn_collapse_guard *guard, kn_flow *flow, kn_error *error);

#endif
