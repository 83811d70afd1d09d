/* What rehearsal and replay need of live mode. These take a flow in that mode. */
#ifndef KN_PIPELINE_MODES_LIVE_H
#define KN_PIPELINE_MODES_LIVE_H

#include "pipeline/modes/flow.h"

/* A frame that is kept, as it was answered. */
kn_example kn_live_answered(const kn_flow *flow, uint64_t sequence);

/* False unless the frame is still kept, and a reward has given it a class. */
bool kn_live_recall(const kn_flow *flow, uint64_t sequence, kn_example *example);

/* Rehearsal distorts frames, so it has a small sample of its own, in one form that is the same on
 * every back end: packed if the planes keep frames so, and otherwise pixels. */
const kn_examples *kn_live_examples(const kn_flow *flow);
void kn_example_store(const kn_flow *flow, kn_example example, void *stored);
void kn_example_draw(const kn_plan *plan, const void *stored, uint8_t *frame);

/* The learner's sequence for the next lesson. */
uint64_t kn_live_next_lesson(const kn_flow *flow);

kn_status kn_live_add_lesson(kn_flow *flow, const uint8_t *frame, bool is_packed, kn_lesson lesson,
                             kn_lesson_note note, kn_error *error);

/* Goes on from a model, while the engine is idle. */
kn_status kn_live_load(kn_flow *flow, const kn_model *model, kn_error *error);

#endif
