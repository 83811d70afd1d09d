#include "stages/examples.h"

#include <string.h>

#include "base/error.h"
#include "base/system.h"
#include "stages/network.h"

/* For each class: the most bytes of frames, and of frames and weights together. */
enum { MOST_FRAME_BYTES = 1 << 20, MOST_CLASS_BYTES = 5500000, BYTES_A_WEIGHT = 10 };

size_t kn_example_size(const kn_plan *plan) {
    return kn_planes_of(plan)->keeps_packed ? kn_packed_size(plan) : plan->pixels;
}

uint32_t kn_examples_limit(const kn_plan *plan) {
    uint32_t room = KN_MIN(MOST_FRAME_BYTES, MOST_CLASS_BYTES - plan->cells * BYTES_A_WEIGHT);
    return KN_MIN(room / (uint32_t)kn_example_size(plan), KN_MAX_STORED_FRAMES);
}

uint8_t *kn_example_at(const kn_examples *examples, const kn_plan *plan, uint32_t class_index,
                       uint32_t place) {
    return examples->frames +
           ((size_t)class_index * examples->capacity + place) * kn_example_size(plan);
}

kn_status kn_examples_open(kn_examples *examples, const kn_plan *plan, uint32_t capacity,
                           kn_error *error) {
    uint8_t *frames = examples->frames;
    if (capacity != examples->capacity) {
        frames = capacity ? kn_alloc(kn_example_size(plan) * KN_MAX_CLASSES * capacity) : NULL;
        if (capacity && !frames)
            return KN_FAIL_MEMORY(error, "the stored frames");
        kn_free(examples->frames);
    }
    *examples = (kn_examples){capacity, .frames = frames};
    return KN_OK;
}

void kn_examples_close(kn_examples *examples) {
    kn_free(examples->frames);
    *examples = (kn_examples){0};
}

void kn_examples_forget(kn_examples *examples) {
    memset(examples->held, 0, sizeof examples->held);
    memset(examples->offered, 0, sizeof examples->offered);
}

void kn_examples_copy(kn_examples *to, const kn_examples *from, const kn_plan *plan) {
    to->draws_no_digits = from->draws_no_digits;
    for (uint32_t i = 0; i < KN_MAX_CLASSES; i++) {
        to->offered[i] = from->offered[i];
        if ((to->held[i] = KN_MIN(from->held[i], to->capacity)))
            memcpy(kn_example_at(to, plan, i, 0), kn_example_at(from, plan, i, 0),
                   to->held[i] * kn_example_size(plan));
    }
}

void kn_example_store(const kn_plan *plan, const kn_ops *ops, kn_example example, void *stored) {
    const kn_planes *planes = kn_planes_of(plan);
    if (example.is_packed == planes->keeps_packed)
        memcpy(stored, example.frame, kn_example_size(plan));
    else if (example.is_packed)
        planes->unpack(plan, example.frame, stored);
    else
        ops->binarize(plan, example.frame, stored);
}

void kn_example_draw(const kn_plan *plan, const void *stored, uint8_t *frame) {
    if (kn_planes_of(plan)->keeps_packed)
        kn_planes_of(plan)->unpack(plan, stored, frame);
    else
        memcpy(frame, stored, plan->pixels);
}

void kn_examples_offer(kn_examples *examples, const kn_plan *plan, const kn_ops *ops,
                       kn_example example) {
    uint32_t class_index = (uint32_t)example.class_index, *held = &examples->held[class_index];
    uint64_t offered = ++examples->offered[class_index];
    uint64_t place = *held < examples->capacity ? (*held)++ : kn_mix(offered) % offered;
    if (place < examples->capacity)
        kn_example_store(plan, ops, example,
                         kn_example_at(examples, plan, class_index, (uint32_t)place));
}

void kn_examples_withdraw(kn_examples *examples, const kn_plan *plan, const kn_ops *ops,
                          kn_example example) {
    uint32_t class_index = (uint32_t)example.class_index, *held = &examples->held[class_index];
    uint64_t stored[KN_MAX_ROWS];
    size_t size = kn_example_size(plan);
    kn_example_store(plan, ops, example, stored);
    for (uint32_t place = *held; place-- > 0;) {
        uint8_t *frame = kn_example_at(examples, plan, class_index, place);
        if (memcmp(frame, stored, size) != 0)
            continue;
        memmove(frame, kn_example_at(examples, plan, class_index, --*held), size);
        examples->offered[class_index]--;
        return;
    }
}

void kn_examples_remove_class(kn_examples *examples, const kn_plan *plan, uint32_t class_index) {
    for (uint32_t i = class_index; i + 1 < KN_MAX_CLASSES; i++) {
        examples->offered[i] = examples->offered[i + 1];
        if ((examples->held[i] = examples->held[i + 1]))
            memcpy(kn_example_at(examples, plan, i, 0), kn_example_at(examples, plan, i + 1, 0),
                   examples->held[i] * kn_example_size(plan));
    }
    examples->offered[KN_MAX_CLASSES - 1] = examples->held[KN_MAX_CLASSES - 1] = 0;
}
