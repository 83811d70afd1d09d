#include "net/wire/json.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"

/* Jansson 2.14 reports a failed allocation as bad syntax, or drops a character and goes on. Only
 * errno tells, and reading a number clears that; so it gets a byte at a time, with a look between.
 */
typedef struct byte_reader {
    kn_view rest;
    bool is_starved;
} byte_reader;

static size_t read_byte(void *buffer, size_t room, void *context) {
    (void)room;
    byte_reader *self = context;
    self->is_starved |= errno == ENOMEM;
    if (self->is_starved || self->rest.size == 0)
        return 0;
    *(uint8_t *)buffer = *self->rest.data++;
    self->rest.size--;
    return 1;
}

kn_status kn_json_parse(kn_view text, const char *what, json_t **json, kn_error *error) {
    byte_reader self = {text, false};
    json_error_t fault;
    errno = 0;
    *json = json_load_callback(read_byte, &self, 0, &fault);
    if (!self.is_starved && errno != ENOMEM)
        return *json ? KN_OK
                     : KN_FAIL(error, KN_ERR_FORMAT, "%s is not valid JSON: %s", what, fault.text);
    json_decref(*json);
    *json = NULL;
    return KN_FAIL_MEMORY(error, "a message");
}

static int add_dumped(const char *data, size_t size, void *text) {
    kn_bytes_add(text, data, size);
    return 0;
}

static void dump(kn_bytes *text, json_t *object, size_t flags) {
    if (json_dump_callback(object, add_dumped, text, KN_JSON_FLAGS | flags) != 0)
        text->failed = true;
    json_decref(object);
}

void kn_json_add(kn_bytes *text, json_t *object) {
    dump(text, object, 0);
}

void kn_json_add_members(kn_bytes *text, json_t *object) {
    kn_bytes_add_text(text, ",");
    dump(text, object, JSON_EMBED);
}

void kn_json_add_number(kn_bytes *text, const char *before, uint64_t number) {
    kn_bytes_add_text(text, before);
    kn_bytes_add_number(text, number);
}

/* --- Base64 --- */

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static size_t length_of(size_t size) {
    return (size + 2) / 3 * 4;
}

void kn_base64_add(kn_bytes *text, const void *data, size_t size) {
    const uint8_t *bytes = data;
    char *out = kn_bytes_extend(text, length_of(size));
    for (size_t at = 0; out && at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < size ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *out++ = at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=';
    }
}

json_t *kn_base64_string(const void *data, size_t size) {
    kn_bytes text = {0};
    kn_base64_add(&text, data, size);
    json_t *string = text.failed ? NULL : json_stringn_nocheck((const char *)text.data, text.size);
    kn_bytes_free(&text);
    return string;
}

bool kn_base64_read(const char *text, uint8_t *data, size_t size) {
    size_t used = (4 * size + 2) / 3, padding = length_of(size) - used;
    if (!text || strspn(text, digits) != used || strcmp(text + used, &"=="[2 - padding]) != 0)
        return false;
    for (uint32_t bits = 0, count = 0; used > 0; used--) {
        bits = bits << 6 | (uint32_t)(strchr(digits, *text++) - digits);
        count += 6;
        if (count >= 8)
            *data++ = (uint8_t)(bits >> (count -= 8));
    }
    return true;
}

size_t kn_base64_size(const char *text) {
    return text ? strcspn(text, "=") * 3 / 4 : 0;
}
