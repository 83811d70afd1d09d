/* JSON values as they were written. Jansson refuses some that are valid: a number beyond 64 bits or
 * a double's range, and a string with \u0000 or half a surrogate pair. A tag may be any of them. */
#ifndef KN_NET_WIRE_JSON_TEXT_H
#define KN_NET_WIRE_JSON_TEXT_H

#include "net/wire/json.h"

/* The value of an object's last member of that name, or an empty view. These two keep within the
 * text whatever it is, but do not check it. */
kn_view kn_json_member_text(kn_view object, const char *name);

/* Takes the next element off `rest`, which is at first an array. Empty after the last. */
kn_view kn_json_next_element(kn_view *rest);

/* Adds a value without the white space between its tokens. */
void kn_json_add_compact(kn_bytes *text, kn_view value);

/* As kn_json_parse, but within the members "tag", "msg" and "tags", at any depth, what Jansson
 * would refuse becomes some other value. So read those from the text. */
kn_status kn_json_parse_tagged(kn_view text, const char *what, json_t **json, kn_error *error);

#endif
