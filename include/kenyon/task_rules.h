/* What the library's schedules share with the device template. Programs need none of it. */
#ifndef KENYON_TASK_RULES_H
#define KENYON_TASK_RULES_H

#include <stdbool.h>

#include "kenyon/task.h"

/* Device code defines this first, to get the same functions on the device. */
#ifndef KN_ARITH
#define KN_ARITH static inline
#endif

KN_ARITH kn_ticket kn_ticket_for(uint32_t lane, uint64_t number) {
    return number * KN_LANES + lane;
}

KN_ARITH uint32_t kn_ticket_lane(kn_ticket ticket) {
    return (uint32_t)(ticket % KN_LANES);
}

KN_ARITH uint64_t kn_ticket_number(kn_ticket ticket) {
    return ticket / KN_LANES;
}

/* Whether `queue-follow` may run the task's items behind those of `leader`. `done` is by lane. */
KN_ARITH bool kn_task_can_follow(const kn_task *task, kn_ticket leader, uint32_t leader_items,
                                 const uint64_t *done) {
    for (int input = 1; input < KN_TASK_INPUTS; input++)
        if (done[kn_ticket_lane(task->after[input])] < kn_ticket_number(task->after[input]))
            return false;
    return task->fan_in && task->after[0] == leader && task->items <= KN_MOST_FOLLOWERS &&
           task->items == (leader_items + task->fan_in - 1) / task->fan_in;
}

KN_ARITH uint32_t kn_follower_inputs(uint32_t fan_in, uint32_t item, uint32_t leader_items) {
    uint32_t left = leader_items - item * fan_in;
    return left < fan_in ? left : fan_in;
}

typedef enum kn_trace_kind {
    KN_TRACED_CPU_ITEM,
    KN_TRACED_GPU_ITEM,
    KN_TRACED_COPY,   /* by the GPU's copy engines; `amount` is in bytes */
    KN_TRACED_LAUNCH, /* the host's time in the driver, to start a kernel or a graph */
    KN_TRACED_WAIT,   /* the host's time waiting for a task */
    KN_TRACED_CALLER, /* work outside the schedule; `lane` is its stage, and `amount` its batch */
    KN_TRACED_WORKER  /* `lane` is a kn_worker_stage */
} kn_trace_kind;

typedef struct kn_trace_event {
    uint64_t start, end; /* monotonic nanoseconds */
    uint32_t amount;     /* for items, the first one's index */
    uint16_t worker;
    uint8_t lane, kind; /* for items and copies, `lane` comes from kn_traced_lane */
} kn_trace_event;

/* A lane together with a task's place in its ring, which tells apart the tasks in flight. */
KN_ARITH uint8_t kn_traced_lane(uint32_t lane, uint64_t place) {
    return (uint8_t)(place % KN_LANE_TASKS * KN_LANES + lane);
}

#endif
