/* The schedules on the CPU. They differ in who claims what:
 *   lockstep   the poster, a whole task at once, spread by OpenMP
 *   pipelined  a thread for each lane, a whole task at once, spread by OpenMP
 *   queue      any of a pool of threads, one ready item at a time
 *   queue-follow  as queue, and whoever finishes an item's last input goes straight on to it */
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#ifdef _OPENMP
#include <omp.h>
#endif

#include "base/error.h"
#include "base/system.h"
#include "queue/schedule.h"
#include "queue/task_table.h"

#define LINGERING (KN_MILLISECOND / 20)

typedef struct cpu_schedule cpu_schedule;

typedef struct worker {
    cpu_schedule *schedule;
    pthread_t thread;
    uint32_t first_lane, end_lane;
    uint32_t most_items, team;
    uint32_t number; /* in a trace; its team has those that follow */
    char *scratch;   /* a part for each of the team */
} worker;

struct cpu_schedule {
    kn_schedule base;
    kn_schedule_kind kind;
    kn_cpu_workload workload;
    pthread_mutex_t mutex;
    pthread_cond_t work_ready, task_done;
    kn_task_table table;
    bool stopping;
    atomic_uint gangs_done;
    const kn_error *_Atomic failure;
    worker poster;
    uint32_t started;
    worker workers[];
};

bool kn_has_openmp(void) {
#ifdef _OPENMP
    return true;
#else
    return false;
#endif
}

static void run_item(const worker *self, uint32_t member, kn_claim claim, uint32_t item) {
    const kn_cpu_workload *workload = &self->schedule->workload;
    uint64_t start = kn_trace_start(workload->trace);
    const kn_error *failure = workload->run_item(workload->context, claim.task, item,
                                                 self->scratch + member * workload->scratch_bytes);
    if (failure)
        self->schedule->failure = failure;
    size_t place = (size_t)(claim.task - self->schedule->table.lanes[claim.lane].tasks);
    kn_trace_end(workload->trace,
                 (kn_trace_event){start, 0, item, (uint16_t)(self->number + member),
                                  kn_traced_lane(claim.lane, place), KN_TRACED_CPU_ITEM});
}

static void run_items(const worker *self, kn_claim claim) {
    uint32_t end = claim.first_item + claim.items;
#ifdef _OPENMP
    if (self->team > 1 && claim.items > 1) {
#pragma omp parallel for schedule(dynamic) num_threads(self->team)
        for (uint32_t item = claim.first_item; item < end; item++)
            run_item(self, (uint32_t)omp_get_thread_num(), claim, item);
        return;
    }
#endif
    for (uint32_t item = claim.first_item; item < end; item++)
        run_item(self, 0, claim, item);
}

static uint32_t first_ready_lane(const kn_task_table *table, uint32_t lane, uint32_t end) {
    while (lane < end && !kn_task_table_is_ready(table, lane))
        lane++;
    return lane;
}

/* In the pool any one thread will do, and it wakes the next, but a gang cannot wait for that chain.
 * A lane has only its own thread. */
static void wake_workers(cpu_schedule *schedule) {
    uint32_t ready = first_ready_lane(&schedule->table, 0, KN_LANES);
    if (ready == KN_LANES)
        return;
    const kn_lane *lane = &schedule->table.lanes[ready];
    bool starts_gang = lane->tasks[lane->claimed % KN_LANE_TASKS].is_gang && lane->next_item == 0;
    if (schedule->kind != KN_PIPELINED && !starts_gang)
        pthread_cond_signal(&schedule->work_ready);
    else
        pthread_cond_broadcast(&schedule->work_ready);
}

/* A gang's items end together, and the next gang often starts then: other work would make this
 * thread late for it. Called and returns with the mutex held. */
static void linger(cpu_schedule *schedule) {
    uint32_t done = schedule->gangs_done;
    pthread_mutex_unlock(&schedule->mutex);
    for (uint64_t end = kn_now() + LINGERING; schedule->gangs_done == done && kn_now() < end;)
        sched_yield();
    pthread_mutex_lock(&schedule->mutex);
}

/* Called and returns with the mutex held. */
static void serve_lane(const worker *self, uint32_t lane) {
    cpu_schedule *schedule = self->schedule;
    kn_claim claim = kn_task_table_claim(&schedule->table, lane, self->most_items);
    while (claim.task) {
        wake_workers(schedule);
        pthread_mutex_unlock(&schedule->mutex);
        run_items(self, claim);
        bool was_gang = claim.task->is_gang;
        pthread_mutex_lock(&schedule->mutex);
        kn_claim next = kn_task_table_follow(&schedule->table, claim);
        if (kn_task_table_finish(&schedule->table, claim)) {
            schedule->gangs_done += was_gang;
            pthread_cond_broadcast(&schedule->task_done);
            wake_workers(schedule);
        } else if (was_gang) {
            linger(schedule);
        }
        claim = next;
    }
}

static void *work(void *argument) {
    const worker *self = argument;
    cpu_schedule *schedule = self->schedule;
    pthread_mutex_lock(&schedule->mutex);
    while (!schedule->stopping) {
        uint32_t lane = first_ready_lane(&schedule->table, self->first_lane, self->end_lane);
        if (lane < self->end_lane)
            serve_lane(self, lane);
        else
            pthread_cond_wait(&schedule->work_ready, &schedule->mutex);
    }
    pthread_mutex_unlock(&schedule->mutex);
    return NULL;
}

