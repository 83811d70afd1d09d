/* Lessons that are learned from buffers of their own. They gather in one of the engine's extra
 * slots, all with frames of one form. */
#ifndef KN_PIPELINE_MODES_LESSONS_H
#define KN_PIPELINE_MODES_LESSONS_H

#include "pipeline/modes/flow.h"

/* Waits until the slot in turn is free, if no lesson is in it yet. */
kn_status kn_lessons_slot(kn_flow *flow, const kn_slot **slot, kn_error *error);

/* Posts the lessons that wait, if any, under sequences from `first`. Every later answer from the
 * learner's own table follows them. */
kn_status kn_lessons_post(kn_flow *flow, uint64_t first, kn_error *error);

#endif
