/* Live mode: a small sample of each class's rewarded frames, and lessons made up from it. */
#ifndef KN_PIPELINE_MODES_REHEARSAL_H
#define KN_PIPELINE_MODES_REHEARSAL_H

#include "stages/engine.h"
#include "stages/probe.h"

typedef struct kn_examples {
    /* Packed, which is the one form that every back end can give. */
    uint64_t *frames;
    uint64_t offered[KN_MAX_CLASSES];
    kn_ops ops;
    kn_probe probe; /* opened for the first rehearsal */
} kn_examples;

/* A frame as live mode keeps it, and the class that its reward gave it. */
typedef struct kn_example {
    const uint8_t *frame;
    bool is_packed;
    int16_t class_index;
} kn_example;

kn_status kn_examples_open(kn_examples *examples, const kn_plan *plan, kn_error *error);
void kn_examples_close(kn_examples *examples);
void kn_examples_forget(kn_examples *examples);

/* Each frame that a class has been offered is equally likely to be among those that it keeps. */
void kn_examples_offer(kn_examples *examples, const kn_plan *plan, kn_example example);

#endif
