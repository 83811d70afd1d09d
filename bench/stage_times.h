/* The time that the workers have spent in each of their stages. */
#ifndef KN_BENCH_STAGE_TIMES_H
#define KN_BENCH_STAGE_TIMES_H

#include "kenyon/workers.h"

enum { WORKER_STAGES = KN_WORK_FORMAT + 1 };

typedef struct stage_times {
    kn_worker_time of[WORKER_STAGES];
} stage_times;

/* Since `before`, which may be NULL. */
static inline stage_times stage_times_of_workers(kn_workers *workers, const stage_times *before) {
    stage_times times = {0};
    for (uint32_t stage = 0; stage < WORKER_STAGES; stage++) {
        kn_workers_time(workers, stage, &times.of[stage]);
        times.of[stage].working -= before ? before->of[stage].working : 0;
        times.of[stage].thread_seconds -= before ? before->of[stage].thread_seconds : 0;
    }
    return times;
}

#endif
