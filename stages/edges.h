/* The arithmetic of edge planes. Every back end compiles this text. */
#ifndef KN_STAGES_EDGES_H
#define KN_STAGES_EDGES_H

#include "stages/plan.h"

/* A step of two grey levels. Less is the noise of a flat frame. */
#define KN_FAINTEST_EDGE 16

/* From a gradient's two parts, without their signs: twice its length, to within 12%. */
KN_ARITH int32_t kn_edge_strength(int32_t x, int32_t y) {
    return x + y + KN_MAX(x, y);
}

/* The least strength that counts, in a frame whose strongest gradient is given. */
KN_ARITH int32_t kn_edge_threshold(const kn_plan *plan, int32_t strongest) {
    return KN_MAX((strongest * (int32_t)plan->edge_percent + 99) / 100, KN_FAINTEST_EDGE);
}

/* A bit for each pixel of a row. The first three are clear where the gradient is weak. */
typedef struct kn_edge_row {
    uint64_t horizontal, vertical, diagonal;
    uint64_t leftward, upward;
} kn_edge_row;

/* `part` starts at the column `left`. */
KN_ARITH kn_edge_row kn_join_edge_rows(kn_edge_row row, kn_edge_row part, uint32_t left) {
    row.horizontal |= part.horizontal << left;
    row.vertical |= part.vertical << left;
    row.diagonal |= part.diagonal << left;
    row.leftward |= part.leftward << left;
    row.upward |= part.upward << left;
    return row;
}

/* Plane 0 is brighter to the right, and each next one is 45 degrees further clockwise. A macro, so
 * that it serves vectors too. */
#define KN_WRITE_EDGE_PLANES(to, stride, horizontal, vertical, diagonal, leftward, upward)         \
    do {                                                                                           \
        (to)[0 * (stride)] = (horizontal) & ~(leftward);                                           \
        (to)[1 * (stride)] = (diagonal) & ~(leftward) & ~(upward);                                 \
        (to)[2 * (stride)] = (vertical) & ~(upward);                                               \
        (to)[3 * (stride)] = (diagonal) & (leftward) & ~(upward);                                  \
        (to)[4 * (stride)] = (horizontal) & (leftward);                                            \
        (to)[5 * (stride)] = (diagonal) & (leftward) & (upward);                                   \
        (to)[6 * (stride)] = (vertical) & (upward);                                                \
        (to)[7 * (stride)] = (diagonal) & ~(leftward) & (upward);                                  \
    } while (0)

KN_ARITH void kn_write_edge_row(kn_edge_row row, uint64_t *packed, size_t height) {
    KN_WRITE_EDGE_PLANES(packed, height, row.horizontal, row.vertical, row.diagonal, row.leftward,
                         row.upward);
}

#endif
