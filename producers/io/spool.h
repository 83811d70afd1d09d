/* Bytes that are appended and read back: the first in memory, the rest in an unlinked file. */
#ifndef KN_PRODUCERS_IO_SPOOL_H
#define KN_PRODUCERS_IO_SPOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kenyon/workers.h"

#define KN_MEBIBYTE ((size_t)1 << 20)

/* Zero it and set `allowance`; nothing is taken until the first append. */
typedef struct kn_spool {
    size_t allowance;    /* bytes that may stay in memory */
    kn_workers *workers; /* may be NULL */
    uint64_t size;
    uint8_t *memory;
    size_t capacity; /* of `memory`, which grows up to the allowance */
    bool has_file;
    int descriptor;
} kn_spool;

/* `name` is the input that the bytes came from, for messages. */
kn_status kn_spool_append(kn_spool *spool, const uint8_t *bytes, size_t size, const char *name,
                          kn_error *error);
kn_status kn_spool_read(const kn_spool *spool, uint64_t offset, uint8_t *bytes, size_t size,
                        kn_error *error);

/* Gives back the memory and the file, and leaves the spool empty. */
void kn_spool_clear(kn_spool *spool);

#endif
