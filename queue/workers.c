#include "queue/workers.h"

#include <sched.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/system.h"

/* A fast stream's next buffer comes within this time, and a sleeper would be late for it. */
#define STAY_AWAKE (KN_MILLISECOND / 4)

const char *const kn_worker_stage_names[KN_WORKER_STAGES] = {
    "read", "inflate", "decode", "find", "convert", "draw", "distort", "format"};

typedef struct stage_clock {
    uint32_t running;
    uint64_t changed_at, working, thread_time;
} stage_clock;

typedef struct worker {
    kn_workers *pool;
    pthread_t thread;
} worker;

struct kn_workers {
    uint32_t threads;
    atomic_uint references;
    atomic_uint demand; /* the sum of the queue's `wanted`; written under the mutex */

    pthread_mutex_t mutex; /* guards all below */
    pthread_cond_t work_posted, work_left;
    kn_work *first, *last;
    uint32_t started, idle, awake; /* the last are idle too */
    bool is_closing;
    stage_clock clocks[KN_WORKER_STAGES];
    kn_trace *trace;
    worker workers[];
};

kn_status kn_workers_open(uint32_t threads, kn_workers **workers, kn_error *error) {
    *workers = NULL;
    if (threads > KN_MAX_THREADS)
        return KN_FAIL(error, KN_ERR_LIMIT, "threads must be at most %d, not %u", KN_MAX_THREADS,
                       threads);
    threads = threads ? threads : kn_default_threads();
    kn_workers *pool = *workers = calloc(1, sizeof *pool + threads * sizeof(worker));
    if (!pool)
        return KN_FAIL_MEMORY(error, "the workers");
    pool->threads = threads;
    pool->references = 1;
    /* All workers want it at once, each for a moment, so they had better spin than sleep. */
    pool->mutex = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    kn_condition_init(&pool->work_posted);
    kn_condition_init(&pool->work_left);
    return KN_OK;
}

kn_workers *kn_workers_share(kn_workers *pool) {
    if (pool)
        pool->references++;
    return pool;
}

void kn_workers_close(kn_workers *pool) {
    if (!pool || --pool->references > 0)
        return;
    pthread_mutex_lock(&pool->mutex);
    pool->is_closing = true;
    pthread_cond_broadcast(&pool->work_posted);
    pthread_mutex_unlock(&pool->mutex);
    for (uint32_t i = 0; i < pool->started; i++)
        pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->work_posted);
    pthread_cond_destroy(&pool->work_left);
    pthread_mutex_destroy(&pool->mutex);
    free(pool);
}

uint32_t kn_workers_threads(const kn_workers *pool) {
    return pool ? pool->threads : 1;
}

/* --- The workers' side. All but `serve` are called with the mutex held. --- */

/* Each look yields, so it keeps no other thread from the core. */
static void spin_until(const atomic_uint *count, bool is_zero) {
    uint64_t end = kn_may_spin() ? kn_now() + STAY_AWAKE : 0;
    while ((*count == 0) != is_zero && kn_now() < end)
        sched_yield();
}

static void stay_awake(kn_workers *pool) {
    pool->awake++;
    pthread_mutex_unlock(&pool->mutex);
    spin_until(&pool->demand, false);
    pthread_mutex_lock(&pool->mutex);
    pool->awake--;
}

/* Its owner may free the work as soon as `running` is 0. */
static void run_first(kn_workers *pool, uint32_t number) {
    kn_work *work = pool->first;
    if (--work->wanted == 0)
        pool->first = work->next;
    work->running++;
    pool->demand--;
    pool->idle--;
    pthread_mutex_unlock(&pool->mutex);
    work->run(work, number);
    pthread_mutex_lock(&pool->mutex);
    pool->idle++;
    if (--work->running == 0)
        pthread_cond_broadcast(&pool->work_left);
}

