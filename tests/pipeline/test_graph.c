/* The public work graph, on the CPU. The studies' tests and the example run it on the GPU. */
#include <jansson.h>
#include <stdatomic.h>
#include <string.h>

#include "base/arith.h"
#include "kenyon/graph.h"
#include "tests/support/check.h"

enum { COPY_BACK, SQUARE, COPY_IN, LANES };
enum { OP_SQUARE, OP_MEET, OPS };
enum { CHUNKS = 100, ITEMS = 7 };

typedef struct squares {
    uint64_t *buffers; /* two chunks */
    atomic_uint *arrived;
} squares;

static void run_item(const void *context, const kn_task *task, uint32_t item, void *scratch) {
    const squares *self = context;
    if (task->op == OP_MEET) {
        ++*self->arrived;
        while (*self->arrived < task->items)
            continue;
        return;
    }
    uint64_t *value = self->buffers + task->arguments[0] % 2 * ITEMS + item, *kept = scratch;
    *kept = *value;
    *value *= *kept;
}

static kn_workload workload_of(const squares *context) {
    return (kn_workload){.size = sizeof(kn_workload),
                         .run_item = run_item,
                         .context = context,
                         .scratch_bytes = sizeof(uint64_t),
                         .ops = OPS,
                         .lanes = LANES,
                         .copy_lanes = 1 << COPY_BACK | 1 << COPY_IN,
                         .lane_names = {[SQUARE] = "a \"square\"\\\n"}};
}

static kn_graph_settings settings_for(const char *schedule) {
    kn_graph_settings settings;
    kn_graph_defaults(&settings, sizeof settings);
    settings.schedule = schedule;
    settings.threads = 3;
    settings.trace = 10000;
    return settings;
}

static kn_graph *open_squares(squares *context, const char *schedule) {
    kn_workload workload = workload_of(context);
    kn_graph_settings settings = settings_for(schedule);
    kn_graph *graph;
    assert_ok(kn_graph_open(&workload, &settings, &graph, &test_error));
    assert_ok(kn_graph_alloc(graph, KN_MEMORY_OF_WORKERS, sizeof(uint64_t[2][ITEMS]),
                             &context->buffers, &test_error));
    return graph;
}

static void square_all(kn_graph *graph, const squares *context, uint64_t *values) {
    kn_ticket freed[2] = {0};
    for (size_t chunk = 0; chunk < CHUNKS; chunk++, values += ITEMS) {
        uint64_t *buffer = context->buffers + chunk % 2 * ITEMS;
        kn_task task = {.op = OP_SQUARE, .items = ITEMS, .arguments = {chunk}};
        kn_ticket squared;
        assert_ok(kn_graph_post_copy(graph, COPY_IN, buffer, values, sizeof(uint64_t[ITEMS]),
                                     freed[chunk % 2], &task.after[0], &test_error));
        assert_ok(kn_graph_post(graph, SQUARE, &task, &squared, &test_error));
        assert_ok(kn_graph_post_copy(graph, COPY_BACK, values, buffer, sizeof(uint64_t[ITEMS]),
                                     squared, &freed[chunk % 2], &test_error));
    }
    assert_ok(kn_graph_drain(graph, &test_error));
}

static void copies_and_tasks_keep_their_order_on_every_schedule(void **state) {
    (void)state;
    const char *const schedules[] = {"lockstep", "pipelined", "queue", "queue-follow"};
    for (size_t each = 0; each < KN_COUNT(schedules); each++) {
        squares context;
        uint64_t values[CHUNKS * ITEMS];
        for (size_t i = 0; i < KN_COUNT(values); i++)
            values[i] = i;
        kn_graph *graph = open_squares(&context, schedules[each]);
        square_all(graph, &context, values);
        for (size_t i = 0; i < KN_COUNT(values); i++)
            assert_int_equal(values[i], i * i);
        kn_graph_info info;
        kn_graph_describe(graph, &info, sizeof info);
        assert_string_equal(info.backend, "cpu");
        assert_string_equal(info.schedule, schedules[each]);
        kn_graph_close(graph);
    }
}

static void a_coscheduled_task_runs_together_and_keeps_to_its_limit(void **state) {
    (void)state;
    atomic_uint arrived = 0;
    squares context = {.arrived = &arrived};
    kn_graph *graph = open_squares(&context, "queue");
    kn_task task = {.op = OP_MEET, .is_gang = 1, .items = 4};
    assert_refused(kn_graph_post(graph, SQUARE, &task, NULL, &test_error), KN_ERR_LIMIT,
                   "at most 3 items");
    task.items = 3;
    assert_ok(kn_graph_post(graph, SQUARE, &task, NULL, &test_error));
    assert_ok(kn_graph_drain(graph, &test_error));
    assert_int_equal(arrived, 3);
    task.is_brief = 1;
    assert_refused(kn_graph_post(graph, SQUARE, &task, NULL, &test_error), KN_ERR_ARGUMENT,
                   "brief");
    kn_graph_close(graph);
}

