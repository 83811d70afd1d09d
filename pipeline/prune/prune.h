/* A smaller model of a model's most useful cells: keep the better half, train it afresh, and
 * repeat. kn_model_prune and the bundled model's recipe share this. */
#ifndef KN_PIPELINE_PRUNE_PRUNE_H
#define KN_PIPELINE_PRUNE_PRUNE_H

#include "kenyon/prune.h"
#include "pipeline/prune/calibrate.h"
#include "pipeline/prune/train.h"

typedef struct kn_pruning {
    uint32_t main_cells, early_cells;
    kn_trainer trainer;
    kn_dataset lessons;
    kn_dataset early_lessons; /* for the early cells' last round: with frames to pass on */
    /* What a round teaches; and what one does whose cells go into the result. */
    uint64_t round_frames, final_frames;
    kn_held_out held_out;
    void (*on_step)(void *context, const kn_prune_step *step); /* with the trainer's context */
} kn_pruning;

kn_status kn_prune_check_sizes(const kn_model *model, uint32_t main_cells, uint32_t early_cells,
                               kn_error *error);

/* Reports `model` first, and the result last. */
kn_status kn_prune(kn_model *model, const kn_pruning *how, kn_model **pruned, kn_error *error);

/* Noise of any grain and contrast, for `early_lessons`. */
void kn_draw_noise(uint64_t key, uint32_t width, uint32_t height, uint8_t *frame);

#endif
