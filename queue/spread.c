/* A range of items, shared out among the caller and the workers. */
#include <string.h>

#include "base/arith.h"
#include "queue/workers.h"

/* Under this share of a grain, reading the clock would cost more than the work. */
enum { UNTIMED_SHARE = 32 };

static void lower(atomic_size_t *least, size_t value) {
    size_t seen = *least;
    while (value < seen && !atomic_compare_exchange_weak(least, &seen, value))
        continue;
}

static void take_runs(kn_work *work, uint32_t worker) {
    kn_spread *self = (kn_spread *)work;
    size_t first = atomic_fetch_add(&self->next, self->grain);
    if (first >= self->stop)
        return;
    uint64_t entered_at = kn_workers_enter(self->workers, self->stage);
    for (; first < self->stop; first = atomic_fetch_add(&self->next, self->grain)) {
        size_t end = first + KN_MIN(self->grain, self->count - first);
        size_t stop = self->body(self->context, first, end);
        if (stop < end)
            lower(&self->stop, stop);
    }
    kn_workers_leave(self->workers, self->stage, worker, entered_at);
}

void kn_spread_start(kn_spread *self, kn_workers *workers, uint32_t stage, size_t count,
                     size_t grain, kn_range_body body, void *context) {
    grain = KN_MAX(grain, 1);
    *self =
        (kn_spread){{.run = take_runs}, workers, stage, count, grain, body, context, .stop = count};
    self->is_shared = count > grain && kn_workers_enlist(workers, &self->work, (count - 1) / grain);
}

size_t kn_spread_finish(kn_spread *self) {
    if (!self->is_shared) {
        if (self->count <= self->grain / UNTIMED_SHARE)
            self->workers = NULL;
        self->grain = self->count;
    }
    take_runs(&self->work, 0);
    if (self->is_shared)
        kn_workers_cancel(self->workers, &self->work);
    return self->stop;
}

size_t kn_workers_spread(kn_workers *workers, uint32_t stage, size_t count, size_t grain,
                         kn_range_body body, void *context) {
    if (count <= 1)
        return count ? body(context, 0, count) : 0;
    kn_spread spread;
    kn_spread_start(&spread, workers, stage, count, grain, body, context);
    return kn_spread_finish(&spread);
}

typedef struct copy {
    uint8_t *to;
    const uint8_t *from;
} copy;

static size_t copy_bytes(void *context, size_t first, size_t end) {
    const copy *self = context;
    memcpy(self->to + first, self->from + first, end - first);
    return end;
}

void kn_workers_copy(kn_workers *workers, void *to, const void *from, size_t size) {
    kn_workers_spread(workers, KN_WORK_READ, size, KN_COPY_GRAIN, copy_bytes, &(copy){to, from});
}
