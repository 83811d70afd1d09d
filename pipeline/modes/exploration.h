/* A class that is never answered is never rewarded. So while judges say "wrong" and some classes
 * have had few rewards, a share of the unsure frames are answered with one of those, at random.
 *
 * The state goes with the table that a frame is answered from, so timing has no say. */
#ifndef KN_PIPELINE_MODES_EXPLORATION_H
#define KN_PIPELINE_MODES_EXPLORATION_H

#include "pipeline/modes/flow.h"

/* Takes in a reward's lesson, in the learner's order. */
void kn_exploration_note(kn_flow *flow, kn_lesson lesson);

/* Changes some answers of a span that is being polled, and the results that rewards go by. */
void kn_explore(kn_flow *flow, const kn_asked_span *asked, kn_answer *answers);

#endif
