#include "stages/answering.h"

#include <string.h>

#include "base/system.h"
#include "stages/rules.h"

kn_result kn_score_tier(const kn_scorer *scorer, uint32_t tier, const uint32_t *activity,
                        uint64_t sequence) {
    const kn_plan *plan = scorer->plan;
    kn_ties ties = {plan->seed, sequence, KN_FOR_ANSWER_TIES, scorer->learning};
    int32_t scores[KN_MAX_CLASSES];
    kn_result result = {.active = scorer->ops->score(plan, kn_tier_at(plan, tier), activity,
                                                     scorer->table, scorer->classes, scores),
                        .is_early = tier == KN_EARLY_TIER};
    for (uint32_t class_index = 0; class_index < scorer->classes; class_index++)
        kn_result_add(&result, ties, class_index, scores[class_index]);
    return result;
}

kn_result kn_score_early(const kn_scorer *scorer, const uint32_t *activity, uint64_t sequence) {
    kn_result result = kn_score_tier(scorer, KN_EARLY_TIER, activity, sequence);
    return kn_is_sure(scorer->plan, scorer->learning, result)
               ? result
               : kn_score_tier(scorer, KN_MAIN_TIER, activity, sequence);
}

void kn_pack_tile(const kn_plan *plan, const kn_ops *ops, kn_tile tile, uint64_t *packed) {
    if (tile.is_packed)
        memcpy(packed, tile.frames, tile.count * kn_packed_size(plan));
    for (size_t frame = 0; !tile.is_packed && frame < tile.count; frame++)
        ops->binarize(plan, tile.frames + frame * plan->pixels, packed + frame * plan->rows);
}

/* Where the parts of the scratch start, after the cells' own. */
typedef struct scratch_layout {
    size_t packed, activity, unsure, end;
} scratch_layout;

static scratch_layout lay_out(const kn_cell_layer *layer) {
    size_t frames = layer->tile_frames;
    scratch_layout at = {.packed = kn_round_up((uint32_t)layer->scratch_bytes, KN_ALIGNMENT)};
    at.activity = at.packed + frames * kn_packed_size(layer->plan);
    at.unsure = at.activity + frames * layer->plan->words * sizeof(uint32_t);
    at.end = at.unsure + frames * sizeof(uint32_t);
    return at;
}

size_t kn_early_scratch_bytes(const kn_cell_layer *layer) {
    return lay_out(layer).end;
}

void kn_answer_early(const kn_scorer *scorer, const kn_cell_layer *layer, kn_tile tile,
                     void *scratch) {
    const kn_plan *plan = scorer->plan;
    const kn_cell_ops *cells = &scorer->ops->cells[plan->cell_kind];
    scratch_layout at = lay_out(layer);
    uint64_t *packed = (void *)((char *)scratch + at.packed);
    uint32_t *activity = (void *)((char *)scratch + at.activity);
    uint32_t *unsure = (void *)((char *)scratch + at.unsure);
    size_t count = 0;
    bool skips_packing = !tile.is_packed && cells->fire_on_pixels &&
                         cells->fire_on_pixels(layer, tile.frames, tile.count,
                                               kn_tier_at(plan, KN_EARLY_TIER), activity, scratch);
    if (!skips_packing) {
        kn_pack_tile(plan, scorer->ops, tile, packed);
        cells->fire(layer, packed, tile.count, 0, plan->early_cells, activity, scratch);
    }
    for (size_t frame = 0; frame < tile.count; frame++) {
        tile.results[frame] = kn_score_tier(scorer, KN_EARLY_TIER, activity + frame * plan->words,
                                            tile.sequence + frame);
        if (kn_is_sure(plan, scorer->learning, tile.results[frame]))
            continue;
        if (skips_packing)
            scorer->ops->binarize(plan, tile.frames + frame * plan->pixels,
                                  packed + count * plan->rows);
        else
            memmove(packed + count * plan->rows, packed + frame * plan->rows, kn_packed_size(plan));
        unsure[count++] = (uint32_t)frame;
    }
    if (count > 0)
        cells->fire(layer, packed, (uint32_t)count, plan->early_cells, plan->padded_cells, activity,
                    scratch);
    for (size_t i = 0; i < count; i++)
        tile.results[unsure[i]] = kn_score_tier(scorer, KN_MAIN_TIER, activity + i * plan->words,
                                                tile.sequence + unsure[i]);
}
