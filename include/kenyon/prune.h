/* Pruning: makes a smaller, faster model from a model's most useful cells.
 * docs/reference/networks.md has the method. */
#ifndef KENYON_PRUNE_H
#define KENYON_PRUNE_H

#include "kenyon/pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_PRUNE_AUTO UINT32_MAX
#define KN_FEWEST_PRUNING_FRAMES 60

/* The results of one intermediate model on the held-out frames. */
typedef struct kn_prune_step {
    uint32_t main_cells, early_cells;
    uint64_t held_out;
    double accuracy, early_share, frames_per_second;
} kn_prune_step;

typedef struct kn_prune_settings {
    size_t size;
    uint32_t main_cells; /* to keep; by default a quarter */
    /* Kept in addition; by default 1,024 if at least 4,096 main cells are kept, and else 0. */
    uint32_t early_cells;
    uint32_t passes;                      /* over the frames in each round of training; default 1 */
    uint32_t augment;                     /* 1: distort the frames that are trained on */
    const kn_pipeline_settings *pipeline; /* where to compute; may be NULL */
    /* Either may be NULL. `on_step` is called for the original model, for each size, and for the
     * result. `is_stopped` is polled often, on any thread: returning 1 ends the call with
     * KN_ENDED. */
    void (*on_step)(void *context, const kn_prune_step *step);
    int (*is_stopped)(void *context);
    void *context;
} kn_prune_settings;

KN_API void kn_prune_defaults(kn_prune_settings *settings, size_t size);

/* Checks that the model can be pruned to these sizes. `settings` may be NULL. */
KN_API kn_status kn_prune_check(const kn_model *model, const kn_prune_settings *settings,
                                kn_error *error);

/* Creates a new model, trained on these frames only, so `classes` must include each of the model's
 * classes. The result is the same on every machine. `model` does not change. */
KN_API kn_status kn_model_prune(kn_model *model, const uint8_t *frames, const int32_t *classes,
                                size_t count, const kn_prune_settings *settings, kn_model **pruned,
                                kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
