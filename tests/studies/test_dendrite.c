/* The dendritic excitation: the reference against the thesis, and all else against it. */
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "studies/common/gpu_kernels.h"
#include "studies/dendrite/study_case.h"
#include "tests/support/check.h"

static const float edge_sums[] = {4, -4, 0, 1e-8f, -1e-9f, 2e-8f, NAN};

static dendrite_system *run_twice(const dendrite_job *job, const char *backend,
                                  const char *schedule) {
    kn_graph_settings settings = {sizeof settings, backend, schedule, .threads = 3};
    dendrite_system *system;
    assert_ok(dendrite_open(job, backend ? &settings : NULL, dendrite_gpu_kernels(), &system,
                            &test_error));
    assert_ok(dendrite_run(system, 2, &test_error));
    return system;
}

static const float *result_of(dendrite_system *system, const dendrite_job *job) {
    const float *excitation;
    size_t count;
    assert_ok(dendrite_read(system, &excitation, &count, &test_error));
    assert_int_equal(count, job->neurons);
    return excitation;
}

static void the_reference_follows_the_thesis(void **state) {
    (void)state;
    const float plain[] = {4, -4, 0, 0, 0, 2e-8f, 0}, divided[] = {0.8f, 4, 0, 0, 0, 1e-8f, 0};
    float found[KN_COUNT(edge_sums)];
    dendrite_job job = {edge_sums, .neurons = KN_COUNT(edge_sums)};
    dendrite_serial_pass(&job, 8, found);
    assert_memory_equal(found, plain, sizeof found);
    job.divides = true;
    dendrite_serial_pass(&job, 8, found); /* its inhibition is 2 */
    assert_memory_equal(found, divided, sizeof found);
}

static void assert_way_agrees(const dendrite_job *job, const float *expected, const char *backend,
                              const char *schedule) {
    dendrite_system *system = run_twice(job, backend, schedule);
    assert_int_equal(memcmp(result_of(system, job), expected, job->neurons * sizeof(float)), 0);
    dendrite_close(system);
}

static void assert_all_ways_agree(dendrite_job job, const char *backend) {
    const bool is_on_cpu = strcmp(backend, "cpu") == 0;
    float *sums = dendrite_draw_sums(job.neurons, job.neurons);
    assert_non_null(sums);
    for (uint32_t i = 0; i < KN_MIN(job.neurons, KN_COUNT(edge_sums)); i++)
        sums[job.neurons - 1 - i] = edge_sums[i];
    job.sums = sums;
    dendrite_system *serial = run_twice(&job, NULL, NULL);
    for (int i = 0; i < STUDY_SCHEDULES; i++) {
        job.limit = (vector_limit)(i % VECTOR_LIMITS);
        if (!is_on_cpu || i != STUDY_GRAPH)
            assert_way_agrees(&job, result_of(serial, &job), backend, study_schedule_names[i]);
    }
    dendrite_close(serial);
    free(sums);
}

static void assert_all_jobs_agree(const char *backend, dendrite_transfer whole,
                                  dendrite_transfer in_pieces) {
    const dendrite_job jobs[] = {
        {.neurons = 1, .passes = 1, .divides = true, .transfer = whole},
        {.neurons = 10001, .passes = 40, .divides = true},
        {.neurons = 1, .passes = 2, .divides = true, .transfer = DENDRITE_HALVED},
        {.neurons = 300007, .passes = 3, .divides = true, .transfer = DENDRITE_HALVED},
        {.neurons = 70003, .passes = 1, .items_a_worker = 4, .transfer = whole},
        {.neurons = 760001, .passes = 2, .divides = true, .transfer = in_pieces},
        {.neurons = 8000033, .passes = 1, .divides = true}, /* past the CPU's cache */
    };
    for (size_t i = 0; i < KN_COUNT(jobs); i++)
        assert_all_ways_agree(jobs[i], backend);
}

static void the_cpu_gives_the_references_bits(void **state) {
    (void)state;
    assert_all_jobs_agree("cpu", DENDRITE_RESIDENT, DENDRITE_REHEARSED);
}

static void the_gpu_gives_the_references_bits(void **state) {
    (void)state;
    require_gpu();
    assert_all_jobs_agree("cuda", DENDRITE_COPIED, DENDRITE_OVERLAPPED);
}

static void assert_job_refused(dendrite_job job, const char *words) {
    dendrite_system *system;
    assert_refused(dendrite_open(&job, NULL, NULL, &system, &test_error), KN_ERR_LIMIT, words);
    dendrite_close(system);
}

static void a_job_out_of_range_is_refused(void **state) {
    (void)state;
    assert_job_refused((dendrite_job){.passes = 1}, "not 0 and 1");
    assert_job_refused((dendrite_job){.neurons = 1}, "not 1 and 0");
    assert_job_refused((dendrite_job){.neurons = UINT32_MAX, .passes = 1}, "1 to 2147483648");
    assert_job_refused((dendrite_job){.neurons = 1, .passes = 1, .items_a_worker = 1025}, "1024");
}

static double crossing_of(double first, double second, double third, double fourth) {
    const double amounts[] = {10, 20, 40, 80}, rival[] = {first, second, third, fourth};
    return dendrite_crossing(amounts, amounts, rival, 4);
}

static void a_crossing_is_where_the_rival_stays_ahead(void **state) {
    (void)state;
    assert_true(crossing_of(25, 25, 25, 25) == 25);
    assert_true(crossing_of(5, 25, 25, 25) == 25);
    assert_true(crossing_of(20, 10, 50, 50) == 50);
    assert_true(crossing_of(5, 5, 5, 5) == 0);
    assert_true(isinf(crossing_of(5, 5, 5, 90)));
    assert_true(isnan(crossing_of(25, NAN, 25, 25)));
}

/* 5.177 ms of copies, and each pass saves 4.623 - 0.468 ms. */
static void the_thesis_breaks_even_at_the_second_pass(void **state) {
    (void)state;
    assert_true(fabs(dendrite_thesis_passes() - 1.246) < 1e-3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_reference_follows_the_thesis),
        cmocka_unit_test(the_cpu_gives_the_references_bits),
        cmocka_unit_test(the_gpu_gives_the_references_bits),
        cmocka_unit_test(a_job_out_of_range_is_refused),
        cmocka_unit_test(a_crossing_is_where_the_rival_stays_ahead),
        cmocka_unit_test(the_thesis_breaks_even_at_the_second_pass),
    };
    return run_all_tests(tests, NULL, NULL);
}
