/* The named sweeps: lists for the axes that the user leaves open. */
#ifndef KN_BENCH_SWEEP_H
#define KN_BENCH_SWEEP_H

#include <stdbool.h>

#include "bench/request.h"
#include "kenyon/machine.h"

typedef enum sweep_trait {
    SWEEP_NEEDS_GPU = 1 << 0,
    SWEEP_WHOLE_PASSES = 1 << 1,
    SWEEP_ALL_CORES = 1 << 2, /* threads double from one up to the machine's cores */
    SWEEP_COSTS = 1 << 3,
    SWEEP_PAPER = 1 << 4 /* the paper's experiment, which is not a grid */
} sweep_trait;

typedef struct sweep {
    const char *name, *title;
    unsigned traits;
    const char *lists[AXES];
    const char *gpu_lists[AXES]; /* these come first on a GPU */
} sweep;

/* Ends with one that has no name. The first is the default. */
extern const sweep sweeps[];

/* Only what the user lists, on every schedule. */
extern const sweep custom_sweep;

typedef struct axis_lists {
    const char *of[AXES];
    char threads[64];
} axis_lists;

/* `tuning` holds where neither the sweep nor the user has one; it may be "". */
void sweep_lists(const sweep *which, const char *const given[AXES], const kn_machine *machine,
                 const char *tuning, axis_lists *lists);

#endif
