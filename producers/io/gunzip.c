#include "producers/io/gunzip.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/system.h"
#include "queue/workers.h"

/* A reader's own blocks stay in its cache. A worker's are huge pages, since the faults of small
 * ones would take as long as the inflating. */
#define SMALL_BLOCK ((size_t)1 << 17)
#define LARGE_BLOCK ((size_t)1 << 21)

typedef struct block {
    struct block *next;
    size_t capacity, size, taken;
    uint8_t bytes[];
} block;

struct kn_gunzip {
    kn_work work;
    kn_file *file;
    kn_gzip_stream *stream; /* for the thread that has set `is_inflating` */

    pthread_mutex_t mutex; /* guards all below, but only the reader takes blocks away */
    pthread_cond_t inflated;
    block *first, *last, *spare;
    size_t queued, ahead; /* bytes */
    bool is_inflating;
    kn_error end; /* what follows the last block, once it is known */
};

static block *take_block(kn_gunzip *self, size_t bytes) {
    block *taken = self->spare;
    self->spare = NULL;
    if (taken && taken->capacity + sizeof *taken >= bytes)
        return taken;
    free(taken);
    taken = bytes == LARGE_BLOCK ? aligned_alloc(bytes, bytes) : malloc(bytes);
    if (taken && bytes == LARGE_BLOCK)
        madvise(taken, bytes, MADV_HUGEPAGE);
    if (taken)
        taken->capacity = bytes - sizeof *taken;
    return taken;
}

/* A pipe gives what has come, and its waits are not counted as work. */
static void fill(kn_gunzip *self, block *room, bool wait, uint32_t worker, kn_error *end) {
    kn_workers *workers = self->file->pipe ? NULL : self->file->workers;
    uint64_t entered_at = kn_workers_enter(workers, KN_WORK_INFLATE);
    room->next = NULL;
    room->size = room->taken = 0;
    do {
        size_t got;
        end->status = kn_gzip_stream_read(self->stream, room->bytes + room->size,
                                          room->capacity - room->size, wait, &got, end);
        room->size += got;
    } while (end->status == KN_OK && !self->file->pipe &&
             room->capacity - room->size >= KN_LEAST_INFLATED);
    kn_workers_leave(workers, KN_WORK_INFLATE, worker, entered_at);
}

/* Called and returns with the mutex held. False when out of memory. */
static bool add_block(kn_gunzip *self, size_t bytes, bool wait, uint32_t worker) {
    block *added = take_block(self, bytes);
    if (!added)
        return false;
    kn_error end;
    self->is_inflating = true;
    pthread_mutex_unlock(&self->mutex);
    fill(self, added, wait, worker, &end);
    pthread_mutex_lock(&self->mutex);
    self->is_inflating = false;
    if (end.status != KN_OK)
        self->end = end;
    *(self->first ? &self->last->next : &self->first) = added;
    self->last = added;
    self->queued += added->size;
    pthread_cond_signal(&self->inflated);
    return true;
}

static bool wants_more(const kn_gunzip *self) {
    return self->queued < self->ahead && self->end.status == KN_OK && !self->is_inflating;
}

static void inflate_ahead(kn_work *work, uint32_t worker) {
    kn_gunzip *self = (kn_gunzip *)work;
    pthread_mutex_lock(&self->mutex);
    while (wants_more(self) && add_block(self, LARGE_BLOCK, true, worker))
        continue;
    pthread_mutex_unlock(&self->mutex);
}

static void unlock_and_top_up(kn_gunzip *self) {
    bool is_wanted = wants_more(self);
    pthread_mutex_unlock(&self->mutex);
    if (is_wanted)
        kn_workers_post(self->file->workers, &self->work);
}

void kn_gunzip_read_ahead(kn_gunzip *self, size_t bytes) {
    if (self->file->pipe || kn_workers_threads(self->file->workers) == 1)
        return;
    pthread_mutex_lock(&self->mutex);
    self->ahead = bytes;
    unlock_and_top_up(self);
}

kn_status kn_gunzip_open(kn_file *file, kn_gunzip **gunzip, kn_error *error) {
    kn_gunzip *self = malloc(sizeof *self);
    kn_gzip_stream *stream = self ? kn_gzip_stream_open(file) : NULL;
    if (!stream) {
        free(self);
        return KN_FAIL_MEMORY(error, "gzip");
    }
    *self = (kn_gunzip){{.run = inflate_ahead}, file, stream, .mutex = PTHREAD_MUTEX_INITIALIZER};
    kn_condition_init(&self->inflated);
    *gunzip = self;
    return KN_OK;
}

static void stop_and_empty(kn_gunzip *self) {
    pthread_mutex_lock(&self->mutex);
    self->ahead = 0;
    pthread_mutex_unlock(&self->mutex);
    if (self->file->workers)
        kn_workers_cancel(self->file->workers, &self->work);
    for (block *each; (each = self->first); free(each))
        self->first = each->next;
    self->queued = 0;
}

void kn_gunzip_close(kn_gunzip *self) {
    if (!self)
        return;
    stop_and_empty(self);
    free(self->spare);
    free(self->stream);
    pthread_cond_destroy(&self->inflated);
    pthread_mutex_destroy(&self->mutex);
    free(self);
}

void kn_gunzip_rewind(kn_gunzip *self) {
    size_t ahead = self->ahead;
    stop_and_empty(self);
    kn_gzip_stream_rewind(self->stream);
    self->end.status = KN_OK;
    kn_gunzip_read_ahead(self, ahead);
}

/* A file that has been read keeps no block, since a source may have thousands. */
static void drop_first(kn_gunzip *self) {
    block *spent = self->first;
    self->first = spent->next;
    free(self->spare);
    self->spare = self->end.status == KN_OK ? spent : NULL;
    if (!self->spare)
        free(spent);
}

/* With the mutex held. If it gives KN_OK, the first block is empty only for a pipe that has nothing
 * yet. */
static kn_status await_block(kn_gunzip *self, bool wait, kn_error *error) {
    while (!self->first || (!self->first->size && self->end.status != KN_OK)) {
        if (self->first)
            drop_first(self);
        else if (self->end.status != KN_OK)
            return self->end.status > KN_ENDED ? kn_error_copy(error, &self->end)
                                               : self->end.status;
        else if (self->is_inflating)
            pthread_cond_wait(&self->inflated, &self->mutex);
        else if (!add_block(self, SMALL_BLOCK, wait, 0))
            return KN_FAIL_MEMORY(error, "gzip");
    }
    return KN_OK;
}

kn_status kn_gunzip_read(kn_gunzip *self, uint8_t *bytes, size_t most, bool wait, size_t *got,
                         kn_error *error) {
    *got = 0;
    pthread_mutex_lock(&self->mutex);
    kn_status status = await_block(self, wait, error);
    block *from = self->first;
    unlock_and_top_up(self);
    KN_TRY(status);
    *got = KN_MIN(most, from->size - from->taken);
    kn_workers_copy(self->file->workers, bytes, from->bytes + from->taken, *got);
    from->taken += *got;
    if (from->taken == from->size) {
        pthread_mutex_lock(&self->mutex);
        self->queued -= from->size;
        drop_first(self);
        pthread_mutex_unlock(&self->mutex);
    }
    return KN_OK;
}
