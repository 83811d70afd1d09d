#include "base/save_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/lock.h"
#include "base/replace.h"
#include "base/system.h"
#include "base/text.h"

#define ABSENT 0
#define UNREADABLE 1

/* A file is known both by where it is and by how it was named, since a link can be turned. */
typedef struct sighting {
    uint64_t place, spelling, version;
} sighting;

struct kn_save_guard {
    pthread_mutex_t mutex;
    sighting *sightings;
    size_t count;
    kn_lock claim;
    uint64_t claimed_place;
    uint32_t rescue_number; /* one name, so that refused checkpoints do not fill the disk */
};

typedef struct visit {
    const char *path;
    kn_target target;
    sighting now;
} visit;

kn_save_guard *kn_save_guard_create(void) {
    kn_save_guard *guard = calloc(1, sizeof *guard);
    if (guard)
        pthread_mutex_init(&guard->mutex, NULL);
    return guard;
}

void kn_save_guard_free(kn_save_guard *guard) {
    if (!guard)
        return;
    kn_lock_release(&guard->claim);
    pthread_mutex_destroy(&guard->mutex);
    free(guard->sightings);
    free(guard);
}

static uint64_t version_of(uint64_t size, uint32_t checksum) {
    return size << 32 | checksum;
}

static uint64_t read_version(int descriptor) {
    struct stat facts;
    uint32_t checksum;
    if (fstat(descriptor, &facts) != 0 ||
        pread(descriptor, &checksum, sizeof checksum, facts.st_size - 4) != sizeof checksum)
        return UNREADABLE;
    return version_of((uint64_t)facts.st_size, checksum);
}

static uint64_t version_at(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return errno == ENOENT ? ABSENT : UNREADABLE;
    uint64_t version = read_version(descriptor);
    close(descriptor);
    return version;
}

static uint64_t key_of(const char *folder, const char *name) {
    struct stat facts = {0};
    stat(folder, &facts);
    return kn_hash_text(kn_mix(facts.st_dev) ^ facts.st_ino, name);
}

static void identify(visit *file) {
    char folder[PATH_MAX + 1];
    size_t length = file->target.folder_length;
    snprintf(folder, sizeof folder, "%.*s.", (int)length, file->target.path);
    file->now.place = key_of(folder, file->target.path + length);
    file->now.spelling = key_of(file->path[0] == '/' ? "/" : ".", file->path);
}

static bool has_seen_file(const kn_save_guard *guard, sighting now) {
    for (size_t i = 0; i < guard->count; i++)
        if (guard->sightings[i].place == now.place || guard->sightings[i].spelling == now.spelling)
            return true;
    return false;
}

static bool has_seen_version(const kn_save_guard *guard, uint64_t version) {
    for (size_t i = 0; i < guard->count; i++)
        if (guard->sightings[i].version == version)
            return true;
    return version == ABSENT;
}

/* Apart from remembering, so that nothing can fail once a file has been replaced. */
static kn_status make_room(kn_save_guard *guard, kn_error *error) {
    sighting *more = realloc(guard->sightings, (guard->count + 1) * sizeof *more);
    if (!more)
        return KN_FAIL_MEMORY(error, "the list of a model's files");
    guard->sightings = more;
    return KN_OK;
}

static void remember(kn_save_guard *guard, sighting now) {
    size_t at = 0;
    while (at < guard->count && (guard->sightings[at].place != now.place ||
                                 guard->sightings[at].spelling != now.spelling))
        at++;
    guard->sightings[at] = now;
    guard->count += at == guard->count;
}

kn_status kn_save_guard_note_read(kn_save_guard *guard, const char *path, int descriptor,
                                  kn_error *error) {
    visit file = {.path = path, .now.version = read_version(descriptor)};
    if (file.now.version == UNREADABLE || kn_target_follow(&file.target, path) != 0)
        return KN_OK; /* a pipe, which no save can replace */
    identify(&file);
    KN_TRY(make_room(guard, error));
    remember(guard, file.now);
    return KN_OK;
}

