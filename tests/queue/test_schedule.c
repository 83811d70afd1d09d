/* The CPU's schedules on seeded random graphs that have nothing to do with digits. */
#include <stdatomic.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/system.h"
#include "queue/schedule.h"
#include "tests/support/check.h"

enum { TASKS = 400, MOST_ITEMS = 40, LANES = 4, NONE = -1 };

typedef struct node {
    kn_ticket ticket;
    uint32_t lane, items, fan_in;
    int inputs[2];
    atomic_int runs[MOST_ITEMS];
} node;

typedef struct graph {
    node nodes[TASKS];
    atomic_int too_early, ahead_of_leader;
    atomic_bool is_held; /* keeps the workers on task 0 while the others are posted */
} graph;

static bool has_run(node *input, uint32_t first, uint32_t end) {
    for (uint32_t item = first; item < KN_MIN(end, input->items); item++)
        if (!input->runs[item])
            return false;
    return true;
}

static const kn_error *run_item(void *context, const kn_task *task, uint32_t item, void *scratch) {
    graph *all = context;
    node *self = &all->nodes[task->arguments[0]];
    *(uint32_t *)scratch = item;
    for (uint64_t due = kn_now() + 20 * KN_SECOND; all->is_held && kn_now() < due;)
        sched_yield();
    for (int i = 0; i < 2; i++) {
        if (self->inputs[i] == NONE)
            continue;
        node *input = &all->nodes[self->inputs[i]];
        uint32_t run = i == 0 && self->fan_in ? self->fan_in : 0;
        all->too_early += !has_run(input, item * run, run ? (item + 1) * run : MOST_ITEMS);
        all->ahead_of_leader += !has_run(input, 0, MOST_ITEMS);
    }
    self->runs[item] += *(uint32_t *)scratch == item;
    return NULL;
}

static kn_schedule *open_schedule(kn_schedule_kind kind, graph *all, uint32_t threads) {
    kn_cpu_workload workload = {run_item, all, sizeof(uint32_t), LANES, NULL};
    kn_schedule *schedule;
    assert_ok(kn_cpu_schedule_open(kind, &workload, threads, &schedule, &test_error));
    return schedule;
}

static void post_node(kn_schedule *schedule, graph *all, int index, bool is_brief) {
    node *self = &all->nodes[index];
    kn_task task = {.items = self->items,
                    .fan_in = (uint16_t)self->fan_in,
                    .is_brief = is_brief,
                    .arguments = {(uint64_t)index}};
    for (int i = 0; i < 2; i++)
        task.after[i] = self->inputs[i] == NONE ? 0 : all->nodes[self->inputs[i]].ticket;
    assert_ok(schedule->post(schedule, self->lane, &task, &self->ticket, &test_error));
}

static void finish(kn_schedule *schedule, graph *all, int tasks) {
    for (node *each = all->nodes; each < all->nodes + tasks; each++) {
        assert_ok(schedule->wait(schedule, each->ticket, kn_deadline(60000), &test_error));
        for (uint32_t item = 0; item < MOST_ITEMS; item++)
            assert_int_equal(each->runs[item], item < each->items);
    }
    assert_int_equal(all->too_early, 0);
    schedule->close(schedule);
}

static void every_item_runs_once_and_after_its_inputs(void **state) {
    (void)state;
    for (uint32_t seed = 0; seed < 12; seed++) {
        graph *all = calloc(1, sizeof *all);
        kn_schedule *schedule = open_schedule((kn_schedule_kind)(seed % 4), all, 1 + seed / 3);
        for (int index = 0; index < TASKS; index++) {
            uint64_t key = kn_key(seed, KN_FOR_CELLS, (uint64_t)index);
            node *self = &all->nodes[index];
            self->lane = kn_draw_below(key, 0, LANES);
            self->items = 1 + kn_draw_below(key, 1, MOST_ITEMS);
            self->inputs[0] = KN_MAX(index - 1 - (int)kn_draw_below(key, 2, 2), NONE);
            self->inputs[1] = KN_MAX(index - 1 - (int)kn_draw_below(key, 3, 60), NONE);
            self->fan_in = self->inputs[0] == NONE ? 0 : kn_draw_below(key, 4, 4);
            if (self->fan_in)
                self->items = kn_ceil_div(all->nodes[self->inputs[0]].items, self->fan_in);
            post_node(schedule, all, index, kn_draw_below(key, 5, 20) == 0);
        }
        finish(schedule, all, TASKS);
        free(all);
    }
}

/* With one thread, a binary tree in one lane. Returns how many items ran before their leader was
 * done. */
static int climb_tree(kn_schedule_kind kind) {
    graph *all = calloc(1, sizeof *all);
    kn_schedule *schedule = open_schedule(kind, all, 1);
    all->is_held = true;
    for (int index = 0; index < 7; index++) {
        node *self = &all->nodes[index];
        self->items = index ? 64u >> index : 1;
        self->fan_in = index > 1 ? 2 : 0;
        self->inputs[0] = index - 1;
        self->inputs[1] = NONE;
        post_node(schedule, all, index, false);
    }
    assert_int_equal(schedule->wait(schedule, all->nodes[6].ticket, kn_deadline(1), &test_error),
                     KN_AGAIN);
    all->is_held = false;
    finish(schedule, all, 7);
    int ahead = all->ahead_of_leader;
    free(all);
    return ahead;
}

static void only_queue_follow_climbs_before_a_level_is_done(void **state) {
    (void)state;
    assert_int_equal(climb_tree(KN_QUEUE), 0);
    assert_int_equal(climb_tree(KN_QUEUE_FOLLOW), 15 + 7 + 3 + 1);
}

static const kn_error *fail_item(void *context, const kn_task *task, uint32_t item, void *scratch) {
    (void)task, (void)scratch;
    return item == 3 ? context : NULL;
}

static void an_items_failure_reaches_every_later_wait(void **state) {
    (void)state;
    kn_error fault = {KN_ERR_DEVICE, "it broke"};
    kn_cpu_workload workload = {fail_item, &fault, 0, 1, NULL};
    kn_schedule *schedule;
    kn_ticket ticket;
    assert_ok(kn_cpu_schedule_open(KN_QUEUE, &workload, 2, &schedule, &test_error));
    assert_ok(schedule->post(schedule, 0, &(kn_task){.items = 5}, &ticket, &test_error));
    assert_refused(schedule->wait(schedule, ticket, KN_NEVER, &test_error), KN_ERR_DEVICE,
                   "it broke");
    assert_refused(schedule->wait(schedule, 0, KN_NEVER, &test_error), KN_ERR_DEVICE, "it broke");
    schedule->close(schedule);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_item_runs_once_and_after_its_inputs),
        cmocka_unit_test(only_queue_follow_climbs_before_a_level_is_done),
        cmocka_unit_test(an_items_failure_reaches_every_later_wait),
    };
    return run_all_tests(tests, NULL, NULL);
}
