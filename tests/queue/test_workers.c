/* The worker pool: jobs, spread ranges, the stages' clocks and references. */
#include <dirent.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/system.h"
#include "queue/workers.h"
#include "tests/support/check.h"

enum { JOBS = 200, MOST_ITEMS = 1000, CALLERS = 4, ROUNDS = 50 };

#define PATIENCE (20 * KN_SECOND) /* only a hang takes this long */

static const uint32_t thread_counts[] = {1, 2, 3, 8};

static kn_workers *open_pool(uint32_t threads) {
    kn_workers *pool;
    assert_ok(kn_workers_open(threads, &pool, &test_error));
    return pool;
}

static bool await_count(const atomic_uint *count, unsigned least) {
    for (uint64_t due = kn_now() + PATIENCE; *count < least && kn_now() < due;)
        sched_yield();
    return *count >= least;
}

static void let_time_pass(void) {
    for (uint64_t due = kn_now() + KN_MILLISECOND; kn_now() < due;)
        sched_yield();
}

/* --- Jobs --- */

typedef struct job {
    kn_work work;
    const atomic_uint *gate; /* if there is one, the job goes on once it is 1 */
    atomic_uint starts, runs;
    uint32_t worker;
} job;

static void run_job(kn_work *work, uint32_t worker) {
    job *self = (job *)work;
    self->starts++;
    if (self->gate) {
        await_count(self->gate, 1);
        let_time_pass();
    }
    self->worker = worker;
    self->runs++;
}

static void occupy_worker(kn_workers *pool, job *holder, const atomic_uint *gate) {
    *holder = (job){.work.run = run_job, .gate = gate};
    assert_true(kn_workers_post(pool, &holder->work));
    assert_true(await_count(&holder->starts, 1));
}

static void every_job_runs_once(void **state) {
    (void)state;
    for (size_t t = 0; t < KN_COUNT(thread_counts); t++) {
        kn_workers *pool = open_pool(thread_counts[t]);
        job jobs[JOBS];
        for (size_t i = 0; i < JOBS; i++) {
            jobs[i] = (job){.work.run = run_job};
            assert_true(kn_workers_post(pool, &jobs[i].work));
        }
        /* Out of order, so that jobs also leave from the middle of the queue. */
        for (size_t i = 0; i < JOBS; i++) {
            job *each = &jobs[i * 77 % JOBS];
            kn_workers_finish(pool, &each->work);
            assert_int_equal(each->runs, 1);
            assert_true(each->worker <= thread_counts[t]);
        }
        kn_workers_close(pool);
        for (size_t i = 0; i < JOBS; i++)
            assert_int_equal(jobs[i].runs, 1);
    }
}

static void each_thread_has_a_number_of_its_own(void **state) {
    (void)state;
    kn_workers *pool = open_pool(3);
    atomic_uint gate = 0;
    job jobs[3];
    for (size_t i = 0; i < KN_COUNT(jobs); i++)
        occupy_worker(pool, &jobs[i], &gate);
    gate = 1;
    unsigned numbers = 0;
    for (size_t i = 0; i < KN_COUNT(jobs); i++) {
        assert_false(kn_workers_cancel(pool, &jobs[i].work));
        assert_int_equal(jobs[i].runs, 1);
        numbers |= 1u << jobs[i].worker;
    }
    assert_int_equal(numbers, 1 << 1 | 1 << 2 | 1 << 3);
    kn_workers_close(pool);
}

static void a_queued_job_can_be_cancelled_finished_or_posted_again(void **state) {
    (void)state;
    kn_workers *pool = open_pool(1);
    atomic_uint gate = 0;
    job holder, twice = {.work.run = run_job}, finished = {.work.run = run_job};
    job cancelled = {.work.run = run_job}, later = {.work.run = run_job};
    occupy_worker(pool, &holder, &gate);
    job *posted[] = {&twice, &finished, &twice, &cancelled, NULL};
    for (size_t i = 0; posted[i]; i++)
        assert_true(kn_workers_post(pool, &posted[i]->work));
    assert_true(kn_workers_cancel(pool, &cancelled.work));
    assert_false(kn_workers_cancel(pool, &cancelled.work));
    assert_true(kn_workers_post(pool, &later.work));
    kn_workers_finish(pool, &finished.work);
    assert_int_equal(finished.runs, 1);
    assert_int_equal(finished.worker, 0);
    gate = 1;
    assert_true(await_count(&later.runs, 1));
    kn_workers_close(pool);
    assert_int_equal(twice.runs, 1);
    assert_int_equal(finished.runs, 1);
    assert_int_equal(cancelled.runs, 0);
}

