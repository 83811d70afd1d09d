#include "producers/io/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/error.h"
#include "queue/workers.h"

static const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

/* These two leave the cause of a failure in errno. */
static bool create_file(kn_spool *spool) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/kenyon-XXXXXX", temporary_folder()) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return false;
    }
    spool->descriptor = mkostemp(path, O_CLOEXEC);
    spool->has_file = spool->descriptor >= 0;
    return spool->has_file && unlink(path) == 0;
}

static bool append_to_file(kn_spool *spool, const uint8_t *bytes, size_t size) {
    if (size && !spool->has_file && !create_file(spool))
        return false;
    for (size_t done = 0; done < size;) {
        ssize_t put = write(spool->descriptor, bytes + done, size - done);
        if (put < 0 && errno != EINTR)
            return false;
        done += (size_t)KN_MAX(put, 0);
    }
    return true;
}

/* How many of `size` bytes from `offset` on belong in memory. */
static size_t memory_share(const kn_spool *spool, uint64_t offset, size_t size) {
    return offset < spool->allowance ? KN_MIN(size, spool->allowance - (size_t)offset) : 0;
}

static bool reserve(kn_spool *spool, size_t size) {
    if (size <= spool->capacity)
        return true;
    size_t capacity = KN_MIN(KN_MAX(size, 2 * spool->capacity), spool->allowance);
    uint8_t *memory = realloc(spool->memory, capacity);
    if (!memory)
        return false;
    spool->memory = memory;
    spool->capacity = capacity;
    return true;
}

kn_status kn_spool_append(kn_spool *spool, const uint8_t *bytes, size_t size, const char *name,
                          kn_error *error) {
    size_t share = memory_share(spool, spool->size, size);
    if (share) {
        if (!reserve(spool, (size_t)spool->size + share))
            return KN_FAIL_MEMORY(error, name);
        kn_workers_copy(spool->workers, spool->memory + spool->size, bytes, share);
    }
    if (!append_to_file(spool, bytes + share, size - share))
        return KN_FAIL_SYSTEM(error, errno,
                              "%s: cannot keep a temporary copy in %s (TMPDIR sets the folder)",
                              name, temporary_folder());
    spool->size += size;
    return KN_OK;
}

typedef struct reading {
    const kn_spool *spool;
    uint64_t offset;
    uint8_t *bytes;
} reading;

/* If it stops early, errno says why. */
static size_t read_range(void *context, size_t first, size_t end) {
    const reading *self = context;
    const kn_spool *spool = self->spool;
    size_t done = first + memory_share(spool, self->offset + first, end - first);
    if (done > first)
        memcpy(self->bytes + first, spool->memory + self->offset + first, done - first);
    while (done < end) {
        errno = EIO;
        ssize_t got = pread(spool->descriptor, self->bytes + done, end - done,
                            (off_t)(self->offset + done - spool->allowance));
        if (got <= 0 && errno != EINTR)
            break;
        done += (size_t)KN_MAX(got, 0);
    }
    return done;
}

kn_status kn_spool_read(const kn_spool *spool, uint64_t offset, uint8_t *bytes, size_t size,
                        kn_error *error) {
    reading wanted = {spool, offset, bytes};
    size_t done = size > KN_COPY_GRAIN ? kn_workers_spread(spool->workers, KN_WORK_READ, size,
                                                           KN_COPY_GRAIN, read_range, &wanted)
                                       : 0;
    if (read_range(&wanted, done, size) < size)
        return KN_FAIL_SYSTEM(error, errno, "cannot read a temporary file in %s",
                              temporary_folder());
    return KN_OK;
}

void kn_spool_clear(kn_spool *spool) {
    free(spool->memory);
    if (spool->has_file)
        close(spool->descriptor);
    *spool = (kn_spool){.allowance = spool->allowance, .workers = spool->workers};
}
