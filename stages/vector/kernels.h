/* Every kernel, for vectors of VECTOR_BYTES. docs/internals/cpu-kernels.md says how they work. */
#ifndef KN_STAGES_VECTOR_KERNELS_H
#define KN_STAGES_VECTOR_KERNELS_H

#include "stages/vector/binarize.h"
#include "stages/vector/local.h"
#include "stages/vector/output.h"
#include "stages/vector/paper.h"
#include "stages/vector/thresholds.h"

static void fill_ops(kn_ops *ops) {
    _Static_assert(KN_CELL_KINDS == 2 && KN_RULES == 2, "each needs its kernels here");
    *ops = (kn_ops){
        .binarize = binarize,
        .cells = {[KN_CELLS_LOCAL] = {prepare_local, fire_local, fire_local_on_pixels},
                  [KN_CELLS_PAPER] = {prepare_paper, fire_paper, NULL}},
        .set_thresholds = set_thresholds,
        .score = score,
        .nudge = nudge,
        .overlap = overlap,
        .reinforce = reinforce,
    };
}

#endif
