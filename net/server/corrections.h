/* Rewards for a whole reading. They come to rewards for its digits and, with the true text, to
 * lessons for the detector. */
#ifndef KN_NET_SERVER_CORRECTIONS_H
#define KN_NET_SERVER_CORRECTIONS_H

#include "net/server/rewards.h"

bool kn_is_reading_id(const char *id);

/* `text` is the true reading, or NULL for a `verdict` alone. */
kn_status kn_reward_reading(kn_rewards *self, kn_requester requester, const char *id,
                            const char *text, uint32_t verdict, kn_error *error);

#endif
