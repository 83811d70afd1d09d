/* Inflates a gzip file of one or more members, and checks each one's CRC and length. */
#ifndef KN_PRODUCERS_IO_GZIP_STREAM_H
#define KN_PRODUCERS_IO_GZIP_STREAM_H

#include "producers/io/file.h"

#define KN_GZIP_MAGIC_BYTES 2

/* ISA-L inflates up to 64 KiB ahead, and at a fault it drops what did not fit the caller's room. */
#define KN_LEAST_INFLATED ((size_t)66 << 10)

typedef struct kn_gzip_stream kn_gzip_stream;

bool kn_is_gzip(const uint8_t *head, size_t size);

/* For a file whose magic bytes have been read. NULL when out of memory; end it with free. */
kn_gzip_stream *kn_gzip_stream_open(kn_file *file);

/* Not for pipes. */
void kn_gzip_stream_rewind(kn_gzip_stream *self);

/* As kn_file_read on a pipe, for room of KN_LEAST_INFLATED or more. What was inflated before a
 * fault comes before its error. */
kn_status kn_gzip_stream_read(kn_gzip_stream *self, uint8_t *bytes, size_t most, bool wait,
                              size_t *got, kn_error *error);

#endif
