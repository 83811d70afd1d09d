/* Parsing JSON, and telling bad text from a want of memory. */
#ifndef KN_NET_WIRE_JSON_H
#define KN_NET_WIRE_JSON_H

#include <jansson.h>

#include "net/wire/wire.h"

/* KN_ERR_MEMORY, or KN_ERR_FORMAT with a message that starts with `what`. */
kn_status kn_json_parse(kn_view text, const char *what, json_t **json, kn_error *error);

#endif
