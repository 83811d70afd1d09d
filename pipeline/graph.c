/* The public work graph: it checks what a program posts, and hands it to a schedule. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/sized.h"
#include "base/system.h"
#include "cuda/backend.h"
#include "pipeline/backend/settings.h"
#include "queue/timeline.h"

struct kn_graph {
    kn_workload workload;
    kn_runner *runner;
    kn_trace *trace;
    uint64_t posted[KN_LANES];
    uint32_t coscheduled_lanes; /* a bit for each */
    uint64_t counting_from;     /* the first post since the costs were taken */
    uint64_t opened_at;
    kn_error failure;
};

static const char *const unnamed_lanes[KN_LANES] = {"lane 0", "lane 1", "lane 2", "lane 3",
                                                    "lane 4", "lane 5", "lane 6", "lane 7"};

void kn_graph_defaults(kn_graph_settings *settings, size_t size) {
    kn_graph_settings defaults = {.backend = "auto", .schedule = "auto"};
    kn_settings_give(settings, size, &defaults, sizeof defaults);
}

static kn_status take_workload(kn_workload *ours, const kn_workload *theirs, kn_error *error) {
    if (!theirs || theirs->size <= sizeof theirs->size)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a workload's size must be sizeof(kn_workload)");
    KN_TRY(kn_settings_take(ours, sizeof *ours, theirs, error));
    if (ours->lanes < 1 || ours->lanes > KN_LANES || ours->ops < 1 || ours->ops > KN_MAX_OPS)
        return KN_FAIL(error, KN_ERR_LIMIT,
                       "a workload has 1 to %d lanes and 1 to %d ops, not %u and %u", KN_LANES,
                       KN_MAX_OPS, ours->lanes, ours->ops);
    if (ours->copy_lanes >> ours->lanes)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "copy_lanes names a lane that the workload lacks");
    if (ours->scratch_bytes > KN_MAX_SCRATCH)
        return KN_FAIL(error, KN_ERR_LIMIT, "scratch_bytes must be at most %u", KN_MAX_SCRATCH);
    for (uint32_t lane = 0; lane < KN_LANES; lane++)
        if (!ours->lane_names[lane])
            ours->lane_names[lane] = unnamed_lanes[lane];
    return KN_OK;
}

/* The names and limits are those of a pipeline. */
static kn_status take_choices(const kn_graph_settings *asked, kn_choices *chosen, kn_error *error) {
    kn_pipeline_settings settings;
    kn_pipeline_defaults(&settings, sizeof settings);
    settings.backend = asked->backend;
    settings.schedule = asked->schedule;
    settings.threads = asked->threads;
    settings.trace = asked->trace;
    KN_TRY(kn_choices_take(&settings, chosen, error));
    if (chosen->backend == KN_SCALAR)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a work graph runs on cpu or cuda, not on scalar");
    return KN_OK;
}

static kn_status open_runner(kn_graph *graph, const kn_graph_settings *asked, kn_error *error) {
    kn_choices chosen;
    KN_TRY(take_choices(asked, &chosen, error));
    if (asked->trace && !(graph->trace = kn_trace_open(asked->trace)))
        return KN_FAIL_MEMORY(error, "the trace");
    kn_runner_settings wanted = {
        &graph->workload,
        chosen.schedule == KN_AUTO ? KN_QUEUE : (kn_schedule_kind)(chosen.schedule - 1),
        asked->threads ? asked->threads : kn_default_threads(), asked->blocks_per_sm, graph->trace};
    kn_status status = chosen.backend == KN_CPU
                           ? KN_ERR_UNAVAILABLE
                           : kn_cuda_runner_open(&wanted, &graph->runner, error);
    bool is_on_cpu = status == KN_ERR_UNAVAILABLE && chosen.backend != KN_CUDA;
    KN_TRY(is_on_cpu ? kn_cpu_runner_open(&wanted, &graph->runner, error) : status);
    graph->runner->info.backend = kn_backend_names[is_on_cpu ? KN_CPU : KN_CUDA];
    graph->runner->info.schedule = kn_schedule_names[1 + wanted.schedule];
    return KN_OK;
}

