#include "producers/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "queue/workers.h"

kn_status kn_stop_open(kn_stop *stop, kn_error *error) {
    atomic_init(&stop->asked, false);
    stop->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return stop->wake < 0 ? KN_FAIL_SYSTEM(error, errno, "cannot open a source") : KN_OK;
}

void kn_stop_close(kn_stop *stop) {
    if (stop->wake >= 0)
        close(stop->wake);
}

void kn_stop_ask(kn_stop *stop) {
    int code = errno;
    atomic_store(&stop->asked, true);
    eventfd_write(stop->wake, 1);
    errno = code;
}

/* The descriptor that a path stands for, or -1. Opening such a path again fails for a socket, and
 * waits for ever on a FIFO whose writer has finished. */
static int inherited_descriptor(const char *path) {
    static const char folder[] = "/dev/fd/";
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0)
        return STDIN_FILENO;
    if (strncmp(path, folder, sizeof folder - 1) != 0)
        return -1;
    const char *digits = path + sizeof folder - 1;
    char *end;
    long number = strtol(digits, &end, 10);
    return end > digits && !*end && number >= 0 && number <= INT_MAX ? (int)number : -1;
}

const char *kn_file_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

kn_status kn_file_check_inherited(const char *path, kn_error *error) {
    int descriptor = inherited_descriptor(path);
    if (descriptor >= 0 && fcntl(descriptor, F_GETFD) < 0)
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot open", kn_file_name(path));
    return KN_OK;
}

bool kn_file_identify_pipe(const char *path, kn_pipe_id *id) {
    int descriptor = inherited_descriptor(path);
    struct stat facts;
    if ((descriptor < 0 ? stat(path, &facts) : fstat(descriptor, &facts)) != 0)
        return false;
    *id = (kn_pipe_id){facts.st_dev, facts.st_ino};
    return S_ISFIFO(facts.st_mode) || S_ISSOCK(facts.st_mode) || descriptor == STDIN_FILENO;
}

static kn_status examine(kn_file *file, kn_error *error) {
    struct stat facts;
    if (file->descriptor < 0 || fstat(file->descriptor, &facts) != 0)
        return KN_FAIL_SYSTEM(error, errno, "%s: cannot open", file->name);
    if (S_ISDIR(facts.st_mode))
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: is a directory, not a file", file->name);
    if (isatty(file->descriptor))
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: is a terminal, not a file or a pipe", file->name);
    off_t start = S_ISREG(facts.st_mode) ? lseek(file->descriptor, 0, SEEK_CUR) : -1;
    file->pipe = start < 0;
    if (!file->pipe) {
        file->start = (uint64_t)start;
        file->size = facts.st_size > start ? (uint64_t)(facts.st_size - start) : 0;
    }
    return KN_OK;
}

kn_status kn_file_open(kn_file *file, const char *path, kn_stop *stop, kn_error *error) {
    *file = (kn_file){.name = strdup(kn_file_name(path)), .stop = stop};
    if (!file->name)
        return KN_FAIL_MEMORY(error, "a file's name");
    int inherited = inherited_descriptor(path);
    file->inherited = inherited >= 0;
    /* O_NONBLOCK moves the wait for a FIFO's writer into poll, where a stop can end it. */
    file->descriptor = inherited < 0 ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
                                     : fcntl(inherited, F_DUPFD_CLOEXEC, 0);
    return examine(file, error);
}

void kn_file_close(kn_file *file) {
    if (file->name && file->descriptor >= 0)
        close(file->descriptor);
    free(file->name);
}

/* As read(), with EAGAIN when nothing has come or the wait was ended. */
static ssize_t read_pipe(const kn_file *file, uint8_t *bytes, size_t most, bool wait) {
    struct pollfd watched[] = {{file->descriptor, POLLIN, 0}, {file->stop->wake, POLLIN, 0}};
    if (poll(watched, 2, wait ? -1 : 0) < 0)
        return -1;
    if (watched[0].revents)
        return read(file->descriptor, bytes, most);
    errno = EAGAIN;
    return -1;
}

typedef struct region {
    int descriptor;
    uint64_t offset;
    uint8_t *bytes;
} region;

static size_t read_range(void *context, size_t first, size_t end) {
    const region *self = context;
    ssize_t size =
        pread(self->descriptor, self->bytes + first, end - first, (off_t)(self->offset + first));
    return first + (size > 0 ? (size_t)size : 0);
}

/* As pread. Where the workers get nothing, one more call finds the end or the fault. */
static ssize_t read_regular(const kn_file *file, uint64_t offset, uint8_t *bytes, size_t most) {
    region wanted = {file->descriptor, file->start + offset, bytes};
    size_t size = most > KN_COPY_GRAIN ? kn_workers_spread(file->workers, KN_WORK_READ, most,
                                                           KN_COPY_GRAIN, read_range, &wanted)
                                       : 0;
    return size ? (ssize_t)size : pread(file->descriptor, bytes, most, (off_t)wanted.offset);
}

kn_status kn_file_read(kn_file *file, uint64_t offset, uint8_t *bytes, size_t most, bool wait,
                       size_t *got, kn_error *error) {
    *got = 0;
    while (!atomic_load(&file->stop->asked)) {
        ssize_t size = file->pipe ? read_pipe(file, bytes, most, wait)
                                  : read_regular(file, offset, bytes, most);
        if (size >= 0) {
            *got = (size_t)size;
            return size ? KN_OK : KN_ENDED;
        }
        if (errno != EINTR && errno != EAGAIN)
            return KN_FAIL_SYSTEM(error, errno, "%s: cannot read", file->name);
        if (!wait)
            return KN_OK;
    }
    return KN_STOPPED;
}
