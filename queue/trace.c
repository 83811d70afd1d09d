#include "queue/trace.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/system.h"

/* Items and copies, whose kinds come first, belong to tasks. */
enum { TASK_KINDS = KN_TRACED_COPY + 1, RING_PLACES = KN_LANES * KN_LANE_TASKS };

/* A task ends before the next takes its place in the lane's ring. So the events from one place
 * belong to that place's tasks in turn, and no clocks need to be compared. */
typedef struct traced_task {
    uint32_t batch, events;
    uint32_t next; /* at the same place; 0 for none */
} traced_task;

/* The GPU's events come late and all at once, and have as much room again as the host's. */
struct kn_trace {
    pthread_mutex_t mutex;
    size_t capacity, count, from_card;
    uint64_t cut_at;
    uint32_t batch, task_count;
    traced_task *tasks; /* counted from 1; there is room for as many as events */
    struct {
        uint32_t first, last;
    } places[TASK_KINDS][RING_PLACES];
    kn_trace_event events[];
};

kn_trace *kn_trace_open(size_t capacity) {
    kn_trace *trace = calloc(1, sizeof *trace + 2 * capacity * sizeof(kn_trace_event));
    traced_task *tasks = calloc(2 * capacity + 1, sizeof *tasks);
    if (!trace || !tasks) {
        free(trace);
        free(tasks);
        return NULL;
    }
    pthread_mutex_init(&trace->mutex, NULL);
    trace->capacity = capacity;
    trace->cut_at = KN_NEVER;
    trace->tasks = tasks;
    return trace;
}

void kn_trace_close(kn_trace *trace) {
    if (!trace)
        return;
    pthread_mutex_destroy(&trace->mutex);
    free(trace->tasks);
    free(trace);
}

size_t kn_trace_capacity(const kn_trace *trace) {
    return trace->capacity;
}

uint64_t kn_trace_start(const kn_trace *trace) {
    return trace ? kn_now() : 0;
}

void kn_trace_end(kn_trace *trace, kn_trace_event event) {
    if (!trace)
        return;
    event.end = kn_now();
    kn_trace_add(trace, &event, 1);
}

void kn_trace_add(kn_trace *trace, const kn_trace_event *events, size_t count) {
    pthread_mutex_lock(&trace->mutex);
    for (const kn_trace_event *event = events; event < events + count; event++) {
        bool is_from_card = event->kind == KN_TRACED_GPU_ITEM;
        if ((is_from_card ? trace->from_card : trace->count - trace->from_card) < trace->capacity) {
            trace->events[trace->count++] = *event;
            trace->from_card += is_from_card;
        } else {
            trace->cut_at = KN_MIN(trace->cut_at, event->end);
        }
    }
    pthread_mutex_unlock(&trace->mutex);
}

void kn_trace_cut(kn_trace *trace, uint64_t time) {
    pthread_mutex_lock(&trace->mutex);
    trace->cut_at = KN_MIN(trace->cut_at, time);
    pthread_mutex_unlock(&trace->mutex);
}

void kn_trace_set_batch(kn_trace *trace, uint32_t batch) {
    if (!trace)
        return;
    pthread_mutex_lock(&trace->mutex);
    trace->batch = batch;
    pthread_mutex_unlock(&trace->mutex);
}

void kn_trace_task(kn_trace *trace, kn_trace_kind kind, kn_ticket ticket, uint32_t events) {
    if (!trace)
        return;
    uint8_t place = kn_traced_lane(kn_ticket_lane(ticket), kn_ticket_number(ticket) - 1);
    pthread_mutex_lock(&trace->mutex);
    if (trace->task_count < 2 * trace->capacity) {
        uint32_t task = ++trace->task_count, last = trace->places[kind][place].last;
        trace->tasks[task] = (traced_task){trace->batch, events, 0};
        *(last ? &trace->tasks[last].next : &trace->places[kind][place].first) = task;
        trace->places[kind][place].last = task;
    }
    pthread_mutex_unlock(&trace->mutex);
}

static int by_start(const void *first, const void *second) {
    const kn_batch_event *a = first, *b = second;
    return (a->event.start > b->event.start) - (a->event.start < b->event.start);
}

/* The events are in order. */
static void find_batches(const kn_trace *trace, kn_batch_event *events, size_t count) {
    traced_task rests[TASK_KINDS][RING_PLACES];
    for (int kind = 0; kind < TASK_KINDS; kind++)
        for (int place = 0; place < RING_PLACES; place++)
            rests[kind][place] = (traced_task){.next = trace->places[kind][place].first};
    for (kn_batch_event *each = events; each < events + count; each++) {
        kn_trace_event *event = &each->event;
        if (event->kind == KN_TRACED_CALLER)
            each->batch = event->amount;
        if (event->kind >= TASK_KINDS)
            continue;
        traced_task *rest = &rests[event->kind][event->lane];
        if (rest->events == 0)
            *rest = trace->tasks[rest->next];
        rest->events -= rest->events > 0;
        each->batch = rest->batch;
        event->lane %= KN_LANES;
    }
}

kn_batch_event *kn_trace_events(kn_trace *trace, size_t *count, uint64_t *cut_at) {
    pthread_mutex_lock(&trace->mutex);
    kn_batch_event *copy = malloc((trace->count + 1) * sizeof *copy);
    *count = 0;
    *cut_at = trace->cut_at;
    for (size_t i = 0; copy && i < trace->count; i++)
        if (trace->events[i].start < trace->cut_at)
            copy[(*count)++] = (kn_batch_event){.event = trace->events[i]};
    pthread_mutex_unlock(&trace->mutex);
    if (!copy)
        return NULL;
    qsort(copy, *count, sizeof *copy, by_start);
    pthread_mutex_lock(&trace->mutex);
    find_batches(trace, copy, *count);
    pthread_mutex_unlock(&trace->mutex);
    return copy;
}