static void *serve(void *argument) {
    worker *self = argument;
    kn_workers *pool = self->pool;
    uint64_t awake_until = 0;
    pthread_mutex_lock(&pool->mutex);
    while (!pool->is_closing) {
        if (pool->first) {
            bool is_brief = pool->first->is_brief;
            run_first(pool, (uint32_t)(self - pool->workers) + 1);
            awake_until = is_brief && kn_may_spin() ? kn_now() + STAY_AWAKE : 0;
        } else if (kn_now() < awake_until) {
            stay_awake(pool);
        } else {
            pthread_cond_wait(&pool->work_posted, &pool->mutex);
        }
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

/* --- The posters' side --- */

/* A thread that cannot be started only makes the pool smaller. */
static void start_threads(kn_workers *pool, uint32_t most) {
    while (pool->idle < pool->demand && pool->started < most) {
        worker *added = &pool->workers[pool->started];
        added->pool = pool;
        if (kn_thread_start(&added->thread, serve, added, NULL) != KN_OK)
            return;
        pool->started++;
        pool->idle++;
    }
}

static void enqueue(kn_workers *pool, kn_work *work, uint32_t wanted, uint32_t most_threads) {
    work->wanted = wanted;
    work->next = work->is_brief ? pool->first : NULL;
    *(work->is_brief || !pool->first ? &pool->first : &pool->last->next) = work;
    if (!work->next)
        pool->last = work;
    pool->demand += wanted;
    start_threads(pool, most_threads);
    if (pool->demand > pool->awake)
        (wanted > 1 ? pthread_cond_broadcast : pthread_cond_signal)(&pool->work_posted);
}

bool kn_workers_post(kn_workers *pool, kn_work *work) {
    pthread_mutex_lock(&pool->mutex);
    if (!work->wanted)
        enqueue(pool, work, 1, pool->threads);
    bool has_threads = pool->started > 0;
    pthread_mutex_unlock(&pool->mutex);
    return has_threads;
}

/* The poster works too. A large pool also leaves a core to the stream's other host thread, since
 * all would wait for a helper that lost its core to it. */
bool kn_workers_enlist(kn_workers *pool, kn_work *work, size_t helpers) {
    uint32_t threads = kn_workers_threads(pool), most = threads - (threads > 4 ? 2 : 1);
    if (!most || !helpers)
        return false;
    pthread_mutex_lock(&pool->mutex);
    work->is_brief = true;
    enqueue(pool, work, (uint32_t)KN_MIN(helpers, most), most);
    pthread_mutex_unlock(&pool->mutex);
    return true;
}

static void dequeue(kn_workers *pool, kn_work *work) {
    kn_work *before = NULL, **link = &pool->first;
    for (; *link != work; link = &before->next)
        before = *link;
    *link = work->next;
    if (!work->next)
        pool->last = before;
    pool->demand -= work->wanted;
    work->wanted = 0;
}

bool kn_workers_cancel(kn_workers *pool, kn_work *work) {
    pthread_mutex_lock(&pool->mutex);
    bool was_queued = work->wanted > 0;
    if (was_queued)
        dequeue(pool, work);
    if (work->is_brief && work->running) {
        pthread_mutex_unlock(&pool->mutex);
        spin_until(&work->running, true);
        pthread_mutex_lock(&pool->mutex);
    }
    while (work->running)
        pthread_cond_wait(&pool->work_left, &pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
    return was_queued;
}

void kn_workers_finish(kn_workers *pool, kn_work *work) {
    if (kn_workers_cancel(pool, work))
        work->run(work, 0);
}

/* --- Time --- */

static uint64_t advance(stage_clock *clock) {
    uint64_t now = kn_now(), passed = now - clock->changed_at;
    clock->working += clock->running ? passed : 0;
    clock->thread_time += clock->running * passed;
    return clock->changed_at = now;
}

uint64_t kn_workers_enter(kn_workers *pool, uint32_t stage) {
    if (!pool || stage >= KN_WORKER_STAGES)
        return 0;
    pthread_mutex_lock(&pool->mutex);
    uint64_t now = advance(&pool->clocks[stage]);
    pool->clocks[stage].running++;
    pthread_mutex_unlock(&pool->mutex);
    return now;
}

void kn_workers_leave(kn_workers *pool, uint32_t stage, uint32_t number, uint64_t entered_at) {
    if (!entered_at)
        return;
    pthread_mutex_lock(&pool->mutex);
    advance(&pool->clocks[stage]);
    pool->clocks[stage].running--;
    kn_trace_end(pool->trace, (kn_trace_event){entered_at, .worker = (uint16_t)number,
                                               .lane = (uint8_t)stage, .kind = KN_TRACED_WORKER});
    pthread_mutex_unlock(&pool->mutex);
}

kn_status kn_workers_time(kn_workers *pool, uint32_t stage, kn_worker_time *time) {
    if (!pool || stage >= KN_WORKER_STAGES)
        return KN_ENDED;
    pthread_mutex_lock(&pool->mutex);
    stage_clock *clock = &pool->clocks[stage];
    advance(clock);
    *time = (kn_worker_time){kn_worker_stage_names[stage], (double)clock->working / KN_SECOND,
                             (double)clock->thread_time / KN_SECOND};
    pthread_mutex_unlock(&pool->mutex);
    return KN_OK;
}

void kn_workers_attach_trace(kn_workers *pool, kn_trace *trace) {
    pthread_mutex_lock(&pool->mutex);
    pool->trace = trace ? trace : pool->trace;
    pthread_mutex_unlock(&pool->mutex);
}

void kn_workers_detach_trace(kn_workers *pool, const kn_trace *trace) {
    pthread_mutex_lock(&pool->mutex);
    pool->trace = pool->trace == trace ? NULL : pool->trace;
    pthread_mutex_unlock(&pool->mutex);
}
