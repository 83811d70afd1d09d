/* Fits one of the detector's networks to examples. The outputs learn by gradient descent, so that
 * they are log-odds which add up along a number. The cells do not learn: in each round the least
 * useful give way to the new ones that best explain what is still wrong. */
#ifndef KN_BENCH_DETECTOR_TRAINER_H
#define KN_BENCH_DETECTOR_TRAINER_H

#include "bench/detector/dice.h"
#include "bench/detector/examples.h"

typedef struct outputs {
    float of[KN_CLASS_GROUP];
} outputs;

/* With Adam's running means of the gradient and of its square. */
typedef struct cell_state {
    outputs mean, square;
    float activity; /* the share of examples that it fires for */
    bool is_new;
} cell_state;

/* So many examples fire their cells together. */
enum { SHEET = 32768 };

typedef struct trainer {
    kn_window_network *network;
    const kn_ops *ops;
    uint32_t kinds;
    const examples *known;
    dice random;
    /* A cell's input is its activity less its mean, which makes descent far quicker. One more than
     * the cells: the last is the bias. */
    outputs *weights;
    cell_state *states;
    uint32_t *activity; /* of a sheet */
    uint32_t chosen[SHEET];
    outputs errors[SHEET];
    double loss, wrong, shift, weight; /* sums, since they were last cleared */
} trainer;

/* --- descent.c --- */

/* For the examples that `chosen` names. */
kn_status fire_examples(const trainer *self, const kn_window_network *network,
                        const uint32_t *chosen, size_t count, uint32_t *activity, kn_error *error);

/* Draws a sheet of examples, and learns from it at this rate. At 0 it only finds their errors. */
kn_status learn_sheet(trainer *self, float rate, kn_error *error);

/* For each cell of a tile: how many of some examples it fires for, and the sum of their errors. */
typedef struct tile_sums {
    outputs errors[KN_CELL_TILE];
    uint32_t fired[KN_CELL_TILE];
} tile_sums;

/* `activity` starts at the tile. */
void add_errors(const uint32_t *activity, const outputs *errors, tile_sums *sums);

/* Rounds the weights into the network's table. */
void write_table(trainer *self);

/* --- selection.c --- */

/* Copies every cell from an example. */
kn_status imprint_cells(trainer *self, kn_error *error);

/* Replaces `count` cells by the best of `tried` new ones, judged on `evidence` hard examples. */
kn_status replace_cells(trainer *self, uint32_t count, uint32_t tried, size_t evidence,
                        kn_error *error);

#endif
