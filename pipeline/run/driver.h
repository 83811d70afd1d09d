/* How a frame's true class judges its answer. */
#ifndef KN_PIPELINE_RUN_DRIVER_H
#define KN_PIPELINE_RUN_DRIVER_H

#include <stdbool.h>

#include "kenyon/run.h"

/* Unless it is to teach, the class goes no further than this. */
static inline kn_reward kn_judge_by_class(kn_answer answer, int32_t truth, bool teach) {
    if (truth == KN_NO_LABEL)
        return (kn_reward){answer.sequence, KN_NONE, 0};
    if (teach)
        return (kn_reward){answer.sequence, KN_LABEL, (uint32_t)truth};
    bool is_right = answer.class_index == (uint32_t)truth;
    return (kn_reward){answer.sequence, is_right ? KN_RIGHT : KN_WRONG, 0};
}

#endif
