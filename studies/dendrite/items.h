/* What the items of the dendritic excitation share, on the CPU and the GPU. */
#ifndef KN_STUDIES_DENDRITE_ITEMS_H
#define KN_STUDIES_DENDRITE_ITEMS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* Device code defines this first. */
#ifndef KN_ARITH
#define KN_ARITH static inline
#endif

#define DENDRITE_VERY_SMALL 1e-8f
#define DENDRITE_MULTIPLIER 0.75f /* NeuroJet's DenomMult */

typedef enum dendrite_op { DENDRITE_PLAIN, DENDRITE_DIVIDED, DENDRITE_OPS } dendrite_op;

/* A task's arguments: its first neuron and its end, the neurons in each item, and its pass. */
enum { DENDRITE_FIRST, DENDRITE_END, DENDRITE_SHARE, DENDRITE_PASS };

/* The arrays are padded with zeros to whole lines, and items start on lines. In neurons. */
enum { DENDRITE_LINE = 32 };

typedef struct dendrite_arrays {
    float *sums, *excitation;
} dendrite_arrays;

/* NeuroJet's BaseInhib comes from the interneurons, and changes with each step. So does this. */
KN_ARITH float dendrite_inhibition(uint64_t pass) {
    return 1.0f + 0.125f * (float)(uint32_t)(pass % 64);
}

KN_ARITH float dendrite_excitation(float sum, bool divides, float inhibition) {
    if (!(fabsf(sum) > DENDRITE_VERY_SMALL))
        return 0;
    return divides ? sum / (DENDRITE_MULTIPLIER * sum + inhibition) : sum;
}

#endif
