#include "stages/examples.h"

#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/system.h"

kn_status kn_examples_open(kn_examples *examples, uint32_t capacity, size_t frame_bytes,
                           kn_error *error) {
    uint8_t *frames = examples->frames;
    if (capacity != examples->capacity) {
        frames = capacity ? kn_alloc(frame_bytes * KN_MAX_CLASSES * capacity) : NULL;
        if (capacity && !frames)
            return KN_FAIL_MEMORY(error, "the classes' frames");
        kn_free(examples->frames);
    }
    *examples = (kn_examples){capacity, frame_bytes, .frames = frames};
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

static void copy_class(kn_examples *to, uint32_t to_class, const kn_examples *from,
                       uint32_t from_class) {
    to->offered[to_class] = from->offered[from_class];
    if ((to->held[to_class] = KN_MIN(from->held[from_class], to->capacity)))
        memcpy(kn_example_at(to, to_class, 0), kn_example_at(from, from_class, 0),
               to->held[to_class] * to->frame_bytes);
}

void kn_examples_copy(kn_examples *to, const kn_examples *from) {
    for (uint32_t i = 0; i < KN_MAX_CLASSES; i++)
        copy_class(to, i, from, i);
}

uint8_t *kn_examples_offer(kn_examples *examples, uint32_t class_index) {
    uint32_t *held = &examples->held[class_index];
    uint64_t offered = ++examples->offered[class_index];
    uint64_t place = *held < examples->capacity ? (*held)++ : kn_mix(offered) % offered;
    return place < examples->capacity ? kn_example_at(examples, class_index, (uint32_t)place)
                                      : NULL;
}

void kn_examples_withdraw(kn_examples *examples, uint32_t class_index, const void *frame) {
    uint32_t *held = &examples->held[class_index];
    for (uint32_t place = *held; place-- > 0;) {
        uint8_t *kept = kn_example_at(examples, class_index, place);
        if (memcmp(kept, frame, examples->frame_bytes) != 0)
            continue;
        memmove(kept, kn_example_at(examples, class_index, --*held), examples->frame_bytes);
        examples->offered[class_index]--;
        return;
    }
}

void kn_examples_remove_class(kn_examples *examples, uint32_t class_index) {
    for (uint32_t i = class_index; i + 1 < KN_MAX_CLASSES; i++)
        copy_class(examples, i, examples, i + 1);
    examples->offered[KN_MAX_CLASSES - 1] = examples->held[KN_MAX_CLASSES - 1] = 0;
}
