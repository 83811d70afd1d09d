/* Live mode: a small, fair sample of each class's rewarded frames. */
#ifndef KN_PIPELINE_MODES_EXAMPLES_H
#define KN_PIPELINE_MODES_EXAMPLES_H

#include "stages/engine.h"
#include "stages/ops.h"

enum { KN_EXAMPLES_PER_CLASS = 16 };

typedef struct kn_examples {
    uint64_t *frames; /* each in the form that kn_example_store gives */
    uint64_t offered[KN_MAX_CLASSES];
    kn_ops ops;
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

uint64_t *kn_example_at(const kn_examples *examples, const kn_plan *plan, uint32_t class_index,
                        uint64_t place);

/* Into kn_example_words words, in one form that is the same on every back end: packed if the planes
 * keep frames so, and otherwise pixels. */
void kn_example_store(const kn_examples *examples, const kn_plan *plan, kn_example example,
                      uint64_t *stored);
void kn_example_draw(const kn_plan *plan, const uint64_t *stored, uint8_t *frame);

static inline size_t kn_example_words(const kn_plan *plan) {
    return kn_ceil_div((uint32_t)kn_slot_frame_size(plan), sizeof(uint64_t));
}

#endif