static bool wait_locked(cpu_schedule *schedule, kn_ticket ticket, uint64_t deadline) {
    if (kn_task_table_is_done(&schedule->table, ticket))
        return true;
    kn_trace_event wait = {kn_trace_start(schedule->workload.trace),
                           .lane = (uint8_t)kn_ticket_lane(ticket), .kind = KN_TRACED_WAIT};
    if (deadline <= wait.start)
        return false;
    bool in_time = true;
    while (in_time && !kn_task_table_is_done(&schedule->table, ticket))
        in_time = kn_condition_wait(&schedule->task_done, &schedule->mutex, deadline);
    kn_trace_end(schedule->workload.trace, wait);
    return in_time;
}

static kn_status post(kn_schedule *base, uint32_t lane, const kn_task *task, kn_ticket *ticket,
                      kn_error *error) {
    (void)error;
    cpu_schedule *schedule = (cpu_schedule *)base;
    kn_task_table *table = &schedule->table;
    pthread_mutex_lock(&schedule->mutex);
    wait_locked(schedule, kn_task_table_room(table, lane), KN_NEVER);
    bool lane_was_idle = table->done[lane] == table->lanes[lane].posted;
    *ticket = kn_task_table_post(table, lane, task);
    kn_trace_task(schedule->workload.trace, KN_TRACED_CPU_ITEM, *ticket, task->items);
    if (schedule->kind == KN_LOCKSTEP ||
        (task->is_brief && lane_was_idle && kn_task_table_is_ready(table, lane)))
        serve_lane(&schedule->poster, lane);
    else
        wake_workers(schedule);
    pthread_mutex_unlock(&schedule->mutex);
    return KN_OK;
}

static kn_status wait_for(kn_schedule *base, kn_ticket ticket, uint64_t deadline, kn_error *error) {
    cpu_schedule *schedule = (cpu_schedule *)base;
    pthread_mutex_lock(&schedule->mutex);
    bool done = wait_locked(schedule, ticket, deadline);
    pthread_mutex_unlock(&schedule->mutex);
    const kn_error *failure = schedule->failure;
    return failure ? kn_error_copy(error, failure) : done ? KN_OK : KN_AGAIN;
}

static uint64_t busy_time(kn_schedule *base, uint32_t lane) {
    cpu_schedule *schedule = (cpu_schedule *)base;
    pthread_mutex_lock(&schedule->mutex);
    uint64_t time = schedule->table.lanes[lane].busy_time;
    pthread_mutex_unlock(&schedule->mutex);
    return time;
}

static void close_schedule(kn_schedule *base) {
    cpu_schedule *schedule = (cpu_schedule *)base;
    pthread_mutex_lock(&schedule->mutex);
    schedule->stopping = true;
    pthread_cond_broadcast(&schedule->work_ready);
    pthread_mutex_unlock(&schedule->mutex);
    for (uint32_t i = 0; i < schedule->started; i++) {
        pthread_join(schedule->workers[i].thread, NULL);
        kn_free(schedule->workers[i].scratch);
    }
    kn_free(schedule->poster.scratch);
    pthread_cond_destroy(&schedule->work_ready);
    pthread_cond_destroy(&schedule->task_done);
    pthread_mutex_destroy(&schedule->mutex);
    free(schedule);
}

static kn_status give_scratch(worker *self, kn_error *error) {
    self->scratch = kn_alloc(self->team * self->schedule->workload.scratch_bytes);
    return self->scratch ? KN_OK : KN_FAIL_MEMORY(error, "the threads' scratch space");
}

static kn_status start_worker(cpu_schedule *schedule, uint32_t threads, kn_error *error) {
    uint32_t index = schedule->started;
    worker *self = &schedule->workers[index];
    *self = (worker){.schedule = schedule, .end_lane = KN_LANES, .most_items = 1, .team = 1};
    if (schedule->kind == KN_PIPELINED) {
        self->first_lane = index;
        self->end_lane = index + 1;
        self->most_items = UINT32_MAX;
        self->team = threads;
    }
    self->number = 1 + index * self->team;
    KN_TRY(give_scratch(self, error));
    kn_status status = kn_thread_start(&self->thread, work, self, error);
    if (status == KN_OK)
        schedule->started++;
    else
        kn_free(self->scratch);
    return status;
}

kn_status kn_cpu_schedule_open(kn_schedule_kind kind, const kn_cpu_workload *workload,
                               uint32_t threads, kn_schedule **opened, kn_error *error) {
    const uint32_t workers = kind == KN_LOCKSTEP    ? 0
                             : kind == KN_PIPELINED ? workload->lanes
                                                    : threads;
    cpu_schedule *schedule = calloc(1, sizeof *schedule + workers * sizeof(worker));
    if (!schedule)
        return KN_FAIL_MEMORY(error, "a schedule");
    schedule->base = (kn_schedule){post, wait_for, busy_time, close_schedule, NULL, NULL};
    schedule->table.follows = kind == KN_QUEUE_FOLLOW;
    schedule->kind = kind;
    schedule->workload = *workload;
    schedule->workload.scratch_bytes = kn_round_up((uint32_t)workload->scratch_bytes, KN_ALIGNMENT);
    schedule->poster = (worker){
        .schedule = schedule, .most_items = UINT32_MAX, .team = kind == KN_LOCKSTEP ? threads : 1};
    schedule->mutex = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    kn_condition_init(&schedule->work_ready);
    kn_condition_init(&schedule->task_done);
    kn_status status = give_scratch(&schedule->poster, error);
    while (status == KN_OK && schedule->started < workers)
        status = start_worker(schedule, threads, error);
    if (status == KN_OK)
        *opened = &schedule->base;
    else
        close_schedule(&schedule->base);
    return status;
}
