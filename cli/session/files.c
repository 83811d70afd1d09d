#include "cli/session/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_exists(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 || errno != ENOENT;
}

bool is_bundled(const char *name) {
    return strcmp(name, "bundled") == 0;
}

static bool is_regular(const char *path, struct stat *status) {
    return path && stat(path, status) == 0 && S_ISREG(status->st_mode);
}

bool same_file(const char *a, const char *b) {
    struct stat first, second;
    return is_regular(a, &first) && is_regular(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* A negative offset counts from the end. */
static bool peek(const char *path, long offset, void *bytes, size_t size) {
    struct stat status;
    int file = is_regular(path, &status) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    bool whole =
        pread(file, bytes, size, offset + (offset < 0 ? status.st_size : 0)) == (ssize_t)size;
    close(file);
    return whole;
}

bool is_model_file(const char *path) {
    char magic[8];
    return peek(path, 0, magic, sizeof magic) && memcmp(magic, "KENYONMB", sizeof magic) == 0;
}

bool is_recording_file(const char *path) {
    char magic[4];
    return peek(path, 0, magic, sizeof magic) && memcmp(magic, "\x04\x22\x4D\x18", 4) == 0;
}
