/* Writes an LZ4 frame in small checksummed blocks, from a thread of its own. */
#ifndef KN_PIPELINE_RECORD_BLOCK_WRITER_H
#define KN_PIPELINE_RECORD_BLOCK_WRITER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kenyon/status.h"

#define KN_BLOCK_BYTES 65536
#define KN_FLUSH_MS 200

typedef struct kn_block_writer kn_block_writer;

/* `head` is the first block, and is in the file when this returns. A writer that `is_durable` syncs
 * the file with every flush, and not only at the end. */
kn_status kn_block_writer_open(const char *path, bool is_durable, const void *head,
                               size_t head_size, kn_block_writer **writer, kn_error *error);

/* For a writer that was opened with NULL for its head, and keeps its blocks until this call. With
 * NULL for `head` here too, it fails by `cause`. Any thread may call it, once, before the close. */
void kn_block_writer_begin(kn_block_writer *self, const void *head, size_t head_size,
                           const kn_error *cause);

/* Room is taken and filled between these two. */
void kn_block_writer_lock(kn_block_writer *writer);
void kn_block_writer_unlock(kn_block_writer *writer);

/* Room within one block. It waits while the disk is behind; after a failure the bytes go nowhere.
 */
uint8_t *kn_block_writer_room(kn_block_writer *writer, size_t size);

kn_status kn_block_writer_check(kn_block_writer *writer, kn_error *error);

/* Writes the rest and the end mark, syncs the file, and frees the writer. */
kn_status kn_block_writer_close(kn_block_writer *writer, kn_error *error);

#endif
