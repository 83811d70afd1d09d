/* The tasks and memory of a stack of levels: what cortex, reduce and feedforward have in common. */
#ifndef KN_STUDIES_LAYERS_LAYERS_H
#define KN_STUDIES_LAYERS_LAYERS_H

#include "kenyon/graph.h"
#include "studies/common/widest.h"
#include "studies/layers/shape.h"

/* How the work is cut into tasks. It changes no result. */
typedef enum layers_form {
    LAYERS_OVERLAPPED, /* a task for each level and input, which waits only for what it needs */
    LAYERS_IN_TURN,    /* the same, but an input waits until the last has left the top */
    LAYERS_FUSED,      /* one task for all levels, each on another input */
    LAYERS_FORMS
} layers_form;

/* Starts zeroed. */
typedef struct layers {
    kn_graph *graph; /* NULL for a serial reference */
    bool is_on_gpu;
    const layers_shape *shape;
    layers_form form;
    uint16_t fan_in; /* between all levels, or 0 */
    void *owned[4];
    uint32_t owned_count;
    void *copy; /* for layers_view */
} layers;

void layers_add_level(layers_shape *shape, uint32_t items);

/* Takes the workload's code and context, and gives it lanes. Without settings there is no graph.
 * The shape may be filled later, once `is_on_gpu` is known; `levels` is how many it will have. */
kn_status layers_open(layers *stack, kn_workload workload, uint32_t levels,
                      const kn_graph_settings *settings, kn_error *error);
void layers_close(layers *stack);

/* The workers' memory, zeroed. `memory` points to a pointer. */
kn_status layers_alloc(layers *stack, size_t bytes, void *memory, kn_error *error);
kn_status layers_fill(layers *stack, void *memory, const void *from, size_t bytes, kn_error *error);

/* For what the workers only read. On the CPU they get `from` itself. */
kn_status layers_share(layers *stack, const void *from, size_t bytes, void *memory,
                       kn_error *error);

/* The workers' memory where the host can read it, until the next call. `bytes` never changes. */
kn_status layers_view(layers *stack, const void *memory, size_t bytes, const void **view,
                      kn_error *error);

/* Takes `count` inputs from `first` on through all levels. While they learn, each level takes its
 * inputs in order. */
kn_status layers_run(layers *stack, uint32_t first, uint64_t count, bool learns, kn_error *error);

#endif