static void enlisted_work_goes_ahead_of_the_queue(void **state) {
    (void)state;
    kn_workers *pool = open_pool(2);
    atomic_uint gates[2] = {0};
    job holders[2], queued = {.work.run = run_job, .gate = &gates[1]},
                    urgent = {.work.run = run_job};
    occupy_worker(pool, &holders[0], &gates[0]);
    occupy_worker(pool, &holders[1], &gates[1]);
    assert_true(kn_workers_post(pool, &queued.work));
    assert_false(kn_workers_enlist(pool, &urgent.work, 0));
    assert_true(kn_workers_enlist(pool, &urgent.work, 1));
    gates[0] = 1;
    assert_true(await_count(&urgent.runs, 1));
    assert_int_equal(queued.runs, 0);
    gates[1] = 1;
    kn_workers_finish(pool, &queued.work);
    kn_workers_close(pool);
    assert_int_equal(urgent.runs, 1);
}

/* --- Ranges --- */

typedef struct range {
    size_t grain, stops[2]; /* 0 is no stop */
    atomic_uint calls, odd_runs;
    uint8_t visits[MOST_ITEMS + 1]; /* not atomic: the spread's end must publish them */
} range;

static size_t visit(void *context, size_t first, size_t end) {
    range *self = context;
    self->calls++;
    self->odd_runs += self->grain && (first % self->grain || end - first > self->grain);
    for (size_t i = first; i < end; i++) {
        if (i && (i == self->stops[0] || i == self->stops[1]))
            return i;
        self->visits[i]++;
    }
    sched_yield();
    return end;
}

static bool has_visited_once(const range *self, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (self->visits[i] != 1)
            return false;
    return self->visits[count] == 0;
}

static void check_spread(kn_workers *pool, size_t count, size_t grain) {
    bool is_alone = kn_workers_threads(pool) == 1;
    size_t run = KN_MAX(grain, 1);
    range items = {.grain = is_alone ? 0 : run};
    assert_int_equal(kn_workers_spread(pool, KN_WORK_READ, count, grain, visit, &items), count);
    assert_true(has_visited_once(&items, count));
    assert_int_equal(items.odd_runs, 0);
    assert_int_equal(items.calls, is_alone ? count > 0 : (count + run - 1) / run);
}

static void check_spreads(kn_workers *pool) {
    static const size_t counts[] = {0, 1, 2, 15, 16, 17, 64, 129}, grains[] = {0, 1, 7, 16, 5000};
    for (size_t c = 0; c < KN_COUNT(counts); c++)
        for (size_t g = 0; g < KN_COUNT(grains); g++)
            check_spread(pool, counts[c], grains[g]);
}

static void a_spread_covers_each_item_once(void **state) {
    (void)state;
    for (size_t t = 0; t < KN_COUNT(thread_counts); t++) {
        kn_workers *pool = open_pool(thread_counts[t]);
        check_spreads(pool);
        kn_workers_close(pool);
    }
}

static void a_spread_gives_the_first_item_that_stopped_it(void **state) {
    (void)state;
    for (size_t t = 0; t < KN_COUNT(thread_counts); t++) {
        kn_workers *pool = open_pool(thread_counts[t]);
        for (size_t stop = 1; stop < 100; stop += 7) {
            range items = {.stops = {stop + 8, stop}};
            assert_int_equal(kn_workers_spread(pool, KN_WORK_READ, MOST_ITEMS, 8, visit, &items),
                             stop);
            assert_true(has_visited_once(&items, stop));
        }
        kn_workers_close(pool);
    }
}

