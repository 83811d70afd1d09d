/* JSON beside Jansson: parsing that tells bad text from a want of memory, text that is written by
 * hand because it goes with every answer, and bytes in the padded base64 of RFC 4648. */
#ifndef KN_NET_WIRE_JSON_H
#define KN_NET_WIRE_JSON_H

#include <jansson.h>

#include "net/wire/wire.h"

/* With 17 digits, a reading of 12.3 would be written as 12.300000000000001. */
#define KN_JSON_FLAGS (JSON_COMPACT | JSON_REAL_PRECISION(15))

/* KN_ERR_MEMORY, or KN_ERR_FORMAT with a message that starts with `what`. */
kn_status kn_json_parse(kn_view text, const char *what, json_t **json, kn_error *error);

/* An object's member, or "" if that is no string. */
static inline const char *kn_text_in(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

/* These two take the object over. One that is NULL makes the text fail. The second writes a comma
 * and the members, into an object that is open. */
void kn_json_add(kn_bytes *text, json_t *object);
void kn_json_add_members(kn_bytes *text, json_t *object);

void kn_json_add_number(kn_bytes *text, const char *before, uint64_t number);

/* A string without its quotes, and as a value: NULL when out of memory. */
void kn_base64_add(kn_bytes *text, const void *data, size_t size);
json_t *kn_base64_string(const void *data, size_t size);

/* How many bytes `text`, which may be NULL, holds if it is valid. */
size_t kn_base64_size(const char *text);

/* False unless `text`, which may be NULL, holds exactly `size` bytes. */
bool kn_base64_read(const char *text, uint8_t *data, size_t size);

#endif
