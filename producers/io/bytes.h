/* Unsigned numbers of 1 to 8 bytes, as files hold them. */
#ifndef KN_PRODUCERS_IO_BYTES_H
#define KN_PRODUCERS_IO_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t kn_number_at(const uint8_t *bytes, size_t size, bool big_endian) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[big_endian ? i : size - 1 - i];
    return value;
}

static inline uint32_t kn_little16(const uint8_t *bytes) {
    return (uint32_t)kn_number_at(bytes, 2, false);
}

static inline uint32_t kn_little32(const uint8_t *bytes) {
    return (uint32_t)kn_number_at(bytes, 4, false);
}

/* `magic` is a string literal, which may hold zeros. */
#define KN_STARTS_WITH(bytes, size, magic)                                                         \
    ((size) >= sizeof(magic) - 1 && memcmp(bytes, magic, sizeof(magic) - 1) == 0)

#endif
