/* The work graph runs your own workload on Kenyon's schedules. docs/reference/work-graph.md walks
 * through it. One thread at a time may use a graph. */
#ifndef KENYON_GRAPH_H
#define KENYON_GRAPH_H

#include <stddef.h>

#include "kenyon/pipeline.h"
#include "kenyon/task.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MAX_SCRATCH (1u << 30)

typedef struct kn_graph kn_graph;

/* Made by kn::kernels_for, in kenyon/cuda/scheduler.cuh. */
typedef struct kn_gpu_kernels kn_gpu_kernels;

typedef struct kn_workload {
    size_t size; /* sizeof(kn_workload) */
    /* Runs one item on the CPU; may be NULL. `scratch` is aligned to 64 bytes, and private to the
     * item while it runs. */
    void (*run_item)(const void *context, const kn_task *task, uint32_t item, void *scratch);
    const kn_gpu_kernels *gpu_kernels; /* or NULL */
    /* Must outlive the graph, and may change only before the first post. The GPU gets a copy. */
    const void *context;
    uint32_t scratch_bytes;
    uint32_t shared_bytes; /* shared memory for an item on the GPU */
    uint32_t ops, lanes;
    uint32_t copy_lanes;              /* a bit for each lane that takes copies, not tasks */
    const char *lane_names[KN_LANES]; /* for traces; must outlive the graph; may be NULL */
} kn_workload;

typedef struct kn_graph_settings {
    size_t size;
    const char *backend;    /* auto (the GPU if it can run the workload), cpu or cuda */
    const char *schedule;   /* auto (queue), lockstep, graph, pipelined, queue or queue-follow */
    uint32_t threads;       /* on the CPU; 0 for all cores */
    uint32_t blocks_per_sm; /* of the persistent kernel; 0 for the kernels' own default */
    uint32_t trace;         /* events to keep, for kn_graph_costs and kn_graph_write_trace */
} kn_graph_settings;

KN_API void kn_graph_defaults(kn_graph_settings *settings, size_t size);

/* KN_ERR_UNAVAILABLE if this machine, build or workload lacks what the settings ask for. */
KN_API kn_status kn_graph_open(const kn_workload *workload, const kn_graph_settings *settings,
                               kn_graph **graph, kn_error *error);

/* Items that have not started may never run. Frees the graph's memory. NULL is ignored. */
KN_API void kn_graph_close(kn_graph *graph);

typedef struct kn_graph_info {
    const char *backend, *schedule;
    uint32_t workers;       /* threads, or blocks that run items */
    uint32_t blocks_per_sm; /* 0 where there is no persistent kernel */
    uint32_t most_gang_items;
} kn_graph_info;

KN_API void kn_graph_describe(const kn_graph *graph, kn_graph_info *info, size_t size);

typedef struct kn_capacity {
    uint64_t free_bytes;
    double bytes_per_second; /* peak bandwidth, from clock and bus width; 0 for the CPU */
    uint32_t processors;     /* cores, or SMs */
} kn_capacity;

/* The resources now available to "cpu" or "cuda". KN_ERR_UNAVAILABLE says why there is no GPU. */
KN_API kn_status kn_graph_capacity(const char *backend, kn_capacity *capacity, size_t size,
                                   kn_error *error);

/* On the CPU both are ordinary memory. */
typedef enum kn_memory_kind {
    KN_MEMORY_OF_WORKERS, /* device memory: the host accesses it only through copies */
    KN_MEMORY_OF_HOST     /* pinned host memory: items can access it too, over PCIe */
} kn_memory_kind;

/* Allocates zeroed memory, aligned to 64 bytes and freed when the graph closes. `memory` is the
 * address of the pointer to set. */
KN_API kn_status kn_graph_alloc(kn_graph *graph, kn_memory_kind kind, size_t bytes, void *memory,
                                kn_error *error);

/* A synchronous copy between any two kinds of memory, outside the graph's lanes. */
KN_API kn_status kn_graph_copy(kn_graph *graph, void *to, const void *from, size_t bytes,
                               kn_error *error);

/* Posts a task. Blocks only while the lane is full, or if the schedule itself waits. `ticket` may
 * be NULL. */
KN_API kn_status kn_graph_post(kn_graph *graph, uint32_t lane, const kn_task *task,
                               kn_ticket *ticket, kn_error *error);

/* Posts a copy between the graph's two kinds of memory, as a task of a copy lane. On the GPU, only
 * `pipelined` returns before `after` is done. */
KN_API kn_status kn_graph_post_copy(kn_graph *graph, uint32_t lane, void *to, const void *from,
                                    size_t bytes, kn_ticket after, kn_ticket *ticket,
                                    kn_error *error);

/* Waits for a task, or returns KN_AGAIN after the timeout. After KN_OK the caller sees all that the
 * task wrote. */
KN_API kn_status kn_graph_wait(kn_graph *graph, kn_ticket ticket, int timeout_ms, kn_error *error);

/* Waits for everything posted. */
KN_API kn_status kn_graph_drain(kn_graph *graph, kn_error *error);

/* Starts the tasks that the `graph` schedule holds back, as one CUDA graph. A wait does so too. */
KN_API kn_status kn_graph_flush(kn_graph *graph, kn_error *error);

/* Drains, and reports where the time went, starting at the first post after the previous call. */
KN_API kn_status kn_graph_costs(kn_graph *graph, kn_costs *costs, size_t size, kn_error *error);

/* Drains, and writes all that ran as a timeline that Perfetto opens. */
KN_API kn_status kn_graph_write_trace(kn_graph *graph, const char *path, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
