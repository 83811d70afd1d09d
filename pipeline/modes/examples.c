#include "pipeline/modes/examples.h"

#include <string.h>

#include "base/error.h"
#include "base/system.h"
#include "stages/network.h"

uint64_t *kn_example_at(const kn_examples *examples, const kn_plan *plan, uint32_t class_index,
                        uint64_t place) {
    return examples->frames +
           ((size_t)class_index * KN_EXAMPLES_PER_CLASS + place) * kn_example_words(plan);
}

kn_status kn_examples_open(kn_examples *examples, const kn_plan *plan, kn_error *error) {
    examples->frames = kn_alloc((size_t)KN_MAX_CLASSES * KN_EXAMPLES_PER_CLASS *
                                kn_example_words(plan) * sizeof(uint64_t));
    if (!examples->frames)
        return KN_FAIL_MEMORY(error, "the classes' examples");
    return kn_ops_vector(&examples->ops, "auto", error);
}

void kn_examples_close(kn_examples *examples) {
    kn_free(examples->frames);
}

void kn_examples_forget(kn_examples *examples) {
    memset(examples->offered, 0, sizeof examples->offered);
}

void kn_example_store(const kn_examples *examples, const kn_plan *plan, kn_example example,
                      uint64_t *stored) {
    const kn_planes *planes = kn_planes_of(plan);
    if (example.is_packed == planes->keeps_packed)
        memcpy(stored, example.frame, example.is_packed ? kn_packed_size(plan) : plan->pixels);
    else if (example.is_packed)
        planes->unpack(plan, example.frame, (uint8_t *)stored);
    else
        examples->ops.binarize(plan, example.frame, stored);
}

void kn_example_draw(const kn_plan *plan, const uint64_t *stored, uint8_t *frame) {
    if (kn_planes_of(plan)->keeps_packed)
        kn_planes_of(plan)->unpack(plan, (const uint8_t *)stored, frame);
    else
        memcpy(frame, stored, plan->pixels);
}

void kn_examples_offer(kn_examples *examples, const kn_plan *plan, kn_example example) {
    uint64_t offered = ++examples->offered[example.class_index];
    uint64_t place = offered <= KN_EXAMPLES_PER_CLASS ? offered - 1 : kn_mix(offered) % offered;
    if (place < KN_EXAMPLES_PER_CLASS)
        kn_example_store(examples, plan, example,
                         kn_example_at(examples, plan, (uint32_t)example.class_index, place));
}
