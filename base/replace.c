#include "base/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/system.h"

typedef struct draft {
    kn_target target;
    char path[PATH_MAX + 32];
    int descriptor;
} draft;

int kn_target_follow(kn_target *target, const char *path) {
    target->folder_length = 0;
    char link[PATH_MAX];
    for (int hops = 0; hops < 40; hops++) {
        size_t kept = path[0] == '/' ? 0 : target->folder_length;
        if (kept + strlen(path) >= PATH_MAX)
            return ENAMETOOLONG;
        memcpy(target->path + kept, path, strlen(path) + 1);
        const char *slash = strrchr(target->path, '/');
        target->folder_length = slash ? (size_t)(slash - target->path) + 1 : 0;
        ssize_t length = readlink(target->path, link, sizeof link - 1);
        if (length < 0)
            return errno == ENAMETOOLONG ? errno : target->path[0] ? 0 : ENOENT;
        link[length] = '\0';
        path = link;
    }
    return ELOOP;
}

kn_status kn_target_find(kn_target *target, const char *path, kn_error *error) {
    struct stat old;
    int code = kn_target_follow(target, path);
    bool exists = code == 0 && stat(target->path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return KN_FAIL(error, KN_ERR_ARGUMENT, "%s: cannot write: it is not a regular file", path);
    if (exists && access(target->path, W_OK) != 0)
        code = errno;
    return code ? KN_FAIL_SYSTEM(error, code, "%s: cannot write", path) : KN_OK;
}

static kn_status start_draft(draft *file, const char *path, kn_error *error) {
    KN_TRY(kn_target_find(&file->target, path, error));
    snprintf(file->path, sizeof file->path, "%.*s.kenyon-%016" PRIx64 ".tmp",
             (int)file->target.folder_length, file->target.path, kn_unique_number());
    file->descriptor = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file->descriptor < 0)
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot write", path);
    struct stat old;
    if (stat(file->target.path, &old) == 0)
        fchmod(file->descriptor, old.st_mode & 0777);
    return KN_OK;
}

static int write_all(int descriptor, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = write(descriptor, bytes, size);
        if (written < 0 && errno != EINTR)
            return errno;
        bytes += KN_MAX(written, 0);
        size -= (size_t)KN_MAX(written, 0);
    }
    return fsync(descriptor) == 0 ? 0 : errno;
}

void kn_sync_folder_of(const char *path) {
    kn_target target;
    if (kn_target_follow(&target, path) != 0)
        return;
    target.path[target.folder_length] = '\0';
    int folder = open(target.folder_length ? target.path : ".", O_RDONLY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
}

kn_status kn_replace_file(const char *path, const void *bytes, size_t size, kn_error *error) {
    draft file;
    KN_TRY(start_draft(&file, path, error));
    int code = write_all(file.descriptor, bytes, size);
    if (close(file.descriptor) != 0 && code == 0)
        code = errno;
    if (code == 0 && rename(file.path, file.target.path) != 0)
        code = errno;
    if (code) {
        unlink(file.path);
        return KN_FAIL_SYSTEM(error, code, "%s: cannot write", path);
    }
    kn_sync_folder_of(file.target.path);
    return KN_OK;
}

kn_status kn_replace_check(const char *path, kn_error *error) {
    draft file;
    KN_TRY(start_draft(&file, path, error));
    close(file.descriptor);
    unlink(file.path);
    return KN_OK;
}
