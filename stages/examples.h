/* A bounded, fair sample of each class's rewarded frames, in a form that its owner chooses. */
#ifndef KN_STAGES_EXAMPLES_H
#define KN_STAGES_EXAMPLES_H

#include <stdbool.h>

#include "kenyon/model.h"

/* Zeroed, it has no room. */
typedef struct kn_examples {
    uint32_t capacity; /* for each class */
    size_t frame_bytes;
    uint32_t held[KN_MAX_CLASSES];
    uint64_t offered[KN_MAX_CLASSES];
    uint8_t *frames;
} kn_examples;

/* A frame as it came, and the class that its reward gave it. */
typedef struct kn_example {
    const uint8_t *frame;
    bool is_packed;
    int16_t class_index;
} kn_example;

/* Empties it, with room for `capacity` frames of each class. A failure leaves it as it was. */
kn_status kn_examples_open(kn_examples *examples, uint32_t capacity, size_t frame_bytes,
                           kn_error *error);
void kn_examples_close(kn_examples *examples);
void kn_examples_forget(kn_examples *examples);

/* As many as fit. */
void kn_examples_copy(kn_examples *to, const kn_examples *from);

static inline uint8_t *kn_example_at(const kn_examples *sample, uint32_t class_index,
                                     uint32_t place) {
    return sample->frames + ((size_t)class_index * sample->capacity + place) * sample->frame_bytes;
}

/* Where to write the class's next frame, or NULL if it is not kept. Each frame that a class has
 * been offered is equally likely to be among those that it keeps. */
uint8_t *kn_examples_offer(kn_examples *examples, uint32_t class_index);

/* Drops that frame, if the class has it. */
void kn_examples_withdraw(kn_examples *examples, uint32_t class_index, const void *frame);

/* The later classes move down. */
void kn_examples_remove_class(kn_examples *examples, uint32_t class_index);

#endif
