/* Teaching a model frames that are drawn by their index, with the same result on any machine. */
#ifndef KN_PIPELINE_PRUNE_TRAIN_H
#define KN_PIPELINE_PRUNE_TRAIN_H

#include "kenyon/pipeline.h"
#include "stages/model.h"

typedef struct kn_dataset {
    /* Writes a frame and gives its class, or KN_NO_CLASS if it shows none. Many threads call it. */
    int32_t (*draw)(const void *context, uint64_t index, uint8_t *frame);
    const void *context;
} kn_dataset;

typedef struct kn_trainer {
    kn_pipeline_settings pipeline;    /* those that change no result count */
    int (*is_stopped)(void *context); /* may be NULL; training then gives KN_ENDED */
    void *context;
} kn_trainer;

/* Teaches the first `frames`, which are rounded up to whole ticks, each with its class. A frame
 * without one teaches the model not to be sure of it. */
kn_status kn_train(const kn_trainer *trainer, kn_model *model, kn_dataset lessons, uint64_t frames,
                   kn_error *error);

#endif
