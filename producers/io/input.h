/* A file's content, gzipped or not, read by offset in whole records. */
#ifndef KN_PRODUCERS_IO_INPUT_H
#define KN_PRODUCERS_IO_INPUT_H

#include "kenyon/network.h"
#include "producers/io/gunzip.h"

#define KN_MAX_RECORD ((size_t)KN_MAX_SIDE * KN_MAX_SIDE)
#define KN_HEAD_BYTES 16

typedef struct kn_input {
    kn_file file;
    kn_gunzip *gunzip;           /* NULL for plain content */
    uint8_t head[KN_HEAD_BYTES]; /* the content's start, which tells its kind */
    size_t head_size;            /* at least 1 */
    uint64_t position;           /* how far reading has come */
    /* The bytes just before `position` that are still wanted: the head, or part of a record. */
    uint8_t recent[KN_MAX_RECORD];
    size_t recent_size;
    kn_error end; /* the end or the fault that lies at `position`, once it has been met */
} kn_input;

/* Waits for the head. An empty file is an error. */
kn_status kn_input_open(const char *path, kn_stop *stop, kn_input **input, kn_error *error);
void kn_input_close(kn_input *input);

/* True if every offset is as quick to read as the next, and `file.size` is the content's. */
bool kn_input_is_direct(const kn_input *input);

/* Before any read: copies out the first `most` bytes, up to KN_MAX_RECORD, and consumes none. It
 * gives fewer at the end, or at a fault, which a read will then report. */
size_t kn_input_peek(kn_input *input, uint8_t *bytes, size_t most);

/* Gives 1 to `capacity` records of `size` bytes from `offset` on, or KN_ENDED if not one is left.
 * A pipe waits for the first record only, and cannot go back. Gzip goes back by starting again. */
kn_status kn_input_read(kn_input *input, uint64_t offset, size_t size, uint8_t *records,
                        size_t capacity, size_t *count, kn_error *error);

#endif
