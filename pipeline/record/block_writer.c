#include "pipeline/record/block_writer.h"

#include <errno.h>
#include <fcntl.h>
#include <lz4frame.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/replace.h"
#include "base/system.h"
#include "producers/recording/lz4_frame.h"

enum { BLOCKS = 64 };

static const LZ4F_preferences_t preferences = {
    .frameInfo = {.blockSizeID = LZ4F_max64KB,
                  .blockMode = LZ4F_blockIndependent,
                  .contentChecksumFlag = LZ4F_contentChecksumEnabled,
                  .blockChecksumFlag = LZ4F_blockChecksumEnabled},
    .autoFlush = 1};

typedef struct block {
    size_t size;
    uint8_t bytes[KN_BLOCK_BYTES];
} block;

struct kn_block_writer {
    char *path;
    int descriptor;
    bool is_durable;
    LZ4F_cctx *context;
    uint8_t *packed;
    size_t packed_room;
    pthread_t thread;

    pthread_mutex_t mutex; /* guards all below, but for the sealed blocks, which are the thread's */
    pthread_cond_t block_sealed, block_written;
    uint64_t sealed, written, synced; /* block number `sealed` is being filled */
    bool has_begun, is_closing;
    kn_error failure;
    block blocks[BLOCKS];
};

static kn_status cannot_write(const kn_block_writer *self, kn_error *error) {
    return KN_FAIL_SYSTEM(error, errno, "%s: cannot write the recording", self->path);
}

