/* The worker pool, as the library uses it. Unlike a schedule it takes work from many threads, needs
 * no order, and lets whoever waits do the work instead. */
#ifndef KN_QUEUE_WORKERS_H
#define KN_QUEUE_WORKERS_H

#include <stdatomic.h>
#include <stdbool.h>

#include "kenyon/workers.h"
#include "queue/trace.h"

enum { KN_WORKER_STAGES = KN_WORK_FORMAT + 1 };

extern const char *const kn_worker_stage_names[KN_WORKER_STAGES];

/* Another reference, for kn_workers_close. NULL gives NULL. */
kn_workers *kn_workers_share(kn_workers *pool);

/* --- Jobs that run beside their poster --- */

/* Zero it, and set `run`. It stays in place until it has been finished or cancelled. */
typedef struct kn_work kn_work;
struct kn_work {
    /* `worker` counts from 1 to the pool's threads. 0 is the thread that finishes the work. */
    void (*run)(kn_work *work, uint32_t worker);
    /* The pool's. */
    kn_work *next;
    uint32_t wanted; /* threads that may still join; it is queued while there are any */
    atomic_uint running;
    bool is_brief;
};

/* Queues it, unless it is queued already. False if no thread could be started to run it. */
bool kn_workers_post(kn_workers *pool, kn_work *work);

/* Returns once it has run. If no worker has taken it, it runs here. */
void kn_workers_finish(kn_workers *pool, kn_work *work);

/* Returns once it is not running. True if it was still queued. */
bool kn_workers_cancel(kn_workers *pool, kn_work *work);

/* Posts one whose `run` shares its items out among up to `helpers` workers. It goes ahead of the
 * queue, since its poster will soon wait for it. False if no helper may take it: not posted. */
bool kn_workers_enlist(kn_workers *pool, kn_work *work, size_t helpers);

/* --- kn_workers_spread in two halves, between which the caller is free --- */

typedef struct kn_spread {
    kn_work work;
    kn_workers *workers;
    uint32_t stage;
    size_t count, grain;
    kn_range_body body;
    void *context;
    bool is_shared;
    atomic_size_t next, stop;
} kn_spread;

void kn_spread_start(kn_spread *self, kn_workers *workers, uint32_t stage, size_t count,
                     size_t grain, kn_range_body body, void *context);
size_t kn_spread_finish(kn_spread *self);

/* Bytes that are worth a worker's while to copy. */
#define KN_COPY_GRAIN ((size_t)1 << 17)

/* memcpy, as part of the reading stage. */
void kn_workers_copy(kn_workers *workers, void *to, const void *from, size_t size);

/* --- Time --- */

/* A thread's stay in a stage. Both take NULL for no pool. */
uint64_t kn_workers_enter(kn_workers *pool, uint32_t stage);
void kn_workers_leave(kn_workers *pool, uint32_t stage, uint32_t number, uint64_t entered_at);

/* Stays go to the trace that was attached last, until it is detached. */
void kn_workers_attach_trace(kn_workers *pool, kn_trace *trace);
void kn_workers_detach_trace(kn_workers *pool, const kn_trace *trace);

#endif
