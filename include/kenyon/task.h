/* The types of the work graph. A workload posts tasks to lanes; a task is a number of independent
 * items, and may wait for earlier tasks. No schedule knows what the items compute. */
#ifndef KENYON_TASK_H
#define KENYON_TASK_H

#include <stdint.h>

/* A lane is a stage. Its tasks start in order and count as done in order, but may overlap. Where
 * lanes compete for workers, the lower-numbered one goes first. */
#define KN_LANES 8
#define KN_LANE_TASKS 32 /* unfinished tasks per lane; posting another blocks */
#define KN_TASK_INPUTS 3
#define KN_MOST_FOLLOWERS 1024 /* most items of a task that can follow their inputs directly */
#define KN_MAX_OPS 16
#define KN_MAX_ITEMS (1u << 30)

/* Identifies a posted task, together with all earlier tasks of its lane. Ticket 0 is always
 * done. */
typedef uint64_t kn_ticket;

/* One cache line. Its inputs were posted before it, so the graph has no cycle and cannot
 * deadlock. */
typedef struct kn_task {
    uint8_t op;
    /* The task is cheaper to run than to hand to another thread. */
    __extension__ uint8_t is_brief : 1;
    /* A co-scheduled task: its items wait on each other, so they must not outnumber the workers. */
    __extension__ uint8_t is_gang : 1;
    /* If not 0, item i depends on only the i-th group of `fan_in` items of the task after[0]. */
    uint16_t fan_in;
    uint32_t items; /* at least 1 */
    kn_ticket after[KN_TASK_INPUTS];
    uint64_t arguments[4];
} kn_task;

#endif