/* `size` is what liblz4 returned for its output in `packed`. */
static kn_status write_packed(const kn_block_writer *self, size_t size, kn_error *error) {
    if (kn_lz4_lacks_memory(size))
        return KN_FAIL_MEMORY(error, "a recorder");
    if (LZ4F_isError(size))
        return KN_FAIL(error, KN_ERR_SYSTEM, "%s: cannot compress the recording (%s)", self->path,
                       LZ4F_getErrorName(size));
    for (size_t done = 0; done < size;) {
        ssize_t wrote = write(self->descriptor, self->packed + done, size - done);
        if (wrote < 0 && errno != EINTR)
            return cannot_write(self, error);
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    return KN_OK;
}

static kn_status write_block(const kn_block_writer *self, const void *bytes, size_t size,
                             kn_error *error) {
    return write_packed(
        self,
        LZ4F_compressUpdate(self->context, self->packed, self->packed_room, bytes, size, NULL),
        error);
}

/* A pipe or a device cannot be synced, and need not be. */
static kn_status write_end(const kn_block_writer *self, kn_error *error) {
    KN_TRY(write_packed(
        self, LZ4F_compressEnd(self->context, self->packed, self->packed_room, NULL), error));
    return fsync(self->descriptor) == 0 || errno == EINVAL ? KN_OK : cannot_write(self, error);
}

static block *open_block(kn_block_writer *self) {
    return &self->blocks[self->sealed % BLOCKS];
}

static bool has_free_block(const kn_block_writer *self) {
    return self->sealed - self->written < BLOCKS - 1;
}

static void seal(kn_block_writer *self) {
    self->sealed++;
    open_block(self)->size = 0;
}

static void write_oldest(kn_block_writer *self) {
    const block *oldest = &self->blocks[self->written % BLOCKS];
    kn_error cause;
    if (self->failure.status == KN_OK) {
        pthread_mutex_unlock(&self->mutex);
        kn_status status = write_block(self, oldest->bytes, oldest->size, &cause);
        pthread_mutex_lock(&self->mutex);
        if (status != KN_OK)
            self->failure = cause;
    }
    self->written++;
    pthread_cond_signal(&self->block_written);
}

static void sync_written(kn_block_writer *self) {
    kn_error cause = {0};
    pthread_mutex_unlock(&self->mutex);
    if (fdatasync(self->descriptor) != 0)
        cannot_write(self, &cause);
    if (self->synced == 0)
        kn_sync_folder_of(self->path);
    pthread_mutex_lock(&self->mutex);
    self->synced = self->written;
    if (self->failure.status == KN_OK)
        self->failure = cause;
}

/* Writes all that has come so far. */
static void flush(kn_block_writer *self) {
    if (!has_free_block(self))
        write_oldest(self);
    if (open_block(self)->size > 0)
        seal(self);
    for (uint64_t end = self->sealed; self->written < end;)
        write_oldest(self);
    if (self->is_durable && self->synced < self->written)
        sync_written(self);
}

static void *write_blocks(void *argument) {
    kn_block_writer *self = argument;
    uint64_t flush_at = kn_deadline(KN_FLUSH_MS);
    pthread_mutex_lock(&self->mutex);
    while (!self->has_begun)
        pthread_cond_wait(&self->block_sealed, &self->mutex);
    while (!self->is_closing || self->written < self->sealed || open_block(self)->size > 0) {
        if (self->is_closing || kn_now() >= flush_at) {
            flush_at = kn_deadline(KN_FLUSH_MS);
            flush(self);
        } else if (self->written < self->sealed) {
            write_oldest(self);
        } else {
            kn_condition_wait(&self->block_sealed, &self->mutex, flush_at);
        }
    }
    if (self->failure.status == KN_OK)
        write_end(self, &self->failure);
    pthread_mutex_unlock(&self->mutex);
    return NULL;
}

static void release(kn_block_writer *self) {
    if (self->descriptor >= 0)
        close(self->descriptor);
    LZ4F_freeCompressionContext(self->context);
    pthread_cond_destroy(&self->block_sealed);
    pthread_cond_destroy(&self->block_written);
    pthread_mutex_destroy(&self->mutex);
    free(self->packed);
    free(self->path);
    free(self);
}

static kn_status write_head(const kn_block_writer *self, const void *head, size_t size,
                            kn_error *error) {
    KN_TRY(write_packed(
        self, LZ4F_compressBegin(self->context, self->packed, self->packed_room, &preferences),
        error));
    return write_block(self, head, size, error);
}

void kn_block_writer_begin(kn_block_writer *self, const void *head, size_t head_size,
                           const kn_error *cause) {
    kn_error failure = {0};
    if (head)
        write_head(self, head, head_size, &failure);
    pthread_mutex_lock(&self->mutex);
    self->failure = head ? failure : *cause;
    self->has_begun = true;
    pthread_cond_signal(&self->block_sealed);
    pthread_mutex_unlock(&self->mutex);
}

static kn_status start(kn_block_writer *self, const char *path, const void *head, size_t head_size,
                       kn_error *error) {
    self->path = strdup(path);
    self->packed_room = LZ4F_compressBound(KN_BLOCK_BYTES, &preferences);
    self->packed = malloc(self->packed_room);
    if (!self->path || !self->packed ||
        LZ4F_isError(LZ4F_createCompressionContext(&self->context, LZ4F_VERSION)))
        return KN_FAIL_MEMORY(error, "a recorder");
    self->descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (self->descriptor < 0)
        return cannot_write(self, error);
    self->has_begun = head != NULL;
    if (head)
        KN_TRY(write_head(self, head, head_size, error));
    return kn_thread_start(&self->thread, write_blocks, self, error);
}

kn_status kn_block_writer_open(const char *path, bool is_durable, const void *head,
                               size_t head_size, kn_block_writer **writer, kn_error *error) {
    kn_block_writer *self = calloc(1, sizeof *self);
    if (!self)
        return KN_FAIL_MEMORY(error, "a recorder");
    self->descriptor = -1;
    self->is_durable = is_durable;
    pthread_mutex_init(&self->mutex, NULL);
    kn_condition_init(&self->block_sealed);
    kn_condition_init(&self->block_written);
    sigset_t signals = kn_hold_sigpipe();
    kn_status status = start(self, path, head, head_size, error);
    kn_drop_sigpipe(signals);
    if (status == KN_OK)
        *writer = self;
    else
        release(self);
    return status;
}

void kn_block_writer_lock(kn_block_writer *writer) {
    pthread_mutex_lock(&writer->mutex);
}

void kn_block_writer_unlock(kn_block_writer *writer) {
    pthread_mutex_unlock(&writer->mutex);
}

uint8_t *kn_block_writer_room(kn_block_writer *writer, size_t size) {
    while (open_block(writer)->size + size > KN_BLOCK_BYTES) {
        if (has_free_block(writer)) {
            seal(writer);
            pthread_cond_signal(&writer->block_sealed);
        } else {
            pthread_cond_wait(&writer->block_written, &writer->mutex);
        }
    }
    block *filling = open_block(writer);
    filling->size += size;
    return filling->bytes + filling->size - size;
}

kn_status kn_block_writer_check(kn_block_writer *writer, kn_error *error) {
    pthread_mutex_lock(&writer->mutex);
    kn_status status =
        writer->failure.status == KN_OK ? KN_OK : kn_error_copy(error, &writer->failure);
    pthread_mutex_unlock(&writer->mutex);
    return status;
}

kn_status kn_block_writer_close(kn_block_writer *writer, kn_error *error) {
    pthread_mutex_lock(&writer->mutex);
    writer->is_closing = true;
    pthread_cond_signal(&writer->block_sealed);
    pthread_mutex_unlock(&writer->mutex);
    pthread_join(writer->thread, NULL);
    kn_status status = kn_block_writer_check(writer, error);
    release(writer);
    return status;
}