static void a_task_that_could_never_run_is_refused_and_changes_nothing(void **state) {
    (void)state;
    squares context;
    kn_graph *graph = open_squares(&context, "queue");
    const struct {
        kn_task task;
        uint32_t lane;
        kn_status status;
        const char *words;
    } cases[] = {
        {{.op = OPS, .items = 1}, SQUARE, KN_ERR_ARGUMENT, "no op 2"},
        {{.items = 0}, SQUARE, KN_ERR_LIMIT, "items, not 0"},
        {{.items = KN_MAX_ITEMS + 1}, SQUARE, KN_ERR_LIMIT, "items"},
        {{.items = 1}, LANES, KN_ERR_ARGUMENT, "no lane 3"},
        {{.items = 1}, COPY_IN, KN_ERR_ARGUMENT, "no lane 2 for tasks"},
        {{.items = 1, .after = {0, 0, 9}}, SQUARE, KN_ERR_ARGUMENT, "no ticket 9"},
    };
    for (size_t i = 0; i < KN_COUNT(cases); i++)
        assert_refused(kn_graph_post(graph, cases[i].lane, &cases[i].task, NULL, &test_error),
                       cases[i].status, cases[i].words);
    assert_refused(kn_graph_post_copy(graph, SQUARE, NULL, NULL, 0, 0, NULL, &test_error),
                   KN_ERR_ARGUMENT, "for copies");
    assert_refused(kn_graph_wait(graph, 9, KN_FOREVER, &test_error), KN_ERR_ARGUMENT, "no ticket");
    void *memory;
    assert_refused(kn_graph_alloc(graph, KN_MEMORY_OF_HOST, SIZE_MAX - 8, &memory, &test_error),
                   KN_ERR_MEMORY, "bytes");
    uint64_t values[CHUNKS * ITEMS] = {5};
    square_all(graph, &context, values);
    assert_int_equal(values[0], 25);
    kn_graph_close(graph);
}

static void check_open(kn_workload workload, kn_graph_settings settings, kn_status status,
                       const char *words) {
    kn_graph *graph;
    assert_refused(kn_graph_open(&workload, &settings, &graph, &test_error), status, words);
    assert_null(graph);
}

static void a_bad_workload_or_setting_is_named(void **state) {
    (void)state;
    kn_graph_settings usual = settings_for("auto"), scalar = usual;
    const size_t size = sizeof(kn_workload);
    scalar.backend = "scalar";
    check_open(workload_of(NULL), scalar, KN_ERR_ARGUMENT, "not on scalar");
    check_open(workload_of(NULL), settings_for("soon"), KN_ERR_ARGUMENT, "not 'soon'");
    check_open(workload_of(NULL), settings_for("graph"), KN_ERR_UNAVAILABLE, "");
    check_open((kn_workload){0}, usual, KN_ERR_ARGUMENT, "sizeof");
    check_open((kn_workload){size, .ops = 1, .lanes = 9}, usual, KN_ERR_LIMIT, "1 to 8 lanes");
    check_open((kn_workload){size, .ops = 17, .lanes = 1}, usual, KN_ERR_LIMIT, "1 to 16 ops");
    check_open((kn_workload){size, .ops = 1, .lanes = 1, .copy_lanes = 2}, usual, KN_ERR_ARGUMENT,
               "copy_lanes");
    check_open((kn_workload){size, .ops = 1, .lanes = 1, .scratch_bytes = KN_MAX_SCRATCH + 1},
               usual, KN_ERR_LIMIT, "scratch_bytes");
    check_open((kn_workload){size, .ops = 1, .lanes = 1}, usual, KN_ERR_UNAVAILABLE, "no code");
}

static size_t count_named(const json_t *events, const char *name, const char *argument) {
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        count += strcmp(json_string_value(json_object_get(event, "name")), name) == 0 &&
                 json_object_get(json_object_get(event, "args"), argument);
    }
    return count;
}

static void the_trace_has_every_item_and_costs_count_each_once(void **state) {
    (void)state;
    squares context;
    uint64_t values[CHUNKS * ITEMS] = {0};
    kn_graph *graph = open_squares(&context, "queue");
    square_all(graph, &context, values);
    kn_costs costs;
    assert_ok(kn_graph_costs(graph, &costs, sizeof costs, &test_error));
    assert_true(costs.kernel_seconds > 0 && costs.kernel_seconds <= costs.seconds);
    assert_ok(kn_graph_costs(graph, &costs, sizeof costs, &test_error));
    assert_true(costs.kernel_seconds == 0);
    const char *path = scratch_path("trace.json");
    assert_ok(kn_graph_write_trace(graph, path, &test_error));
    json_t *trace = json_load_file(path, 0, NULL);
    const json_t *events = json_object_get(trace, "traceEvents");
    assert_int_equal(count_named(events, "a \"square\"\\\n", "item"), CHUNKS * ITEMS);
    assert_int_equal(count_named(events, "lane 0", "item"), CHUNKS);
    json_decref(trace);
    kn_graph_close(graph);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(copies_and_tasks_keep_their_order_on_every_schedule),
        cmocka_unit_test(a_coscheduled_task_runs_together_and_keeps_to_its_limit),
        cmocka_unit_test(a_task_that_could_never_run_is_refused_and_changes_nothing),
        cmocka_unit_test(a_bad_workload_or_setting_is_named),
        cmocka_unit_test(the_trace_has_every_item_and_costs_count_each_once),
    };
    return run_all_tests(tests, NULL, NULL);
}
