#include "studies/reduce/reduce.h"

#include <stdlib.h>

#include "base/error.h"

enum { LINE_VALUES = 16, RUNNING_SUMS = 32 };

uint32_t *reduce_values(uint64_t count, uint64_t seed) {
    const size_t all = reduce_bytes(count) / sizeof(uint32_t);
    uint32_t *values = malloc(reduce_bytes(count));
    const uint64_t key = kn_key(seed, KN_FOR_CELLS, 0);
    for (size_t i = 0; values && i < all; i++)
        values[i] = kn_draw(key, (uint32_t)i);
    return values;
}

static uint32_t plain_sum(const uint32_t *values, size_t count) {
    uint32_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

/* Several vectors of running sums keep both load ports busy. */
TARGET_AVX2 static uint32_t wide_sum(const uint32_t *values, size_t count) {
    uint32_t sums[RUNNING_SUMS] = {0};
    for (; count >= RUNNING_SUMS; count -= RUNNING_SUMS, values += RUNNING_SUMS)
        for (int i = 0; i < RUNNING_SUMS; i++)
            sums[i] += values[i];
    return plain_sum(sums, RUNNING_SUMS) + plain_sum(values, count);
}

static void run_item(const void *context, const kn_task *task, uint32_t item, void *scratch) {
    (void)scratch;
    const reduce_context *tree = context;
    const reduce_site site = reduce_site_of(tree, layers_locate(&tree->shape, task, item));
    *site.sum = (HAS_AVX2 ? wide_sum : plain_sum)(site.values, site.count);
}

static void add_levels(reduce_context *tree) {
    uint64_t left = tree->count;
    do {
        const uint32_t level = tree->shape.levels;
        left = (left + tree->fan_in - 1) / tree->fan_in;
        layers_add_level(&tree->shape, (uint32_t)left);
        tree->first_partial[level + 1] =
            tree->first_partial[level] + kn_round_up((uint32_t)left, LINE_VALUES);
    } while (left > 1);
}

kn_status reduce_open(reduce *self, const reduce_problem *problem, layers_form form,
                      const kn_graph_settings *settings, kn_error *error) {
    reduce_context *tree = &self->tree;
    layers *stack = &self->stack;
    *self = (reduce){.stack = {.shape = &tree->shape, .form = form, .fan_in = problem->fan_in},
                     .tree = {.count = problem->count, .fan_in = problem->fan_in}};
    add_levels(tree);
    const size_t partials = (size_t)LAYER_BUFFERS * tree->first_partial[tree->shape.levels];
    kn_workload code = {.run_item = run_item,
                        .gpu_kernels = problem->gpu_kernels,
                        .context = tree,
                        .shared_bytes = LAYER_SHARED_BYTES};
    KN_TRY(layers_open(stack, code, tree->shape.levels, settings, error));
    KN_TRY(layers_share(stack, problem->values, reduce_bytes(tree->count), &tree->values, error));
    KN_TRY(layers_alloc(stack, partials * sizeof(uint32_t), &tree->partials, error));
    return layers_alloc(stack, REDUCE_ROUNDS * sizeof(uint32_t), &tree->sums, error);
}

kn_status reduce_run(reduce *self, uint64_t rounds, kn_error *error) {
    const reduce_context *tree = &self->tree;
    uint32_t round = self->next_round;
    self->next_round += (uint32_t)rounds;
    if (self->stack.graph)
        return layers_run(&self->stack, round, rounds, false, error);
    for (; rounds--; round++)
        tree->sums[round % REDUCE_ROUNDS] =
            plain_sum(tree->values + reduce_window(round), tree->count);
    return KN_OK;
}

kn_status reduce_sums(reduce *self, const uint32_t **sums, kn_error *error) {
    const void *view;
    KN_TRY(layers_view(&self->stack, self->tree.sums, REDUCE_ROUNDS * sizeof **sums, &view, error));
    *sums = view;
    return KN_OK;
}
