/* A bounded record of what ran when, which any thread may add to. */
#ifndef KN_QUEUE_TRACE_H
#define KN_QUEUE_TRACE_H

#include <stddef.h>
#include <stdint.h>

#include "kenyon/task_rules.h"

typedef struct kn_trace kn_trace;

/* NULL if there is no memory. It keeps the first `capacity` events. */
kn_trace *kn_trace_open(size_t capacity);
void kn_trace_close(kn_trace *trace);
size_t kn_trace_capacity(const kn_trace *trace);

/* These take NULL for no trace, and then cost nothing. The second ends its event now. */
uint64_t kn_trace_start(const kn_trace *trace);
void kn_trace_end(kn_trace *trace, kn_trace_event event);

void kn_trace_add(kn_trace *trace, const kn_trace_event *events, size_t count);

/* Says that events from this time on may be missing. */
void kn_trace_cut(kn_trace *trace, uint64_t time);

/* For the thread that posts, and with NULL for no trace. The tasks posted from now on work on this
 * batch, or with 0 on none. A schedule reports each task, which will give `events` events. */
void kn_trace_set_batch(kn_trace *trace, uint32_t batch);
void kn_trace_task(kn_trace *trace, kn_trace_kind kind, kn_ticket ticket, uint32_t events);

typedef struct kn_batch_event {
    kn_trace_event event; /* with its plain lane */
    uint32_t batch;       /* counted from 1; 0 for none */
} kn_batch_event;

/* A copy, for the caller to free, of the events that started before the first was lost, by start.
 * NULL if there is no memory. `*cut_at` is KN_NEVER if none was lost. */
kn_batch_event *kn_trace_events(kn_trace *trace, size_t *count, uint64_t *cut_at);

#endif
