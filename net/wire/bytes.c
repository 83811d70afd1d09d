#include "net/wire/bytes.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"

enum { LEAST_CAPACITY = 256 };

static bool grow(kn_bytes *bytes, size_t needed) {
    size_t capacity = KN_MAX(needed, KN_MAX(2 * bytes->capacity, LEAST_CAPACITY));
    uint8_t *data = realloc(bytes->data, capacity);
    if (!data)
        return false;
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

void *kn_bytes_extend(kn_bytes *bytes, size_t size) {
    bool is_short = !bytes->data || bytes->size + size > bytes->capacity;
    if (bytes->failed || (is_short && !grow(bytes, bytes->size + size))) {
        bytes->failed = true;
        return NULL;
    }
    bytes->size += size;
    return bytes->data + bytes->size - size;
}

void kn_bytes_add(kn_bytes *bytes, const void *data, size_t size) {
    void *room = kn_bytes_extend(bytes, size);
    if (room && size)
        memcpy(room, data, size);
}

void kn_bytes_add_text(kn_bytes *bytes, const char *text) {
    kn_bytes_add(bytes, text, strlen(text));
}

void kn_bytes_add_number(kn_bytes *bytes, uint64_t number) {
    size_t length = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        length++;
    char *digits = kn_bytes_extend(bytes, length);
    for (; digits && length > 0; number /= 10)
        digits[--length] = (char)('0' + number % 10);
}

kn_bytes *kn_bytes_reset(kn_bytes *bytes) {
    bytes->size = 0;
    bytes->failed = false;
    return bytes;
}

void kn_bytes_free(kn_bytes *bytes) {
    free(bytes->data);
    *bytes = (kn_bytes){0};
}
