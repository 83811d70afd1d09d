#include "queue/task_table.h"

#include "base/system.h"

bool kn_task_table_is_done(const kn_task_table *table, kn_ticket ticket) {
    return table->done[kn_ticket_lane(ticket)] >= kn_ticket_number(ticket);
}

kn_ticket kn_task_table_room(const kn_task_table *table, uint32_t lane) {
    uint64_t next = table->lanes[lane].posted + 1;
    return next > KN_LANE_TASKS ? kn_ticket_for(lane, next - KN_LANE_TASKS) : 0;
}

kn_ticket kn_task_table_post(kn_task_table *table, uint32_t lane_index, const kn_task *task) {
    kn_lane *lane = &table->lanes[lane_index];
    lane->tasks[lane->posted % KN_LANE_TASKS] = *task;
    lane->unfinished[lane->posted % KN_LANE_TASKS] = task->items;
    lane->followers[lane->posted % KN_LANE_TASKS] = 0;
    return kn_ticket_for(lane_index, ++lane->posted);
}

bool kn_task_table_is_ready(const kn_task_table *table, uint32_t lane_index) {
    const kn_lane *lane = &table->lanes[lane_index];
    if (lane->claimed == lane->posted)
        return false;
    const kn_task *task = &lane->tasks[lane->claimed % KN_LANE_TASKS];
    for (int input = 0; input < KN_TASK_INPUTS; input++)
        if (!kn_task_table_is_done(table, task->after[input]))
            return false;
    return true;
}

static size_t place_of(kn_ticket ticket) {
    return (kn_ticket_number(ticket) - 1) % KN_LANE_TASKS;
}

/* A follower must be next in its lane, since tasks start in order. Returns 0 if there is none. */
static kn_ticket take_follower(kn_task_table *table, kn_ticket leader, uint32_t claiming_lane) {
    uint32_t items = table->lanes[kn_ticket_lane(leader)].tasks[place_of(leader)].items;
    for (uint32_t index = 0; index < KN_LANES; index++) {
        kn_lane *lane = &table->lanes[index];
        bool is_claiming = index == claiming_lane;
        uint64_t next = lane->claimed + (is_claiming ? 1 + lane->followers_ahead : 0);
        if (next >= lane->posted || lane->next_item > 0 ||
            !kn_task_can_follow(&lane->tasks[next % KN_LANE_TASKS], leader, items, table->done))
            continue;
        lane->followers_ahead += is_claiming;
        lane->claimed += !is_claiming;
        return kn_ticket_for(index, next + 1);
    }
    return 0;
}

/* Only before the leader's first item starts: later, some arrivals would go uncounted. */
static void link_followers(kn_task_table *table, uint32_t lane) {
    for (kn_ticket leader = kn_ticket_for(lane, table->lanes[lane].claimed + 1); leader;) {
        kn_ticket *link = &table->lanes[kn_ticket_lane(leader)].followers[place_of(leader)];
        leader = *link = take_follower(table, leader, lane);
    }
}

static void start_running(kn_lane *lane) {
    if (lane->running++ == 0)
        lane->busy_since = kn_now();
}

kn_claim kn_task_table_claim(kn_task_table *table, uint32_t lane_index, uint32_t most) {
    kn_lane *lane = &table->lanes[lane_index];
    if (table->follows && lane->next_item == 0)
        link_followers(table, lane_index);
    const kn_task *task = &lane->tasks[lane->claimed % KN_LANE_TASKS];
    kn_claim claim = {task, lane_index, lane->next_item,
                      KN_MIN(most, task->items - lane->next_item)};
    lane->next_item += claim.items;
    if (lane->next_item == task->items) {
        lane->claimed += 1 + lane->followers_ahead;
        lane->next_item = lane->followers_ahead = 0;
    }
    start_running(lane);
    return claim;
}

kn_claim kn_task_table_follow(kn_task_table *table, kn_claim claim) {
    const kn_lane *leading = &table->lanes[claim.lane];
    kn_ticket follower = leading->followers[claim.task - leading->tasks];
    if (!follower)
        return (kn_claim){0};
    kn_lane *lane = &table->lanes[kn_ticket_lane(follower)];
    const kn_task *task = &lane->tasks[place_of(follower)];
    uint32_t item = claim.first_item / task->fan_in;
    uint16_t *arrivals = &lane->arrivals[place_of(follower)][item];
    if (++*arrivals < kn_follower_inputs(task->fan_in, item, claim.task->items))
        return (kn_claim){0};
    *arrivals = 0;
    start_running(lane);
    return (kn_claim){task, kn_ticket_lane(follower), item, 1};
}

bool kn_task_table_finish(kn_task_table *table, kn_claim claim) {
    kn_lane *lane = &table->lanes[claim.lane];
    uint64_t *done = &table->done[claim.lane];
    uint64_t now = kn_now(), done_before = *done;
    lane->running--;
    lane->busy_time += now - lane->busy_since;
    lane->busy_since = now;
    lane->unfinished[claim.task - lane->tasks] -= claim.items;
    while (*done < lane->claimed && lane->unfinished[*done % KN_LANE_TASKS] == 0)
        ++*done;
    return *done != done_before;
}
