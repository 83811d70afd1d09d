/* The tags in a JSON header: as numbers, and as text where a number does not say all. */
#ifndef KN_NET_SERVER_FRAMES_TAGS_H
#define KN_NET_SERVER_FRAMES_TAGS_H

#include "net/wire/json.h"

enum { KN_MOST_TAG_BYTES = 256 };

/* Adds to `texts` the tag as JSON and a zero byte, or only that byte if `number` says all. */
kn_status kn_tag_read(kn_view written, uint64_t *number, kn_bytes *texts, kn_error *error);

#endif
