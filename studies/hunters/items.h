/* What MineHunter's items share, on the CPU and the GPU. The arithmetic is of exactly rounded
 * operations, compiled without fusing, so that every back end takes the same number of steps. */
#ifndef KN_STUDIES_HUNTERS_ITEMS_H
#define KN_STUDIES_HUNTERS_ITEMS_H

#include <stdbool.h>
#include <stdint.h>

/* Device code defines this first. */
#ifndef KN_ARITH
#define KN_ARITH static inline
#endif

#define HUNTERS_EDGE 100.0f /* the field runs from minus this to this */
#define HUNTERS_REACH 0.01f

/* The paper's kernels A1 to A4, and all four with their loop as one. */
typedef enum hunters_op {
    HUNTERS_DISTANCES,
    HUNTERS_CLOSEST,
    HUNTERS_SENSE,
    HUNTERS_MOVE,
    HUNTERS_FUSED,
    HUNTERS_OPS
} hunters_op;

/* A task's arguments: the hunters in each item, and for a move, which step it is, from 1. */
enum { HUNTERS_SHARE, HUNTERS_STEP };

/* A group is the item of the loop's kernels. The longest walk, corner to corner, is 320 steps. */
enum { HUNTERS_GROUP = 128, HUNTERS_SENSORS = 4, HUNTERS_MOST_STEPS = 1024, HUNTERS_BLOCK = 512 };

/* Mines are padded to whole rows of this many, with some that are too far away to be chosen. */
enum { HUNTERS_MINE_ROW = 64 };

typedef struct hunters_arrays {
    uint32_t hunters, mines;
    float *mine_x, *mine_y, *start_x, *start_y;
    float *distances; /* squared; a row for each hunter */
    float *sensors;   /* a row for each of the four: the hunter's x and y, then its mine's */
    float *x, *y;
    uint32_t *targets, *steps;
    uint32_t *solved; /* in host memory: 1 for each group whose hunters have all arrived */
} hunters_arrays;

KN_ARITH float hunters_distance(float x, float y, float mine_x, float mine_y) {
    float across = mine_x - x, up = mine_y - y;
    return across * across + up * up;
}

KN_ARITH bool hunters_has_arrived(float x, float y, float mine_x, float mine_y) {
    return hunters_distance(x, y, mine_x, mine_y) <= HUNTERS_REACH * HUNTERS_REACH;
}

/* The paper's 2 (1 / (1 + exp(-0.1 x)) - 0.5) is tanh(x / 20). No two libraries round exp alike, so
 * this takes tanh(x / 40) as p / q from Lambert's continued fraction, and doubles the angle. */
KN_ARITH float hunters_activation(float input) {
    float t = input * 0.025f, s = t * t;
    float p = t * (((s + 378.0f) * s + 17325.0f) * s + 135135.0f);
    float q = ((28.0f * s + 3150.0f) * s + 62370.0f) * s + 135135.0f;
    return 2.0f * p * q / (p * p + q * q);
}

/* One neuron: its weights are -1 for the hunter's coordinate, 1 for the mine's, and else 0. */
KN_ARITH float hunters_advance(float place, float mine) {
    return place + hunters_activation(mine - place);
}

/* The end of A2, which also puts the hunter back at its start. */
KN_ARITH void hunters_assign(const hunters_arrays *all, uint32_t hunter, uint32_t target) {
    all->targets[hunter] = target;
    all->x[hunter] = all->start_x[hunter];
    all->y[hunter] = all->start_y[hunter];
    all->steps[hunter] = 0;
}

#endif
