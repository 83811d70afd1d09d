/* Making a smaller, faster model of a model's most useful cells. docs/reference/networks.md has the
 * method. */
#ifndef KENYON_PRUNE_H
#define KENYON_PRUNE_H

#include "kenyon/pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_PRUNE_AUTO UINT32_MAX
#define KN_FEWEST_PRUNING_FRAMES 60

/* One model on the way, as it reads the frames that were held out. */
typedef struct kn_prune_step {
    uint32_t main_cells, early_cells;
    uint64_t held_out;
    double accuracy, early_share, frames_per_second;
} kn_prune_step;

typedef struct kn_prune_settings {
    size_t size;
    uint32_t main_cells; /* to keep; by default a quarter */
    uint32_t
        early_cells;  /* besides; by default 1,024 if at least 4,096 are kept, and otherwise 0 */
    uint32_t passes;  /* over the frames in each round of training; default 1 */
    uint32_t augment; /* 1: distort the frames that are trained on */
    const kn_pipeline_settings *pipeline; /* where to compute; may be NULL */
    /* Either may be NULL. The first sees the model as it came, each size, and last the result. The
     * second is asked often, on any thread, and ends the call with KN_ENDED by giving 1. */
    void (*on_step)(void *context, const kn_prune_step *step);
    int (*is_stopped)(void *context);
    void *context;
} kn_prune_settings;

KN_API void kn_prune_defaults(kn_prune_settings *settings, size_t size);

/* Refuses a model that cannot be pruned, or not to these sizes. `settings` may be NULL. */
KN_API kn_status kn_prune_check(const kn_model *model, const kn_prune_settings *settings,
                                kn_error *error);

/* Gives a new model, which has learned from these frames alone; so each of the model's classes
 * must be among `classes`. The result is the same on every machine. `model` does not change. */
KN_API kn_status kn_model_prune(kn_model *model, const uint8_t *frames, const int32_t *classes,
                                size_t count, const kn_prune_settings *settings, kn_model **pruned,
                                kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