static void a_spread_does_not_wait_for_busy_workers(void **state) {
    (void)state;
    kn_workers *pool = open_pool(2);
    atomic_uint gate = 0;
    job holders[2];
    occupy_worker(pool, &holders[0], &gate);
    occupy_worker(pool, &holders[1], &gate);
    check_spread(pool, MOST_ITEMS, 100);
    assert_int_equal(holders[0].runs + holders[1].runs, 0);
    gate = 1;
    kn_workers_close(pool);
}

static void workers_go_on_between_a_spreads_two_halves(void **state) {
    (void)state;
    kn_workers *pool = open_pool(3);
    range items = {0};
    kn_spread spread;
    kn_spread_start(&spread, pool, KN_WORK_READ, MOST_ITEMS, 100, visit, &items);
    assert_true(await_count(&items.calls, MOST_ITEMS / 100));
    assert_int_equal(kn_spread_finish(&spread), MOST_ITEMS);
    assert_true(has_visited_once(&items, MOST_ITEMS));
    kn_workers_close(pool);
}

/* Each item is a spread of its own. It stops at one that goes wrong. */
static size_t spread_again(void *pool, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        range items = {0};
        if (kn_workers_spread(pool, KN_WORK_FIND, 40, 10, visit, &items) != 40 ||
            !has_visited_once(&items, 40))
            return i;
    }
    return end;
}

static void *spread_nested(void *pool) {
    size_t done = kn_workers_spread(pool, KN_WORK_DECODE, ROUNDS, 2, spread_again, pool);
    return done == ROUNDS ? pool : NULL;
}

static void spreads_may_nest_and_come_from_many_threads(void **state) {
    (void)state;
    for (size_t t = 0; t < KN_COUNT(thread_counts); t++) {
        kn_workers *pool = open_pool(thread_counts[t]);
        pthread_t callers[CALLERS];
        void *results[CALLERS];
        for (size_t i = 0; i < CALLERS; i++)
            assert_ok(kn_thread_start(&callers[i], spread_nested, pool, &test_error));
        for (size_t i = 0; i < CALLERS; i++)
            pthread_join(callers[i], &results[i]);
        for (size_t i = 0; i < CALLERS; i++)
            assert_non_null(results[i]);
        kn_workers_close(pool);
    }
}

static void a_copy_is_exact_and_ends_at_its_size(void **state) {
    (void)state;
    static uint8_t from[3 * KN_COPY_GRAIN + 6], to[sizeof from];
    for (size_t i = 0; i < sizeof from; i++)
        from[i] = (uint8_t)(1 + i % 251);
    kn_workers *pool = open_pool(3);
    kn_workers_copy(pool, to, from, sizeof from - 1);
    assert_memory_equal(to, from, sizeof from - 1);
    assert_int_equal(to[sizeof to - 1], 0);
    kn_workers_close(pool);
}

/* --- Time --- */

static kn_worker_time time_of(kn_workers *pool, uint32_t stage) {
    kn_worker_time time;
    assert_ok(kn_workers_time(pool, stage, &time));
    return time;
}

/* Both items of a spread stay here together. */
static size_t meet(void *arrivals, size_t first, size_t end) {
    ++*(atomic_uint *)arrivals;
    bool has_met = await_count(arrivals, 2);
    let_time_pass();
    return has_met ? end : first;
}

static void a_stage_counts_its_own_time_for_each_thread(void **state) {
    (void)state;
    static const char *const names[] = {"read",    "inflate", "decode",  "find",
                                        "convert", "draw",    "distort", "format"};
    kn_workers *pool = open_pool(2);
    atomic_uint arrivals = 0;
    assert_int_equal(kn_workers_spread(pool, KN_WORK_DRAW, 2, 1, meet, &arrivals), 2);
    for (uint32_t stage = 0; stage < KN_COUNT(names); stage++) {
        assert_string_equal(time_of(pool, stage).name, names[stage]);
        assert_int_equal(time_of(pool, stage).thread_seconds > 0, stage == KN_WORK_DRAW);
    }
    kn_worker_time drawn = time_of(pool, KN_WORK_DRAW);
    assert_true(drawn.working >= 0.001);
    assert_true(drawn.thread_seconds > drawn.working && drawn.thread_seconds <= 2 * drawn.working);
    let_time_pass();
    assert_true(time_of(pool, KN_WORK_DRAW).working == drawn.working);
    assert_int_equal(kn_workers_time(pool, KN_COUNT(names), &drawn), KN_ENDED);
    kn_workers_close(pool);
}

