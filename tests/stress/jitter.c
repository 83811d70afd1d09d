#include "tests/stress/jitter.h"

#include <sched.h>
#include <stdatomic.h>
#include <time.h>

#include "pipeline/core/pipeline.h"
#include "pipeline/modes/exact.h"
#include "queue/task_table.h"

static jitter current;
static atomic_uint_fast64_t threads_seen;

__typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;
__typeof__(kn_task_table_room) __real_kn_task_table_room, __wrap_kn_task_table_room;
__typeof__(kn_trace_start) __real_kn_trace_start, __wrap_kn_trace_start;

uint32_t roll(dice *from, uint32_t bound) {
    from->state = kn_mix(from->state);
    return kn_draw_below(from->state, 0, bound);
}

uint32_t roll_size(dice *from, uint32_t most) {
    uint32_t bound = most >> roll(from, 32 - (uint32_t)__builtin_clz(most));
    return bound - roll(from, (bound + 1) / 2);
}

void set_jitter(jitter how) {
    current = how;
}

static uint64_t undelayed_now(void) {
    struct timespec now;
    __real_clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * KN_SECOND + (uint64_t)now.tv_nsec;
}

/* The longest sleep outlasts the time for which the GPU's kernel stays when idle. */
void inject_jitter(void) {
    static _Thread_local dice mine;
    if (!current.delay_odds)
        return;
    if (!mine.state)
        mine.state = kn_mix(current.seed) +
                     atomic_fetch_add_explicit(&threads_seen, 1, memory_order_relaxed);
    if (roll(&mine, current.delay_odds) != 0)
        return;
    uint32_t kind = roll(&mine, 256);
    if (kind < 64)
        nanosleep(&(struct timespec){0, roll(&mine, kind == 0 ? 4000000 : 100000)}, NULL);
    else if (kind < 96)
        sched_yield();
    else
        for (uint64_t due = undelayed_now() + roll_size(&mine, 20000); undelayed_now() < due;)
            ;
}

/* The library reads the clock in nearly every step, with its locks held and without. */
int __wrap_clock_gettime(clockid_t clock, struct timespec *now) {
    inject_jitter();
    return __real_clock_gettime(clock, now);
}

/* This comes before each item of each stage on the CPU, and before each launch on the GPU. */
uint64_t __wrap_kn_trace_start(const kn_trace *trace) {
    inject_jitter();
    return __real_kn_trace_start(trace);
}

/* A post's first step, under the schedule's lock. */
kn_ticket __wrap_kn_task_table_room(const kn_task_table *table, uint32_t lane) {
    kn_task_table *aged = (kn_task_table *)table;
    if (table->lanes[lane].posted == 0)
        aged->lanes[lane].posted = aged->lanes[lane].claimed = aged->done[lane] =
            current.first_count;
    return __real_kn_task_table_room(table, lane);
}

void age_pipeline(kn_pipeline *pipeline) {
    uint64_t count = current.first_count;
    kn_flow *flow = &pipeline->flow;
    flow->acquired_batches = flow->submitted_batches = count;
    flow->asked_batches = flow->freed_batches = count;
    flow->asked_spans = flow->polled_spans = count;
    if (pipeline->mode != &kn_exact_mode)
        return;
    /* The first window is answered from the even table. */
    kn_exact *exact = flow->mode_state;
    exact->asked_window = exact->taught_window = count & ~UINT64_C(1);
}
