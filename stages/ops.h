/* The CPU's op table: filled with the scalar reference, then overwritten by vector code.
 * tests/stages/test_ops.c holds every entry to the reference's bits. */
#ifndef KN_STAGES_OPS_H
#define KN_STAGES_OPS_H

#include <stdbool.h>

#include "stages/plan.h"

/* One kind of cell, made ready for one set of kernels. Read-only once prepared, and blind to later
 * changes to the cells. */
typedef struct kn_cell_layer {
    const kn_plan *plan;
    const kn_cells *cells;
    void *prepared;        /* the kernels' own form of the cells, if any; freed with kn_free */
    size_t scratch_bytes;  /* that each call of `fire` needs */
    uint32_t tile_frames;  /* the most frames that one call of `fire` takes */
    uint32_t part_cells;   /* with fewer cells than this, a call spends much on setting up */
    uint32_t brief_frames; /* so many frames are not worth handing to other threads */
} kn_cell_layer;

typedef struct kn_cell_ops {
    /* Fills in the layer after its plan and cells. */
    kn_status (*prepare)(kn_cell_layer *layer, kn_error *error);
    /* Writes the frames' activity for the cells from first_cell to end_cell, which are multiples of
     * KN_CELL_TILE. */
    void (*fire)(const kn_cell_layer *layer, const uint64_t *packed, uint32_t frames,
                 uint32_t first_cell, uint32_t end_cell, uint32_t *activity, void *scratch);
    /* Or NULL. Binarizes and fires in one, where that is the faster; otherwise it gives false. */
    bool (*fire_on_pixels)(const kn_cell_layer *layer, const uint8_t *pixels, uint32_t frames,
                           kn_tier cells, uint32_t *activity, void *scratch);
} kn_cell_ops;

typedef struct kn_ops {
    const char *name;
    /* For any planes. */
    void (*binarize)(const kn_plan *plan, const uint8_t *frame, uint64_t *packed);
    kn_cell_ops cells[KN_CELL_KINDS];
    /* Gives each `paper` cell the lowest threshold that at most `allowed` of the frames pass. */
    kn_status (*set_thresholds)(const kn_plan *plan, kn_cells *cells, const uint64_t *packed,
                                uint32_t frames, uint32_t allowed, kn_error *error);
    /* Sums the table over a tier's active cells, and returns how many they are. `scores` has room
     * for whole groups of classes. */
    uint32_t (*score)(const kn_plan *plan, kn_tier tier, const uint32_t *activity,
                      const int16_t *table, uint32_t classes, int32_t *scores);
    /* `local`: adds one to the active weights of update.up, and takes one from update.down's. */
    void (*nudge)(const kn_plan *plan, kn_tier tier, const uint32_t *activity, kn_lesson update,
                  int16_t *weights);
    /* `local`: counts the active cells that a frame shares with each of the frames before it. */
    void (*overlap)(const kn_plan *plan, kn_tier tier, const uint32_t *activity, uint32_t frame,
                    uint32_t *shared);
    /* `paper`: steps one class's weights, and keeps `table` at their tanh, where it must start. */
    void (*reinforce)(const kn_plan *plan, const uint32_t *activity, uint64_t key,
                      uint32_t class_index, bool rewarded, const int16_t *tanh_table,
                      int16_t *weights, int16_t *table);
} kn_ops;

void kn_ops_reference(kn_ops *ops);

/* The reference's `prepare` for any cell kind: the scratch has a word for each input. */
kn_status kn_prepare_reference(kn_cell_layer *layer, kn_error *error);

/* `name` is "portable", "avx2", "avx512", or "auto" for the best that this processor runs. */
kn_status kn_ops_vector(kn_ops *ops, const char *name, kn_error *error);

/* The same, or the reference for "scalar". */
kn_status kn_ops_named(kn_ops *ops, const char *name, kn_error *error);

/* Each is vector/kernels.h, compiled for one kind of processor. The last two are for x86-64. */
void kn_ops_portable(kn_ops *ops);
void kn_ops_avx2(kn_ops *ops);
void kn_ops_avx512(kn_ops *ops);

#endif
