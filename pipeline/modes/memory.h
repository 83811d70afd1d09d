/* Against forgetting: the learner stores rewarded frames, and replays them. Which and when follows
 * from the lessons and their order alone. */
#ifndef KN_PIPELINE_MODES_MEMORY_H
#define KN_PIPELINE_MODES_MEMORY_H

#include "pipeline/modes/flow.h"

/* Stored frames are replayed once in so many lessons, shortly before the place of a tick, so that
 * the average sees weights that have just been reminded. */
enum { KN_REPLAY_PERIOD = 512, KN_REPLAY_PLACE = 496 };

/* The first place after `sequence` where stored frames are replayed. */
static inline uint64_t kn_next_replay(const kn_flow *flow, uint64_t sequence) {
    uint64_t since = (sequence + KN_REPLAY_PERIOD - KN_REPLAY_PLACE) % KN_REPLAY_PERIOD;
    return flow->settings->stored_frames ? sequence - since + KN_REPLAY_PERIOD : UINT64_MAX;
}

/* False while kn_memory_note would do nothing. */
static inline bool kn_memory_is_active(const kn_flow *flow) {
    return flow->settings->stored_frames || (flow->settings->explore && flow->unproven_classes);
}

/* Takes in a reward's lesson, for the stored frames and for exploration. */
void kn_memory_note(kn_flow *flow, const uint8_t *frame, bool is_packed, kn_lesson lesson);

/* Takes back the frame of a lesson that has been amended. */
void kn_memory_withdraw(kn_flow *flow, kn_example example);

/* Whether the model makes up frames of its digits, as the bundled one does. */
bool kn_memory_draws_digits(const kn_flow *flow);

/* Such a frame, packed. Gives its class. */
int16_t kn_memory_draw_digit(const kn_flow *flow, uint64_t number, uint8_t *packed);

/* Teaches stored frames, under no sequence of the learner's. No other lesson may wait. */
kn_status kn_memory_replay(kn_flow *flow, kn_error *error);

#endif
