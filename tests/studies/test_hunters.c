/* MineHunter: the reference against the paper, and every configuration against the reference. */
#include <math.h>
#include <string.h>

#include "base/arith.h"
#include "studies/common/gpu_kernels.h"
#include "studies/common/measure.h"
#include "studies/hunters/hunters.h"
#include "tests/support/check.h"

static hunters_system *open_on(const hunters_map *map, const char *backend, const char *schedule,
                               vector_limit limit) {
    kn_graph_settings settings = {sizeof settings, backend, schedule, .threads = 3};
    hunters_system *system;
    assert_ok(hunters_open(map, backend ? &settings : NULL, hunters_gpu_kernels(), limit, &system,
                           &test_error));
    return system;
}

static const hunters_state *states_of(hunters_system *system) {
    const hunters_state *states;
    assert_ok(hunters_read(system, &states, &test_error));
    return states;
}

static hunters_system *solve(const hunters_map *map) {
    hunters_system *serial = open_on(map, NULL, NULL, UP_TO_AVX512);
    assert_ok(hunters_hunt(serial, &test_error));
    return serial;
}

static double paper_activation(double x) {
    return 2 * (1 / (1 + exp(-0.1 * x)) - 0.5);
}

static double gap(hunters_place from, hunters_place to) {
    return hypot((double)to.x - from.x, (double)to.y - from.y);
}

static uint32_t paper_steps(hunters_place start, hunters_place mine) {
    uint32_t steps = 0;
    for (double x = start.x, y = start.y; hypot(mine.x - x, mine.y - y) > 0.01; steps++) {
        x += paper_activation(mine.x - x);
        y += paper_activation(mine.y - y);
    }
    return steps;
}

static void the_activation_is_the_papers_across_the_field(void **state) {
    (void)state;
    for (int i = -20000; i <= 20000; i++) {
        const float x = (float)i / 100;
        assert_true(fabs(hunters_activation(x) - paper_activation(x)) < 1e-6);
    }
}

static void each_hunter_reaches_its_closest_mine(void **state) {
    (void)state;
    hunters_map map;
    assert_ok(hunters_map_draw(&map, 128, 8192, 1, &test_error));
    hunters_system *serial = solve(&map);
    const hunters_state *states = states_of(serial);
    for (uint32_t hunter = 0; hunter < map.hunters; hunter++) {
        const hunters_place start = map.starts[hunter],
                            aim = map.mine_places[states[hunter].target];
        const double walked = gap(start, aim);
        for (uint32_t mine = 0; mine < map.mines; mine++)
            assert_true(gap(start, map.mine_places[mine]) > walked - 1e-5);
        assert_true(gap(states[hunter].place, aim) < 0.010001);
        assert_true(fabs((double)states[hunter].steps - paper_steps(start, aim)) <= 1);
    }
    hunters_close(serial);
    hunters_map_free(&map);
}

static void assert_same_hunts(const hunters_map *map, const hunters_state *expected,
                              hunters_system *system) {
    const size_t bytes = map->hunters * sizeof *expected;
    assert_ok(hunters_run_kernel(system, HUNTERS_FUSED, 0, &test_error));
    assert_memory_equal(states_of(system), expected, bytes);
    for (int again = 0; again < 2; again++) {
        assert_ok(hunters_hunt(system, &test_error));
        assert_memory_equal(states_of(system), expected, bytes);
    }
    hunters_close(system);
}

static void assert_all_ways_agree(const hunters_map *map, const char *backend) {
    const bool is_on_cpu = strcmp(backend, "cpu") == 0;
    hunters_system *serial = solve(map);
    for (int i = 0; i < STUDY_SCHEDULES; i++)
        if (!is_on_cpu || i != STUDY_GRAPH)
            assert_same_hunts(map, states_of(serial),
                              open_on(map, backend, study_schedule_names[i], UP_TO_AVX512));
    for (vector_limit limit = UP_TO_AVX2; is_on_cpu && limit < VECTOR_LIMITS; limit++)
        assert_same_hunts(map, states_of(serial), open_on(map, backend, "lockstep", limit));
    hunters_close(serial);
}

static hunters_place corner[] = {{-100, -100}}, far_corner[] = {{100, 100}};
static const hunters_map longest = {1, 1, corner, far_corner};

/* The first hunter has three mines as close as each other, and the second stands on one. */
static hunters_place tied_starts[] = {{0, 0}, {9, 9}};
static hunters_place tied_mines[] = {{9, 9}, {0, -5}, {3, 4}, {5, 0}};
static const hunters_map tied = {2, 4, tied_starts, tied_mines};

static void the_first_of_equal_mines_wins_and_any_walk_ends(void **state) {
    (void)state;
    hunters_system *ties = solve(&tied), *across = solve(&longest);
    assert_int_equal(states_of(ties)[0].target, 1);
    assert_int_equal(states_of(ties)[1].target, 0);
    assert_int_equal(states_of(ties)[1].steps, 0);
    assert_int_equal(states_of(across)->steps, paper_steps(*corner, *far_corner));
    hunters_close(ties);
    hunters_close(across);
}

/* The last has more groups than the CPU runs on the posting thread. */
static void assert_all_maps_agree(const char *backend) {
    const uint32_t shapes[][2] = {{128, 8192}, {131, 2117}, {2200, 300}};
    assert_all_ways_agree(&tied, backend);
    assert_all_ways_agree(&longest, backend);
    for (size_t i = 0; i < KN_COUNT(shapes); i++) {
        hunters_map map;
        assert_ok(hunters_map_draw(&map, shapes[i][0], shapes[i][1], i, &test_error));
        assert_all_ways_agree(&map, backend);
        hunters_map_free(&map);
    }
}

static void the_cpu_gives_the_references_bits(void **state) {
    (void)state;
    assert_all_maps_agree("cpu");
}

static void the_gpu_gives_the_references_bits(void **state) {
    (void)state;
    require_gpu();
    assert_all_maps_agree("cuda");
}

static void assert_map_refused(hunters_map map, kn_status status, const char *words) {
    hunters_system *system;
    assert_refused(hunters_open(&map, NULL, NULL, UP_TO_AVX512, &system, &test_error), status,
                   words);
    hunters_close(system);
}

static void a_map_that_could_not_be_solved_is_refused(void **state) {
    (void)state;
    hunters_place outside = {0, 100.5f}, nowhere = {NAN, 0};
    assert_map_refused((hunters_map){1, 0, corner, corner}, KN_ERR_LIMIT, "not 1 and 0");
    assert_map_refused((hunters_map){0, 1, corner, corner}, KN_ERR_LIMIT, "not 0 and 1");
    assert_map_refused((hunters_map){1, 1, &outside, corner}, KN_ERR_ARGUMENT, "hunter 0 is out");
    assert_map_refused((hunters_map){1, 1, corner, &nowhere}, KN_ERR_ARGUMENT, "mine 0 is out");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_activation_is_the_papers_across_the_field),
        cmocka_unit_test(each_hunter_reaches_its_closest_mine),
        cmocka_unit_test(the_first_of_equal_mines_wins_and_any_walk_ends),
        cmocka_unit_test(the_cpu_gives_the_references_bits),
        cmocka_unit_test(the_gpu_gives_the_references_bits),
        cmocka_unit_test(a_map_that_could_not_be_solved_is_refused),
    };
    return run_all_tests(tests, NULL, NULL);
}
