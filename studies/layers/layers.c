#include "studies/layers/layers.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"

void layers_add_level(layers_shape *shape, uint32_t items) {
    shape->first_item[shape->levels + 1] = shape->first_item[shape->levels] + items;
    shape->levels++;
}

kn_status layers_open(layers *stack, kn_workload workload, uint32_t levels,
                      const kn_graph_settings *settings, kn_error *error) {
    if (!settings)
        return KN_OK;
    workload.size = sizeof workload;
    workload.ops = 1;
    workload.lanes = stack->form == LAYERS_OVERLAPPED ? KN_MIN(levels, KN_LANES) : 1;
    KN_TRY(kn_graph_open(&workload, settings, &stack->graph, error));
    kn_graph_info info;
    kn_graph_describe(stack->graph, &info, sizeof info);
    stack->is_on_gpu = strcmp(info.backend, "cuda") == 0;
    return KN_OK;
}

void layers_close(layers *stack) {
    kn_graph_close(stack->graph);
    free(stack->copy);
    while (stack->owned_count)
        free(stack->owned[--stack->owned_count]);
}

kn_status layers_alloc(layers *stack, size_t bytes, void *memory, kn_error *error) {
    if (stack->graph)
        return kn_graph_alloc(stack->graph, KN_MEMORY_OF_WORKERS, bytes, memory, error);
    void *block = stack->owned_count < KN_COUNT(stack->owned) ? calloc(1, bytes) : NULL;
    if (!block)
        return KN_FAIL_MEMORY(error, "the study");
    stack->owned[stack->owned_count++] = block;
    memcpy(memory, &block, sizeof block);
    return KN_OK;
}

kn_status layers_fill(layers *stack, void *memory, const void *from, size_t bytes,
                      kn_error *error) {
    if (stack->graph)
        return kn_graph_copy(stack->graph, memory, from, bytes, error);
    memcpy(memory, from, bytes);
    return KN_OK;
}

kn_status layers_share(layers *stack, const void *from, size_t bytes, void *memory,
                       kn_error *error) {
    void *copy = NULL;
    if (stack->is_on_gpu) {
        KN_TRY(kn_graph_alloc(stack->graph, KN_MEMORY_OF_WORKERS, bytes, &copy, error));
        KN_TRY(kn_graph_copy(stack->graph, copy, from, bytes, error));
        from = copy;
    }
    memcpy(memory, &from, sizeof from);
    return KN_OK;
}

kn_status layers_view(layers *stack, const void *memory, size_t bytes, const void **view,
                      kn_error *error) {
    *view = memory;
    if (!stack->is_on_gpu)
        return KN_OK;
    if (!stack->copy && !(stack->copy = malloc(bytes)))
        return KN_FAIL_MEMORY(error, "the study");
    *view = stack->copy;
    return kn_graph_copy(stack->graph, stack->copy, memory, bytes, error);
}

/* One call of layers_run. Inputs count from its first. */
typedef struct layers_pass {
    layers *stack;
    uint32_t first, top;
    uint64_t count;
    bool learns;
    kn_ticket last;
    kn_ticket posted[MOST_LEVELS][LAYER_BUFFERS]; /* by level and buffer */
} layers_pass;

static kn_task task_for(const layers_pass *run, uint32_t lowest, uint32_t highest, uint64_t input) {
    const uint32_t *first_item = run->stack->shape->first_item;
    const uint32_t items = first_item[highest + 1] - first_item[lowest];
    return (kn_task){.items = items,
                     .is_brief = items == 1,
                     .after = {run->last},
                     .arguments = {[LAYER_LOWEST] = lowest,
                                   [LAYER_INPUT] = run->first + input,
                                   [LAYER_LEARNS] = run->learns}};
}

static kn_status post_in_turn(layers_pass *run, uint64_t input, kn_error *error) {
    for (uint32_t level = 0; level <= run->top; level++) {
        kn_task task = task_for(run, level, level, input);
        task.fan_in = level ? run->stack->fan_in : 0;
        KN_TRY(kn_graph_post(run->stack->graph, 0, &task, &run->last, error));
    }
    return KN_OK;
}

/* It waits for its input, for the last user of the buffer that it fills, and for its own last
 * update. The narrow levels near the top have the urgent lanes; the wide ones share the last. */
static kn_status post_level(layers_pass *run, uint32_t level, uint64_t input, kn_error *error) {
    const uint32_t buffer = input % LAYER_BUFFERS;
    kn_task task = task_for(run, level, level, input);
    task.fan_in = level ? run->stack->fan_in : 0;
    task.after[0] = level ? run->posted[level - 1][buffer] : 0;
    task.after[1] = run->posted[KN_MIN(level + 1, run->top)][buffer];
    task.after[2] = run->learns ? run->posted[level][(input - 1) % LAYER_BUFFERS] : 0;
    return kn_graph_post(run->stack->graph, KN_MIN(run->top - level, KN_LANES - 1), &task,
                         &run->posted[level][buffer], error);
}

/* In a wave, level l has input `wave - l`, so that no task of a wave waits for another. */
static kn_status post_wave(layers_pass *run, uint64_t wave, kn_error *error) {
    const uint32_t lowest = wave < run->count ? 0 : (uint32_t)(wave - run->count + 1);
    const uint32_t highest = (uint32_t)KN_MIN(wave, run->top);
    if (run->stack->form == LAYERS_FUSED) {
        const kn_task task = task_for(run, lowest, highest, wave - lowest);
        return kn_graph_post(run->stack->graph, 0, &task, &run->last, error);
    }
    for (uint32_t level = highest + 1; level-- > lowest;)
        KN_TRY(post_level(run, level, wave - level, error));
    return KN_OK;
}

kn_status layers_run(layers *stack, uint32_t first, uint64_t count, bool learns, kn_error *error) {
    layers_pass run = {stack, first, stack->shape->levels - 1, count, learns, 0, {{0}}};
    if (stack->form == LAYERS_IN_TURN)
        for (uint64_t input = 0; input < count; input++)
            KN_TRY(post_in_turn(&run, input, error));
    else
        for (uint64_t wave = 0; count && wave < count + run.top; wave++)
            KN_TRY(post_wave(&run, wave, error));
    return kn_graph_drain(stack->graph, error);
}
