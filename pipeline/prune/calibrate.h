/* Fitting a model's early-lead and confidence-lead to frames that it has not learned from. */
#ifndef KN_PIPELINE_PRUNE_CALIBRATE_H
#define KN_PIPELINE_PRUNE_CALIBRATE_H

#include "stages/model.h"

typedef struct kn_held_out {
    const uint8_t *frames;
    const int32_t *classes;
    size_t count;
    size_t most_spoiled; /* right answers among them that early answers may turn wrong */
} kn_held_out;

/* The model has `local` cells and that rule, and no pipeline. */
kn_status kn_calibrate(kn_model *model, kn_held_out frames, kn_error *error);

#endif