static void a_stay_counts_before_it_has_ended(void **state) {
    (void)state;
    kn_workers *pool = open_pool(1);
    uint64_t entered_at = kn_workers_enter(pool, KN_WORK_INFLATE);
    let_time_pass();
    kn_worker_time time = time_of(pool, KN_WORK_INFLATE);
    assert_true(time.working >= 0.001 && time.thread_seconds == time.working);
    kn_workers_leave(pool, KN_WORK_INFLATE, 0, entered_at);
    kn_workers_close(pool);
}

/* --- Opening and closing --- */

static void null_is_a_pool_of_one_thread(void **state) {
    (void)state;
    assert_int_equal(kn_workers_threads(NULL), 1);
    check_spreads(NULL);
    assert_null(kn_workers_share(NULL));
    assert_int_equal(kn_workers_time(NULL, KN_WORK_READ, &(kn_worker_time){0}), KN_ENDED);
    kn_workers_leave(NULL, KN_WORK_READ, 0, kn_workers_enter(NULL, KN_WORK_READ));
    kn_workers_close(NULL);
}

static void the_thread_count_has_a_default_and_a_limit(void **state) {
    (void)state;
    setenv("OMP_NUM_THREADS", "5", 1);
    kn_workers *pool = open_pool(0);
    unsetenv("OMP_NUM_THREADS");
    assert_int_equal(kn_workers_threads(pool), 5);
    kn_workers_close(pool);
    assert_refused(kn_workers_open(KN_MAX_THREADS + 1, &pool, &test_error), KN_ERR_LIMIT,
                   "at most 256, not 257");
    assert_null(pool);
}

static size_t threads_alive(void) {
    DIR *tasks = opendir("/proc/self/task");
    assert_non_null(tasks);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void threads_start_only_for_work(void **state) {
    (void)state;
    size_t before = threads_alive();
    kn_workers *pool = open_pool(KN_MAX_THREADS);
    assert_true(threads_alive() <= before);
    check_spread(pool, 3, 1);
    assert_true(threads_alive() <= before + 2);
    kn_workers_close(pool);
}

static void a_pool_lasts_until_its_last_reference_is_closed(void **state) {
    (void)state;
    kn_workers *pool = open_pool(2), *shared = kn_workers_share(pool);
    assert_ptr_equal(shared, pool);
    kn_workers_close(pool);
    atomic_uint gate = 0;
    job holder;
    occupy_worker(shared, &holder, &gate);
    gate = 1;
    kn_workers_close(shared);
    assert_int_equal(holder.runs, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_job_runs_once),
        cmocka_unit_test(each_thread_has_a_number_of_its_own),
        cmocka_unit_test(a_queued_job_can_be_cancelled_finished_or_posted_again),
        cmocka_unit_test(enlisted_work_goes_ahead_of_the_queue),
        cmocka_unit_test(a_spread_covers_each_item_once),
        cmocka_unit_test(a_spread_gives_the_first_item_that_stopped_it),
        cmocka_unit_test(a_spread_does_not_wait_for_busy_workers),
        cmocka_unit_test(workers_go_on_between_a_spreads_two_halves),
        cmocka_unit_test(spreads_may_nest_and_come_from_many_threads),
        cmocka_unit_test(a_copy_is_exact_and_ends_at_its_size),
        cmocka_unit_test(a_stage_counts_its_own_time_for_each_thread),
        cmocka_unit_test(a_stay_counts_before_it_has_ended),
        cmocka_unit_test(null_is_a_pool_of_one_thread),
        cmocka_unit_test(the_thread_count_has_a_default_and_a_limit),
        cmocka_unit_test(threads_start_only_for_work),
        cmocka_unit_test(a_pool_lasts_until_its_last_reference_is_closed),
    };
    return run_all_tests(tests, NULL, NULL);
}
