#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/system.h"
#include "queue/runner.h"

typedef struct cpu_runner {
    kn_runner base;
    const kn_workload *workload;
    void *newest_block; /* each starts with a line that holds the one before */
} cpu_runner;

static void *pointer_in(const uint64_t *argument) {
    void *pointer;
    memcpy(&pointer, argument, sizeof pointer);
    return pointer;
}

static const kn_error *run_item(void *context, const kn_task *task, uint32_t item, void *scratch) {
    const kn_workload *workload = ((const cpu_runner *)context)->workload;
    if (task->op == KN_COPY_OP)
        memcpy(pointer_in(task->arguments), pointer_in(task->arguments + 1), task->arguments[2]);
    else
        workload->run_item(workload->context, task, item, scratch);
    return NULL;
}

static kn_status alloc(kn_runner *base, kn_memory_kind kind, size_t bytes, void **memory,
                       kn_error *error) {
    (void)kind;
    cpu_runner *runner = (cpu_runner *)base;
    void **block = bytes < SIZE_MAX / 2 ? kn_alloc(KN_ALIGNMENT + bytes) : NULL;
    if (!block)
        return KN_FAIL(error, KN_ERR_MEMORY, "out of memory for a workload's %zu bytes", bytes);
    *block = runner->newest_block;
    runner->newest_block = block;
    *memory = (char *)block + KN_ALIGNMENT;
    return KN_OK;
}

static kn_status copy(kn_runner *base, void *to, const void *from, size_t bytes, kn_error *error) {
    (void)base, (void)error;
    memcpy(to, from, bytes);
    return KN_OK;
}

static void close_runner(kn_runner *base) {
    cpu_runner *runner = (cpu_runner *)base;
    if (base->schedule)
        base->schedule->close(base->schedule);
    for (void **block = runner->newest_block, **before; block; block = before) {
        before = *block;
        kn_free(block);
    }
    free(runner);
}

kn_status kn_cpu_runner_open(const kn_runner_settings *settings, kn_runner **opened,
                             kn_error *error) {
    const kn_workload *workload = settings->workload;
    if (!workload->run_item)
        return KN_FAIL(error, KN_ERR_UNAVAILABLE, "the workload has no code for the CPU");
    cpu_runner *runner = calloc(1, sizeof *runner);
    if (!runner)
        return KN_FAIL_MEMORY(error, "a work graph");
    /* OpenMP does not promise a whole team, so only the pool can co-schedule items. */
    bool has_pool = settings->schedule == KN_QUEUE || settings->schedule == KN_QUEUE_FOLLOW;
    kn_graph_info info = {.workers = has_pool || kn_has_openmp() ? settings->threads : 1,
                          .most_gang_items = has_pool ? settings->threads : 1};
    *runner = (cpu_runner){{NULL, info, alloc, copy, close_runner}, workload, NULL};
    kn_cpu_workload items = {run_item, runner, workload->scratch_bytes, workload->lanes,
                             settings->trace};
    kn_status status = kn_cpu_schedule_open(settings->schedule, &items, settings->threads,
                                            &runner->base.schedule, error);
    if (status == KN_OK)
        *opened = &runner->base;
    else
        close_runner(&runner->base);
    return status;
}
