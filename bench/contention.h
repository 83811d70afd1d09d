/* How much of this process's cores other programs, or a hypervisor, take while it measures. */
#ifndef KN_BENCH_CONTENTION_H
#define KN_BENCH_CONTENTION_H

#include <stdint.h>

/* From this share on, a report warns. One busy core in sixteen is enough to stall a barrier. */
#define NOTABLE_CONTENTION 0.05

/* Seconds, which add up over stretches of time. Starts zeroed. */
typedef struct contention {
    double elapsed;
    double counted;   /* by the kernel, on all the cores that this process may use */
    double available; /* of those, idle or spent on this process */
} contention;

void contention_start(contention *total);
void contention_stop(contention *total);

/* The share of `cores` that was not available. NAN if the kernel does not tell, or if the time is
 * too short for its ticks. */
double contention_share(const contention *total, uint32_t cores);

#endif
