#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

enum { MOST_TRIES = 100 };

/* Absolute, since the program may change its folder. Hashed, since the name may be full length. */
static int name_lock(const kn_target *target, char *path, size_t capacity) {
    char here[PATH_MAX] = "";
    if (target->path[0] != '/' && !getcwd(here, sizeof here))
        return errno;
    snprintf(path, capacity, "%s%s%.*s.kenyon-%016" PRIx64 ".lock", here, *here ? "/" : "",
             (int)target->folder_length, target->path,
             kn_hash_text(0, target->path + target->folder_length));
    return 0;
}

/* NFS locks only what is open for writing; another user's file may be open only to reading. */
static int open_lock(const char *path) {
    const int flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
    int descriptor = open(path, O_RDWR | O_CREAT | flags, 0666);
    if (descriptor < 0 && errno == EACCES && (descriptor = open(path, O_RDONLY | flags)) < 0)
        errno = EACCES;
    return descriptor;
}

static bool is_at(int descriptor, const char *path) {
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && stat(path, &named) == 0 &&
           held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

/* A holder removes the file before it lets go, so a lock on a removed file is tried again. */
static int acquire(const char *path, int *descriptor) {
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        if ((*descriptor = open_lock(path)) < 0)
            return errno;
        bool is_taken = flock(*descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
        if (!is_taken && is_at(*descriptor, path))
            return 0;
        close(*descriptor);
        if (is_taken)
            break;
    }
    return EWOULDBLOCK;
}

kn_status kn_lock_take(kn_lock *lock, const kn_target *target, const char *name, kn_error *error) {
    char path[2 * PATH_MAX + 32];
    int code = name_lock(target, path, sizeof path);
    *lock = (kn_lock){.path = code ? NULL : strdup(path), .taker = getpid()};
    if (!code && !lock->path)
        return KN_FAIL_MEMORY(error, "a file's lock");
    if (!code && (code = acquire(path, &lock->descriptor)) == 0)
        return KN_OK;
    free(lock->path);
    lock->path = NULL;
    if (code != EWOULDBLOCK)
        return KN_FAIL_SYSTEM(error, code, "%s: cannot write", name);
    return KN_FAIL(error, KN_ERR_CONFLICT,
                   "%s: is in use by another writer, which holds the lock %s", name,
                   strrchr(path, '/') + 1);
}

bool kn_lock_is_held(const kn_lock *lock) {
    return lock->path && is_at(lock->descriptor, lock->path);
}

/* A forked child shares the lock, and must leave it to its parent. */
void kn_lock_release(kn_lock *lock) {
    if (!lock->path)
        return;
    if (lock->taker == getpid() && kn_lock_is_held(lock))
        unlink(lock->path);
    close(lock->descriptor);
    free(lock->path);
    lock->path = NULL;
}
