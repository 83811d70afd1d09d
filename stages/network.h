/* The table of a network's settings, which serves limits, text and the model file. */
#ifndef KN_STAGES_NETWORK_H
#define KN_STAGES_NETWORK_H

#include "kenyon/network.h"

/* The index-th setting as 64 bits: an integer's value, or a real's IEEE pattern. */
uint64_t kn_setting_bits(const kn_network *network, size_t index);
void kn_setting_from_bits(kn_network *network, size_t index, uint64_t bits);

/* Copies the caller's settings over the defaults, and checks them. */
kn_status kn_network_take(kn_network *ours, const kn_network *theirs, kn_error *error);

#endif
