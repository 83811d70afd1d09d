/* A gzip file's content, in a queue of blocks that a worker may fill ahead of the reader. */
#ifndef KN_PRODUCERS_IO_GUNZIP_H
#define KN_PRODUCERS_IO_GUNZIP_H

#include "producers/io/gzip_stream.h"

typedef struct kn_gunzip kn_gunzip;

/* For a file whose magic bytes have been read already. */
kn_status kn_gunzip_open(kn_file *file, kn_gunzip **gunzip, kn_error *error);
void kn_gunzip_close(kn_gunzip *self);

/* Not for pipes. */
void kn_gunzip_rewind(kn_gunzip *self);

/* From now on one of the file's workers keeps so many bytes ready. Nothing happens for a pipe, or
 * with one thread. */
void kn_gunzip_read_ahead(kn_gunzip *self, size_t bytes);

/* As kn_file_read on a pipe. What was inflated before a fault comes before its error. */
kn_status kn_gunzip_read(kn_gunzip *self, uint8_t *bytes, size_t most, bool wait, size_t *got,
                         kn_error *error);

#endif