/* Takes the lock, unless that is the claim, and then looks at the file. */
static kn_status begin_visit(kn_save_guard *guard, visit *file, kn_lock *lock, kn_error *error) {
    KN_TRY(kn_target_find(&file->target, file->path, error));
    KN_TRY(make_room(guard, error));
    identify(file);
    if (guard->claimed_place != file->now.place || !kn_lock_is_held(&guard->claim))
        KN_TRY(kn_lock_take(lock, &file->target, file->path, error));
    errno = 0;
    file->now.version = version_at(file->target.path);
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) /* which says nothing of the file */
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot write", file->path);
    return KN_OK;
}

static kn_status check_version(const kn_save_guard *guard, const visit *file, kn_error *error) {
    if (has_seen_version(guard, file->now.version))
        return KN_OK;
    return KN_FAIL(error, KN_ERR_CONFLICT,
                   "%s: another writer has saved there since this model was loaded or saved",
                   file->path);
}

static kn_status claim(kn_save_guard *guard, visit *file, kn_lock *lock, kn_error *error) {
    KN_TRY(begin_visit(guard, file, lock, error));
    KN_TRY(check_version(guard, file, error));
    remember(guard, file->now);
    if (lock->path) {
        kn_lock_release(&guard->claim);
        guard->claim = *lock;
        guard->claimed_place = file->now.place;
        *lock = (kn_lock){0};
    }
    return KN_OK;
}

kn_status kn_save_guard_claim(kn_save_guard *guard, const char *path, kn_error *error) {
    visit file = {.path = path};
    kn_lock lock = {0};
    pthread_mutex_lock(&guard->mutex);
    kn_status status = claim(guard, &file, &lock, error);
    kn_lock_release(&lock);
    pthread_mutex_unlock(&guard->mutex);
    return status;
}

static kn_status replace(kn_save_guard *guard, visit *file, kn_lock *lock, const char *bytes,
                         size_t size, kn_error *error) {
    KN_TRY(begin_visit(guard, file, lock, error));
    if (has_seen_file(guard, file->now))
        KN_TRY(check_version(guard, file, error));
    KN_TRY(kn_replace_file(file->path, bytes, size, error));
    uint32_t checksum;
    memcpy(&checksum, bytes + size - sizeof checksum, sizeof checksum);
    file->now.version = version_of(size, checksum);
    remember(guard, file->now);
    return KN_OK;
}

static kn_status rescue(kn_save_guard *guard, const kn_target *target, const void *bytes,
                        size_t size, const kn_error *refusal, kn_error *error) {
    char path[PATH_MAX + 256];
    kn_error cause;
    if (!guard->rescue_number)
        guard->rescue_number = (uint32_t)kn_unique_number();
    snprintf(path, sizeof path, "%.*s%.200s.rescued-%08" PRIx32, (int)target->folder_length,
             target->path, target->path + target->folder_length, guard->rescue_number);
    if (kn_replace_file(path, bytes, size, &cause) != KN_OK)
        return KN_FAIL(error, cause.status, "%s; and %s", refusal->message, cause.message);
    return KN_FAIL(error, KN_ERR_CONFLICT, "%s; it is left as it is, and this model is saved as %s",
                   refusal->message, path);
}

kn_status kn_save_guard_write(kn_save_guard *guard, const char *path, const void *bytes,
                              size_t size, kn_error *error) {
    visit file = {.path = path};
    kn_lock lock = {0};
    kn_error cause;
    pthread_mutex_lock(&guard->mutex);
    kn_status status = replace(guard, &file, &lock, bytes, size, &cause);
    kn_lock_release(&lock);
    if (status == KN_ERR_CONFLICT)
        status = rescue(guard, &file.target, bytes, size, &cause, error);
    else if (status != KN_OK)
        kn_error_copy(error, &cause);
    pthread_mutex_unlock(&guard->mutex);
    return status;
}
