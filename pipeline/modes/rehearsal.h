/* Lessons that are made up from one rewarded frame, and from each class's examples. */
#ifndef KN_PIPELINE_MODES_REHEARSAL_H
#define KN_PIPELINE_MODES_REHEARSAL_H

#include "pipeline/modes/flow.h"
#include "stages/probe.h"

/* Zeroed at first. */
typedef struct kn_rehearser {
    kn_probe probe;
    kn_example subject;
    uint8_t *frames;  /* those that are made up */
    int16_t *weights; /* between `prepare` and `run` */
} kn_rehearser;

/* Does all that can fail without harm. The flow is in live mode. */
kn_status kn_rehearsal_prepare(kn_rehearser *rehearser, const kn_flow *flow, uint64_t sequence,
                               kn_error *error);

/* Must follow a `prepare` that succeeded. It fails only when the engine does. */
kn_status kn_rehearsal_run(kn_rehearser *rehearser, kn_flow *flow, uint32_t *lessons,
                           kn_error *error);

void kn_rehearser_close(kn_rehearser *rehearser);

#endif
