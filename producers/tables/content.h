/* Bytes that can be read at any offset, whether they come from a file, a pipe or an archive. */
#ifndef KN_PRODUCERS_TABLES_CONTENT_H
#define KN_PRODUCERS_TABLES_CONTENT_H

#include "producers/io/input.h"
#include "producers/io/spool.h"

/* The most that is unpacked, or kept from a pipe, for one array or table. */
#define KN_MAX_UNPACKED (UINT64_C(4) << 30)

typedef struct kn_content {
    const char *name;
    kn_stop *stop;
    kn_input *input; /* not owned; NULL if the content is only what was appended */
    bool copies;     /* it is read from `copy`, which follows the input as far as is asked */
    kn_spool copy;
} kn_content;

/* With `in_order`, gzip is not copied, since going back is rare. */
kn_content kn_content_of(kn_input *input, bool in_order);
kn_content kn_content_empty(const kn_content *beside);
void kn_content_clear(kn_content *content);

kn_status kn_content_check_size(const char *name, uint64_t size, kn_error *error);
kn_status kn_content_append(kn_content *content, const uint8_t *bytes, size_t size,
                            kn_error *error);

/* Reads a pipe or gzip to its end. Not for content that is read in order. */
kn_status kn_content_measure(kn_content *content, uint64_t *size, kn_error *error);

/* Gives 1 to `most` bytes, or KN_ENDED. */
kn_status kn_content_read_some(kn_content *content, uint64_t offset, uint8_t *bytes, size_t most,
                               size_t *got, kn_error *error);

/* All `size` bytes, or an error that says that the file is cut off. */
kn_status kn_content_read(kn_content *content, uint64_t offset, uint8_t *bytes, size_t size,
                          kn_error *error);

#endif
