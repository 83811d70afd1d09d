/* A bounded, fair sample of each class's rewarded frames. */
#ifndef KN_STAGES_EXAMPLES_H
#define KN_STAGES_EXAMPLES_H

#include "kenyon/model.h"
#include "stages/ops.h"

/* Replay adds up to so many lessons between two ticks, so weights need that much more room. */
enum { KN_REPLAYED_A_TICK = 256, KN_MOST_CLIP_TO_REPLAY = 1023 - KN_REPLAYED_A_TICK };

/* Zeroed, it has no room. */
typedef struct kn_examples {
    uint32_t capacity;        /* for each class */
    uint32_t draws_no_digits; /* 1 once the labels have changed */
    uint32_t held[KN_MAX_CLASSES];
    uint64_t offered[KN_MAX_CLASSES];
    uint8_t *frames; /* each in the form that kn_example_store gives */
} kn_examples;

/* A frame as it came, and the class that its reward gave it. */
typedef struct kn_example {
    const uint8_t *frame;
    bool is_packed;
    int16_t class_index;
} kn_example;

/* The largest capacity, which keeps the model's file within its limit. */
uint32_t kn_examples_limit(const kn_plan *plan);

/* Empties it, with room for `capacity` frames of each class. A failure leaves it as it was. */
kn_status kn_examples_open(kn_examples *examples, const kn_plan *plan, uint32_t capacity,
                           kn_error *error);
void kn_examples_close(kn_examples *examples);
void kn_examples_forget(kn_examples *examples);

/* As many as fit. */
void kn_examples_copy(kn_examples *to, const kn_examples *from, const kn_plan *plan);

/* Each frame that a class has been offered is equally likely to be among those that it keeps. */
void kn_examples_offer(kn_examples *examples, const kn_plan *plan, const kn_ops *ops,
                       kn_example example);

/* Takes an offer back. */
void kn_examples_withdraw(kn_examples *examples, const kn_plan *plan, const kn_ops *ops,
                          kn_example example);

/* The later classes move down. */
void kn_examples_remove_class(kn_examples *examples, const kn_plan *plan, uint32_t class_index);

/* Frames are stored in one form that is the same on every back end: packed if the planes keep
 * frames so, and otherwise as pixels. */
size_t kn_example_size(const kn_plan *plan);
uint8_t *kn_example_at(const kn_examples *examples, const kn_plan *plan, uint32_t class_index,
                       uint32_t place);
void kn_example_store(const kn_plan *plan, const kn_ops *ops, kn_example example, void *stored);
void kn_example_draw(const kn_plan *plan, const void *stored, uint8_t *frame);

#endif
