/* The state of a work graph on the CPU: what is posted, claimed and done. The caller locks. */
#ifndef KN_QUEUE_TASK_TABLE_H
#define KN_QUEUE_TASK_TABLE_H

#include <stdbool.h>

#include "base/arith.h"
#include "kenyon/task_rules.h"

/* The counters run free; a task's place in the ring is its number modulo KN_LANE_TASKS. */
typedef struct kn_lane {
    kn_task tasks[KN_LANE_TASKS];
    uint32_t unfinished[KN_LANE_TASKS];
    kn_ticket followers[KN_LANE_TASKS]; /* the task whose items run right behind these, or 0 */
    uint16_t arrivals[KN_LANE_TASKS][KN_MOST_FOLLOWERS]; /* of a follower's items' inputs */
    uint64_t posted, claimed;
    uint32_t followers_ahead; /* tasks after the one being claimed that need no claiming */
    uint32_t next_item;       /* of the first task that is not wholly claimed */
    uint32_t running;
    uint64_t busy_since, busy_time;
} kn_lane;

typedef struct kn_task_table {
    kn_lane lanes[KN_LANES];
    uint64_t done[KN_LANES];
    bool follows;
} kn_task_table;

/* Items of one task that a worker has taken. The task stays in place until they are finished. */
typedef struct kn_claim {
    const kn_task *task;
    uint32_t lane, first_item, items;
} kn_claim;

bool kn_task_table_is_done(const kn_task_table *table, kn_ticket ticket);

/* The task whose place the lane's next one takes. */
kn_ticket kn_task_table_room(const kn_task_table *table, uint32_t lane);
kn_ticket kn_task_table_post(kn_task_table *table, uint32_t lane, const kn_task *task);

/* Whether the lane's next item has all its inputs. */
bool kn_task_table_is_ready(const kn_task_table *table, uint32_t lane);

/* Takes up to `most` items from a lane that is ready. */
kn_claim kn_task_table_claim(kn_task_table *table, uint32_t lane, uint32_t most);

/* True if more tasks are done now. */
bool kn_task_table_finish(kn_task_table *table, kn_claim claim);

/* Before finishing a claim of one item: claims the item that it was the last input of. If there is
 * none, the claim has no task. */
kn_claim kn_task_table_follow(kn_task_table *table, kn_claim claim);

#endif
