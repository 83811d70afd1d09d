/* NeuroJet's dendritic excitation, as Cook's thesis moved it to a GPU: a little arithmetic on each
 * of many neurons, so that moving them costs more than computing them. */
#ifndef KN_STUDIES_DENDRITE_DENDRITE_H
#define KN_STUDIES_DENDRITE_DENDRITE_H

#include "kenyon/graph.h"
#include "studies/common/widest.h"
#include "studies/dendrite/items.h"

#define DENDRITE_MOST_NEURONS (UINT32_C(1) << 31)

/* The CPU needs no copies, and makes them only for DENDRITE_REHEARSED. */
typedef enum dendrite_transfer {
    DENDRITE_RESIDENT,   /* the arrays stay on the card */
    DENDRITE_COPIED,     /* each job copies the sums in, and the excitation out */
    DENDRITE_OVERLAPPED, /* the same in pieces, so that both copies and the work go on at once */
    DENDRITE_REHEARSED,  /* as the last on any back end, to try its tasks without a card */
    DENDRITE_HALVED      /* resident, and one half works while the other's pass winds down */
} dendrite_transfer;

typedef struct dendrite_job {
    const float *sums; /* they outlive the system */
    uint32_t neurons, passes;
    bool divides;
    dendrite_transfer transfer;
    uint32_t items_a_worker; /* 0 for the usual */
    vector_limit limit;
} dendrite_job;

/* As in the thesis, every second neuron has no input. NULL if there is no memory. */
float *dendrite_draw_sums(uint32_t neurons, uint64_t seed);

/* The serial reference. */
void dendrite_serial_pass(const dendrite_job *job, uint64_t pass, float *excitation);

typedef struct dendrite_system dendrite_system;

/* With no settings it runs the serial reference. Close it whatever the outcome. */
kn_status dendrite_open(const dendrite_job *job, const kn_graph_settings *settings,
                        const kn_gpu_kernels *gpu_kernels, dendrite_system **opened,
                        kn_error *error);
void dendrite_close(dendrite_system *system);

/* NULL for the reference. */
kn_graph *dendrite_graph(const dendrite_system *system);

/* Does the job so many times. No neuron's pass starts before its last has ended. */
kn_status dendrite_run(dendrite_system *system, uint64_t times, kn_error *error);

/* What the last pass gave, which lasts until the next call on the system. */
kn_status dendrite_read(dendrite_system *system, const float **excitation, size_t *count,
                        kn_error *error);

item_body *dendrite_cpu_items(vector_limit limit);

#endif
