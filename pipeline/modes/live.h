/* What rehearsal and replay need of live mode. These take a flow in that mode. */
#ifndef KN_PIPELINE_MODES_LIVE_H
#define KN_PIPELINE_MODES_LIVE_H

#include "pipeline/modes/flow.h"

/* A frame that is kept, as it was answered. */
kn_example kn_live_answered(const kn_flow *flow, uint64_t sequence);

/* False unless the frame is still kept, and a reward has given it a class. */
bool kn_live_recall(const kn_flow *flow, uint64_t sequence, kn_example *example);

/* The stored frames, or a small sample of this run if the model stores none. */
const kn_examples *kn_live_examples(const kn_flow *flow);

/* The learner's sequence for the next lesson. */
uint64_t kn_live_next_lesson(const kn_flow *flow);

kn_status kn_live_add_lesson(kn_flow *flow, const uint8_t *frame, bool is_packed, kn_lesson lesson,
                             kn_lesson_note note, kn_error *error);

/* Goes on from a model, while the engine is idle. */
kn_status kn_live_load(kn_flow *flow, const kn_model *model, kn_error *error);

#endif
