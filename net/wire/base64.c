#include "net/wire/base64.h"

#include <string.h>

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static size_t length_of(size_t size) {
    return (size + 2) / 3 * 4;
}

void kn_base64_write(kn_bytes *text, const char *before, const void *data, size_t size) {
    const uint8_t *bytes = data;
    kn_bytes_add_text(text, before);
    kn_bytes_add_text(text, "\"");
    char *out = kn_bytes_extend(text, length_of(size));
    for (size_t at = 0; out && at < size; at += 3) {
        uint32_t group = 0;
        for (size_t i = 0; i < 3; i++)
            group = group << 8 | (at + i < size ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *out++ = at + i <= size ? digits[group >> (18 - 6 * i) & 63] : '=';
    }
    kn_bytes_add_text(text, "\"");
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
