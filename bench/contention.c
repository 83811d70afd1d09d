#include "bench/contention.h"

#include <ctype.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "bench/timing.h"

#define SHORTEST_SECONDS 0.25

/* The first columns of a core's line in /proc/stat. */
enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL, STATES };

/* Interrupts count as available, since most of them serve this process's threads. */
static void add_core(contention *total, char *columns, double seconds_a_tick) {
    for (int state = 0; state < STATES; state++) {
        double seconds = (double)strtoull(columns, &columns, 10) * seconds_a_tick;
        total->counted += seconds;
        if (state >= IDLE && state <= SOFTIRQ)
            total->available += seconds;
    }
}

static void add_counters(contention *total, double sign) {
    struct timespec own;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
    total->elapsed += sign * timing_now();
    total->available += sign * ((double)own.tv_sec + (double)own.tv_nsec * 1e-9);
    cpu_set_t ours;
    FILE *file = sched_getaffinity(0, sizeof ours, &ours) == 0 ? fopen("/proc/stat", "re") : NULL;
    if (!file)
        return;
    for (char line[256]; fgets(line, sizeof line, file) && strncmp(line, "cpu", 3) == 0;) {
        char *columns = line;
        if (isdigit(line[3]) && CPU_ISSET(strtoul(line + 3, &columns, 10), &ours))
            add_core(total, columns, sign / (double)sysconf(_SC_CLK_TCK));
    }
    fclose(file);
}

void contention_start(contention *total) {
    add_counters(total, -1);
}

void contention_stop(contention *total) {
    add_counters(total, 1);
}

/* Under a CPU quota there are more cores than `cores`, and the others' use of those is no loss. */
double contention_share(const contention *total, uint32_t cores) {
    if (total->elapsed < SHORTEST_SECONDS || total->counted < total->elapsed / 2)
        return NAN;
    return fmax(1 - total->available / (cores * total->elapsed), 0);
}