static kn_status open_graph(kn_graph *graph, const kn_workload *workload,
                            const kn_graph_settings *settings, kn_error *error) {
    kn_graph_settings asked;
    kn_graph_defaults(&asked, sizeof asked);
    KN_TRY(kn_settings_take(&asked, sizeof asked, settings, error));
    KN_TRY(take_workload(&graph->workload, workload, error));
    KN_TRY(open_runner(graph, &asked, error));
    graph->opened_at = kn_now();
    return KN_OK;
}

kn_status kn_graph_open(const kn_workload *workload, const kn_graph_settings *settings,
                        kn_graph **opened, kn_error *error) {
    *opened = NULL;
    kn_graph *graph = calloc(1, sizeof *graph);
    if (!graph)
        return KN_FAIL_MEMORY(error, "a work graph");
    kn_status status = open_graph(graph, workload, settings, error);
    if (status == KN_OK)
        *opened = graph;
    else
        kn_graph_close(graph);
    return status;
}

void kn_graph_close(kn_graph *graph) {
    if (!graph)
        return;
    if (graph->runner)
        graph->runner->close(graph->runner);
    kn_trace_close(graph->trace);
    free(graph);
}

void kn_graph_describe(const kn_graph *graph, kn_graph_info *info, size_t size) {
    kn_sized_give(info, size, &graph->runner->info, sizeof graph->runner->info);
}

kn_status kn_graph_capacity(const char *backend, kn_capacity *capacity, size_t size,
                            kn_error *error) {
    kn_choices chosen;
    KN_TRY(take_choices(&(kn_graph_settings){.backend = backend}, &chosen, error));
    kn_capacity found = {.free_bytes = kn_free_memory(), .processors = kn_cores()};
    if (chosen.backend == KN_CUDA)
        KN_TRY(kn_cuda_capacity(&found, error));
    kn_sized_give(capacity, size, &found, sizeof found);
    return KN_OK;
}

static kn_status kept_failure(const kn_graph *graph, kn_error *error) {
    return graph->failure.status == KN_OK ? KN_OK : kn_error_copy(error, &graph->failure);
}

/* A schedule writes its errors to `failure`, where they stick. */
static kn_status outcome_of(const kn_graph *graph, kn_status status, kn_error *error) {
    return status == KN_OK || status == KN_AGAIN ? status : kn_error_copy(error, &graph->failure);
}

kn_status kn_graph_alloc(kn_graph *graph, kn_memory_kind kind, size_t bytes, void *memory,
                         kn_error *error) {
    void *block;
    KN_TRY(kept_failure(graph, error));
    KN_TRY(graph->runner->alloc(graph->runner, kind, KN_MAX(bytes, 1), &block, error));
    memcpy(memory, &block, sizeof block);
    return KN_OK;
}

kn_status kn_graph_copy(kn_graph *graph, void *to, const void *from, size_t bytes,
                        kn_error *error) {
    KN_TRY(kept_failure(graph, error));
    return graph->runner->copy(graph->runner, to, from, bytes, error);
}

static kn_status check_ticket(const kn_graph *graph, kn_ticket ticket, kn_error *error) {
    if (kn_ticket_number(ticket) > graph->posted[kn_ticket_lane(ticket)])
        return KN_FAIL(error, KN_ERR_ARGUMENT, "this graph has given no ticket %" PRIu64, ticket);
    return KN_OK;
}

static kn_status post(kn_graph *graph, uint32_t lane, const kn_task *task, kn_ticket *ticket,
                      kn_error *error) {
    KN_TRY(kept_failure(graph, error));
    bool is_copy = task->op == KN_COPY_OP;
    if (lane >= graph->workload.lanes || (graph->workload.copy_lanes >> lane & 1) != is_copy)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the workload has no lane %u for %s", lane,
                       is_copy ? "copies" : "tasks");
    for (int input = 0; input < KN_TASK_INPUTS; input++)
        KN_TRY(check_ticket(graph, task->after[input], error));
    if (graph->trace && !graph->counting_from)
        graph->counting_from = kn_now();
    kn_schedule *schedule = graph->runner->schedule;
    kn_ticket given;
    KN_TRY(outcome_of(graph, schedule->post(schedule, lane, task, &given, &graph->failure), error));
    graph->posted[lane]++;
    graph->coscheduled_lanes |= (uint32_t)task->is_gang << lane;
    if (ticket)
        *ticket = given;
    return KN_OK;
}

