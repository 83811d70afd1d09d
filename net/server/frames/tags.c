#include "net/server/frames/tags.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "net/wire/json_text.h"

/* imagezmq's `msg` is most often text, so "17" counts as 17 for a judge that wants a number. One
 * that is too large comes out as KN_NO_TAG. */
static uint64_t number_of(const char *json) {
    const char *text = json + (*json == '"');
    size_t digits = strspn(text, "0123456789");
    bool is_number = digits > 0 && strcmp(text + digits, *json == '"' ? "\"" : "") == 0;
    return is_number ? strtoull(text, NULL, 10) : KN_NO_TAG;
}

/* Many writers escape all but ASCII, which makes a tag longer than it need be. */
static void shorten(kn_view written, kn_bytes *texts, size_t start) {
    char shorter[KN_MOST_TAG_BYTES];
    json_t *tag = json_loadb((const char *)written.data, written.size, JSON_DECODE_ANY, NULL);
    size_t size = json_dumpb(tag, shorter, sizeof shorter, JSON_ENCODE_ANY | JSON_COMPACT);
    json_decref(tag);
    if (size == 0 || size > sizeof shorter)
        return;
    texts->size = start;
    kn_bytes_add(texts, shorter, size);
}

kn_status kn_tag_read(kn_view written, uint64_t *number, kn_bytes *texts, kn_error *error) {
    size_t start = texts->size;
    kn_json_add_compact(texts, written);
    if (texts->size - start > KN_MOST_TAG_BYTES)
        shorten(written, texts, start);
    size_t size = texts->size - start;
    kn_bytes_add(texts, "", 1);
    if (texts->failed)
        return KN_FAIL_MEMORY(error, "a tag");
    if (size > KN_MOST_TAG_BYTES)
        return KN_FAIL(error, KN_ERR_LIMIT, "a tag may take %d bytes as JSON, not %zu",
                       KN_MOST_TAG_BYTES, size);
    char *text = (char *)texts->data + start;
    *number = number_of(text);
    if (*number != KN_NO_TAG && *text != '"') {
        *text = '\0';
        texts->size = start + 1;
    }
    return KN_OK;
}
