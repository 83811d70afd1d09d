/* Bytes within JSON, in the padded base64 of RFC 4648. */
#ifndef KN_NET_WIRE_BASE64_H
#define KN_NET_WIRE_BASE64_H

#include "net/wire/bytes.h"

/* Writes `before`, and then the bytes as a string in quotes. */
void kn_base64_write(kn_bytes *text, const char *before, const void *data, size_t size);

/* False unless `text`, which may be NULL, holds just `size` bytes. */
bool kn_base64_read(const char *text, uint8_t *data, size_t size);

#endif