/* Co-scheduled tasks of two lanes could each get half of the workers, and wait for ever for the
 * rest. */
static kn_status check_coscheduled(const kn_graph *graph, uint32_t lane, const kn_task *task,
                                   kn_error *error) {
    uint32_t most = graph->runner->info.most_gang_items;
    if (task->items > most)
        return KN_FAIL(error, KN_ERR_LIMIT, "a co-scheduled task has at most %u items here, not %u",
                       most, task->items);
    if (task->is_brief || task->fan_in || graph->coscheduled_lanes & ~(1u << lane % KN_LANES))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "co-scheduled tasks keep to one lane, are not brief, and have no fan_in");
    return KN_OK;
}

kn_status kn_graph_post(kn_graph *graph, uint32_t lane, const kn_task *task, kn_ticket *ticket,
                        kn_error *error) {
    if (task->op >= graph->workload.ops)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the workload has no op %u", task->op);
    if (task->items < 1 || task->items > KN_MAX_ITEMS)
        return KN_FAIL(error, KN_ERR_LIMIT, "a task has 1 to %u items, not %u", KN_MAX_ITEMS,
                       task->items);
    if (task->is_gang)
        KN_TRY(check_coscheduled(graph, lane, task, error));
    return post(graph, lane, task, ticket, error);
}

kn_status kn_graph_post_copy(kn_graph *graph, uint32_t lane, void *to, const void *from,
                             size_t bytes, kn_ticket after, kn_ticket *ticket, kn_error *error) {
    kn_task task = kn_copy_task(to, from, bytes);
    task.after[0] = after;
    return post(graph, lane, &task, ticket, error);
}

kn_status kn_graph_wait(kn_graph *graph, kn_ticket ticket, int timeout_ms, kn_error *error) {
    KN_TRY(kept_failure(graph, error));
    KN_TRY(check_ticket(graph, ticket, error));
    kn_schedule *schedule = graph->runner->schedule;
    return outcome_of(
        graph, schedule->wait(schedule, ticket, kn_deadline(timeout_ms), &graph->failure), error);
}

kn_status kn_graph_drain(kn_graph *graph, kn_error *error) {
    for (uint32_t lane = 0; lane < graph->workload.lanes; lane++)
        KN_TRY(kn_graph_wait(graph, kn_ticket_for(lane, graph->posted[lane]), KN_FOREVER, error));
    return KN_OK;
}

kn_status kn_graph_flush(kn_graph *graph, kn_error *error) {
    KN_TRY(kept_failure(graph, error));
    kn_schedule *schedule = graph->runner->schedule;
    return schedule->flush ? outcome_of(graph, schedule->flush(schedule, &graph->failure), error)
                           : KN_OK;
}

static kn_status find_stretch(kn_graph *graph, uint64_t from, kn_stretch *stretch,
                              kn_error *error) {
    if (!graph->trace)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the graph was opened without a trace");
    KN_TRY(kn_graph_drain(graph, error));
    uint64_t now = kn_now();
    *stretch = (kn_stretch){.trace = graph->trace,
                            .from = from ? from : now,
                            .to = now,
                            .backend = graph->runner->info.backend,
                            .schedule = graph->runner->info.schedule,
                            .lane_names = graph->workload.lane_names};
    kn_schedule *schedule = graph->runner->schedule;
    return schedule->collect ? schedule->collect(schedule, error) : KN_OK;
}

kn_status kn_graph_costs(kn_graph *graph, kn_costs *costs, size_t size, kn_error *error) {
    kn_stretch stretch;
    kn_costs found;
    KN_TRY(find_stretch(graph, graph->counting_from, &stretch, error));
    KN_TRY(kn_stretch_costs(&stretch, &found, error));
    graph->counting_from = 0;
    kn_sized_give(costs, size, &found, sizeof found);
    return KN_OK;
}

kn_status kn_graph_write_trace(kn_graph *graph, const char *path, kn_error *error) {
    kn_stretch stretch;
    KN_TRY(find_stretch(graph, graph->opened_at, &stretch, error));
    return kn_stretch_write(&stretch, path, error);
}
