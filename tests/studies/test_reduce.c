/* The reduction: its tree, and that every configuration, and its peer, give the right sums. */
#include <stdlib.h>

#include "studies/common/gpu_kernels.h"
#include "studies/reduce/cub.h"
#include "studies/reduce/reduce.h"
#include "tests/studies/layer_configs.h"

enum { ROUNDS = 3 * LAYER_BUFFERS };

static void check_sums(const reduce_problem *problem, const uint32_t *sums) {
    for (size_t round = 0; round < REDUCE_ROUNDS; round++) {
        uint64_t sum = 0;
        for (size_t i = 0; round < ROUNDS && i < problem->count; i++)
            sum += problem->values[round * REDUCE_SLIDE + i];
        assert_int_equal(sums[round], (uint32_t)sum);
    }
}

static void check_config(const void *problem, layers_form form, const kn_graph_settings *settings) {
    reduce tree;
    const uint32_t *sums;
    assert_ok(reduce_open(&tree, problem, form, settings, &test_error));
    assert_ok(reduce_run(&tree, 1, &test_error));
    assert_ok(reduce_run(&tree, ROUNDS - 1, &test_error));
    assert_ok(reduce_sums(&tree, &sums, &test_error));
    check_sums(problem, sums);
    layers_close(&tree.stack);
}

static reduce_problem problem_of(uint64_t count, uint16_t fan_in) {
    const uint32_t *values = reduce_values(count, 5);
    assert_non_null(values);
    return (reduce_problem){values, count, fan_in, reduce_gpu_kernels()};
}

/* One value; four ragged levels; items longer than a block's stride. */
static void check_trees(const char *backend) {
    const reduce_problem problems[] = {problem_of(1, 4), problem_of(71, 4), problem_of(9003, 4096)};
    for (size_t i = 0; i < KN_COUNT(problems); i++) {
        check_config(&problems[i], LAYERS_OVERLAPPED, NULL);
        check_each_config(backend, check_config, &problems[i]);
        free((void *)problems[i].values);
    }
}

static void levels_shrink_by_the_fan_in(void **state) {
    (void)state;
    const reduce_problem problem = problem_of(64 * 64 + 1, 64);
    reduce tree;
    assert_ok(reduce_open(&tree, &problem, LAYERS_OVERLAPPED, NULL, &test_error));
    assert_int_equal(tree.tree.shape.levels, 3);
    assert_memory_equal(tree.tree.shape.first_item, ((uint32_t[]){0, 65, 67, 68}), 16);
    layers_close(&tree.stack);
    free((void *)problem.values);
}

static void cpu_schedules_give_the_sums(void **state) {
    (void)state;
    check_trees("cpu");
}

static void gpu_schedules_give_the_sums(void **state) {
    (void)state;
    require_gpu();
    check_trees("cuda");
}

static void gpu_peer_gives_the_sums(void **state) {
    (void)state;
    require_gpu();
    const reduce_peer *cub = reduce_cub_peer();
    const reduce_problem problem = problem_of(100003, 4);
    const uint32_t *sums;
    void *peer;
    assert_ok(cub->open(problem.values, problem.count, &peer, &test_error));
    assert_ok(cub->run(peer, ROUNDS, &test_error));
    assert_ok(cub->sums(peer, &sums, &test_error));
    check_sums(&problem, sums);
    cub->close(peer);
    free((void *)problem.values);
}

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_shrink_by_the_fan_in),
        cmocka_unit_test(cpu_schedules_give_the_sums),
        cmocka_unit_test(gpu_schedules_give_the_sums),
        cmocka_unit_test(gpu_peer_gives_the_sums),
    };
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    return run_all_tests(tests, NULL, NULL);
}
