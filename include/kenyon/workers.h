/* A thread pool for the stages around the network: reading, decompressing, decoding, finding
 * digits, augmenting and formatting. Give the same pool to a source and its pipeline. The frames
 * and their order are bit-exact with any pool. docs/reference/schedules.md has the stages and their
 * memory use. */
#ifndef KENYON_WORKERS_H
#define KENYON_WORKERS_H

#include <stddef.h>
#include <stdint.h>

#include "kenyon/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MAX_THREADS 256

/* Any thread may use a pool. It does not survive a fork. */
typedef struct kn_workers kn_workers;

typedef enum kn_worker_stage {
    KN_WORK_READ, /* files and arrays, into buffers */
    KN_WORK_INFLATE,
    KN_WORK_DECODE,  /* pictures and video */
    KN_WORK_FIND,    /* digits in pictures */
    KN_WORK_CONVERT, /* checking, scaling, inverting and normalising frames */
    KN_WORK_DRAW,    /* `pen`, and rehearsal */
    KN_WORK_DISTORT,
    KN_WORK_FORMAT /* answers, as text */
} kn_worker_stage;

/* 0 threads means OMP_NUM_THREADS, or else one for each core. They start when there is work. */
KN_API kn_status kn_workers_open(uint32_t threads, kn_workers **workers, kn_error *error);

/* The pool lasts until the sources and pipelines that were given it are closed too. */
KN_API void kn_workers_close(kn_workers *workers);

/* 1 for NULL. */
KN_API uint32_t kn_workers_threads(const kn_workers *workers);

/* Handles the items from `first` up to, but not including, `end`. Returns `end`, or else the item
 * that it stopped at. */
typedef size_t (*kn_range_body)(void *context, size_t first, size_t end);

/* A parallel for loop: calls `body` for `count` items, in chunks of `grain`, on this thread and on
 * idle workers. Returns `count`, or the first item that a call stopped at; later items may then be
 * left out. With NULL or one thread there is a single call for all items. */
KN_API size_t kn_workers_spread(kn_workers *workers, uint32_t stage, size_t count, size_t grain,
                                kn_range_body body, void *context);

/* The time spent in a stage since the pool opened. */
typedef struct kn_worker_time {
    const char *name;
    double working;        /* seconds in which any thread was in this stage */
    double thread_seconds; /* the sum over the threads */
} kn_worker_time;

/* KN_ENDED past the last kn_worker_stage. */
KN_API kn_status kn_workers_time(kn_workers *workers, uint32_t stage, kn_worker_time *time);

#ifdef __cplusplus
}
#endif
#endif
