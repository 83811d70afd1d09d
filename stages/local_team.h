/* The `local` rule on several threads, with one thread's bits. Each helper owns a slice of the
 * cells.
 *
 * For a block of frames, every slice is scored on the weights as they are, and each pair of frames
 * gets its count of shared active cells. A lesson moves a later frame's scores by just that count,
 * so the leader can then decide the whole block in order, and the slices apply it. */
#ifndef KN_STAGES_LOCAL_TEAM_H
#define KN_STAGES_LOCAL_TEAM_H

#include "stages/network.h"

enum { KN_TEAM_FRAMES = 128 }; /* a shorter span is not worth gathering a team for */

typedef struct kn_team kn_team;

/* How many of an engine's threads should learn together; 1 for no team. */
uint32_t kn_team_size(const kn_plan *plan, uint32_t threads);

/* NULL when out of memory; end it with kn_free. */
kn_team *kn_team_open(const kn_plan *plan, uint32_t members);

/* A rule's `learn`, and the copy to the span's table. It is called once for each member, and for
 * member 0 first. That one leads, and does the share of any who come late, so they need not run
 * together. */
void kn_team_learn(kn_team *team, uint32_t member, const kn_learner *learner, kn_span span,
                   const uint32_t *activity, const kn_lesson *lessons);

#endif
