/* Rewards for a whole reading. They come to rewards for its digits and, with the true text, to
 * lessons for the detector. */
#ifndef KN_NET_SERVER_CORRECTIONS_H
#define KN_NET_SERVER_CORRECTIONS_H

#include "net/server/rewards.h"

/* Whether a reward's id is a reading's. */
bool kn_names_a_reading(const json_t *request);

kn_status kn_reward_reading(kn_rewards *self, kn_requester requester, const json_t *request,
                            kn_error *error);

#endif
