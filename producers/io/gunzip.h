/* Inflates a gzip file of one or more members, and checks each one's CRC and length. */
#ifndef KN_PRODUCERS_IO_GUNZIP_H
#define KN_PRODUCERS_IO_GUNZIP_H

#include "producers/io/file.h"

#define KN_GZIP_MAGIC_BYTES 2

typedef struct kn_gunzip kn_gunzip;

bool kn_is_gzip(const uint8_t *head, size_t size);

/* For a file whose magic bytes have been read already. */
kn_status kn_gunzip_open(kn_file *file, kn_gunzip **gunzip, kn_error *error);
void kn_gunzip_close(kn_gunzip *gunzip);

/* Not for pipes. */
void kn_gunzip_rewind(kn_gunzip *gunzip);

/* As kn_file_read on a pipe. What was inflated before a fault comes before its error. */
kn_status kn_gunzip_read(kn_gunzip *gunzip, uint8_t *bytes, size_t most, bool wait, size_t *got,
                         kn_error *error);

#endif
