#include "net/wire/json_text.h"

#include <string.h>

#include "base/arith.h"
#include "base/error.h"

static bool is_among(uint8_t byte, const char *set) {
    return byte && strchr(set, byte);
}

static bool is_space(uint8_t byte) {
    return is_among(byte, " \t\n\r");
}

static kn_view take(kn_view *rest, size_t size) {
    kn_view taken = {rest->data, KN_MIN(size, rest->size)};
    *rest = (kn_view){rest->data + taken.size, rest->size - taken.size};
    return taken;
}

/* A string, a mark, or a number or word. Empty at the end. */
static kn_view next_token(kn_view *rest) {
    static const char marks[] = "{}[],:\"";
    while (rest->size && is_space(*rest->data))
        take(rest, 1);
    const uint8_t *text = rest->data;
    size_t size = 1;
    if (rest->size && *text == '"') {
        while (size < rest->size && text[size] != '"')
            size += text[size] == '\\' ? 2 : 1;
        return take(rest, size + 1);
    }
    while (size < rest->size && !is_among(*text, marks) && !is_among(text[size], marks) &&
           !is_space(text[size]))
        size++;
    return take(rest, size);
}

static bool starts_with(kn_view token, const char *set) {
    return token.size && is_among(*token.data, set);
}

static kn_view next_value(kn_view *rest) {
    kn_view first = next_token(rest);
    for (size_t depth = starts_with(first, "{["); depth > 0 && rest->size;) {
        kn_view token = next_token(rest);
        depth = depth + starts_with(token, "{[") - starts_with(token, "}]");
    }
    return (kn_view){first.data, (size_t)(rest->data - first.data)};
}

static bool is_key(kn_view token, const char *name) {
    size_t length = strlen(name);
    if (!starts_with(token, "\""))
        return false;
    if (!memchr(token.data, '\\', token.size))
        return token.size == length + 2 && memcmp(token.data + 1, name, length) == 0;
    json_t *key = json_loadb((const char *)token.data, token.size, JSON_DECODE_ANY, NULL);
    bool is_same = key && strcmp(json_string_value(key), name) == 0;
    json_decref(key);
    return is_same;
}

kn_view kn_json_member_text(kn_view object, const char *name) {
    kn_view found = {object.data, 0};
    while (starts_with(next_token(&object), "{,")) {
        kn_view key = next_token(&object);
        next_token(&object);
        kn_view value = next_value(&object);
        if (is_key(key, name))
            found = value;
    }
    return found;
}

kn_view kn_json_next_element(kn_view *rest) {
    kn_view value = starts_with(next_token(rest), "[,") ? next_value(rest) : take(rest, 0);
    return starts_with(value, "]") ? take(rest, 0) : value;
}

void kn_json_add_compact(kn_bytes *text, kn_view value) {
    for (kn_view token; (token = next_token(&value)).size;)
        kn_bytes_add(text, token.data, token.size);
}

/* --- Masking. It leaves bad JSON bad. --- */

/* Of each run of digits two stay, which is enough to show a leading zero. */
static void add_short_number(kn_bytes *masked, kn_view number) {
    for (size_t at = 0, run = 0; at < number.size; at++) {
        run = is_among(number.data[at], "0123456789") ? run + 1 : 0;
        if (run <= 2)
            kn_bytes_add(masked, number.data + at, 1);
    }
}

/* \uXXXX becomes \u1XXX. */
static void add_plain_string(kn_bytes *masked, kn_view string) {
    uint8_t *copy = kn_bytes_extend(masked, string.size);
    if (!copy)
        return;
    memcpy(copy, string.data, string.size);
    for (size_t at = 0; at + 2 < string.size; at += copy[at] == '\\' ? 2 : 1)
        if (copy[at] == '\\' && copy[at + 1] == 'u' && is_among(copy[at + 2], "0dD"))
            copy[at + 2] = '1';
}

static void add_masked_value(kn_bytes *masked, kn_view value) {
    for (kn_view token; (token = next_token(&value)).size; kn_bytes_add_text(masked, " "))
        (starts_with(token, "\"") ? add_plain_string : add_short_number)(masked, token);
}

static void mask_tags(kn_bytes *masked, kn_view rest) {
    for (kn_view token, key = {0}; (token = next_token(&rest)).size; key = token) {
        kn_bytes_add(masked, token.data, token.size);
        kn_bytes_add_text(masked, " ");
        if (*token.data == ':' && (is_key(key, "tag") || is_key(key, "msg") || is_key(key, "tags")))
            add_masked_value(masked, next_value(&rest));
    }
}

kn_status kn_json_parse_tagged(kn_view text, const char *what, json_t **json, kn_error *error) {
    kn_status status = kn_json_parse(text, what, json, error);
    if (status != KN_ERR_FORMAT)
        return status;
    kn_bytes masked = {0};
    mask_tags(&masked, text);
    status = masked.failed ? KN_FAIL_MEMORY(error, "a message")
                           : kn_json_parse((kn_view){masked.data, masked.size}, what, json, error);
    kn_bytes_free(&masked);
    return status;
}
