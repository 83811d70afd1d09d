/* Activity to results on the CPU, and the short way from frames to early answers. */
#ifndef KN_STAGES_ANSWERING_H
#define KN_STAGES_ANSWERING_H

#include "stages/engine.h"
#include "stages/ops.h"

typedef struct kn_scorer {
    const kn_plan *plan;
    const kn_ops *ops;
    const int16_t *table;
    uint32_t classes;
    bool learning;
} kn_scorer;

/* The result of one tier. `sequence` keys the ties of a learner. */
kn_result kn_score_tier(const kn_scorer *scorer, uint32_t tier, const uint32_t *activity,
                        uint64_t sequence);

/* The reference for early answers, from the activity of all cells. */
kn_result kn_score_early(const kn_scorer *scorer, const uint32_t *activity, uint64_t sequence);

/* Up to the layer's tile_frames, as they were submitted. */
typedef struct kn_tile {
    const uint8_t *frames;
    bool is_packed;
    uint32_t count;
    uint64_t sequence;
    kn_result *results;
} kn_tile;

void kn_pack_tile(const kn_plan *plan, const kn_ops *ops, kn_tile tile, uint64_t *packed);

/* All stages for one tile, while it is in the cache. Only the unsure frames fire the main cells. */
size_t kn_early_scratch_bytes(const kn_cell_layer *layer);
void kn_answer_early(const kn_scorer *scorer, const kn_cell_layer *layer, kn_tile tile,
                     void *scratch);

#endif
