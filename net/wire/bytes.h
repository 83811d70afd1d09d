/* A buffer that grows. After a failure to grow it takes nothing more, so one check at the end does.
 */
#ifndef KN_NET_WIRE_BYTES_H
#define KN_NET_WIRE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct kn_bytes {
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} kn_bytes;

/* Adds `size` bytes for the caller to fill; NULL when out of memory. */
void *kn_bytes_extend(kn_bytes *bytes, size_t size);

void kn_bytes_add(kn_bytes *bytes, const void *data, size_t size);
void kn_bytes_add_text(kn_bytes *bytes, const char *text);
void kn_bytes_add_number(kn_bytes *bytes, uint64_t number);

/* Empties it, and keeps its memory. */
kn_bytes *kn_bytes_reset(kn_bytes *bytes);
void kn_bytes_free(kn_bytes *bytes);

#endif
