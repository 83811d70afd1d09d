/* A file, a pipe or an inherited descriptor, read in a way that can be interrupted. */
#ifndef KN_PRODUCERS_IO_FILE_H
#define KN_PRODUCERS_IO_FILE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kenyon/workers.h"

/* Inside producers/, KN_ENDED is the end of the data, and this is a stop that was asked for. */
#define KN_STOPPED KN_AGAIN

/* A flag for busy readers, and a descriptor that wakes waiting ones. */
typedef struct kn_stop {
    atomic_bool asked;
    int wake;
} kn_stop;

kn_status kn_stop_open(kn_stop *stop, kn_error *error);
void kn_stop_close(kn_stop *stop);

/* Safe in a signal handler. */
void kn_stop_ask(kn_stop *stop);

typedef struct kn_file {
    char *name; /* as messages give it */
    kn_stop *stop;
    kn_workers *workers; /* NULL at first; with a pool, large reads are spread over it */
    int descriptor;
    bool pipe;            /* or anything else that can be read only once */
    bool inherited;       /* it has no path to be opened by again */
    uint64_t start, size; /* of a regular file; an inherited one need not start at 0 */
} kn_file;

/* Tells one pipe from another, whatever their paths. */
typedef struct kn_pipe_id {
    uint64_t device, node;
} kn_pipe_id;

const char *kn_file_name(const char *path);

/* Refuses "-" or /dev/fd/N if that descriptor is closed. Call it before opening anything, since a
 * file of our own could get that number. */
kn_status kn_file_check_inherited(const char *path, kn_error *error);

/* True for what may be named only once: a pipe, or "-". Opens nothing. */
bool kn_file_identify_pipe(const char *path, kn_pipe_id *id);

/* Never waits. Close `file` after a failure too; closing a zeroed one does nothing. */
kn_status kn_file_open(kn_file *file, const char *path, kn_stop *stop, kn_error *error);
void kn_file_close(kn_file *file);

/* Gives 1 to `most` bytes, or KN_ENDED. A pipe ignores `offset`, and gives 0 bytes when nothing has
 * come and `wait` is false. */
kn_status kn_file_read(kn_file *file, uint64_t offset, uint8_t *bytes, size_t most, bool wait,
                       size_t *got, kn_error *error);

#endif
