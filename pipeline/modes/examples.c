#include "pipeline/modes/examples.h"

#include <string.h>

#include "base/error.h"
#include "base/system.h"

uint64_t *kn_example_at(const kn_examples *examples, const kn_plan *plan, uint32_t class_index,
                        uint64_t place) {
    return examples->frames + ((size_t)class_index * KN_EXAMPLES_PER_CLASS + place) * plan->rows;
}

kn_status kn_examples_open(kn_examples *examples, const kn_plan *plan, kn_error *error) {
    examples->frames =
        kn_alloc((size_t)KN_MAX_CLASSES * KN_EXAMPLES_PER_CLASS * kn_packed_size(plan));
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

void kn_example_pack(const kn_examples *examples, const kn_plan *plan, kn_example example,
                     uint64_t *packed) {
    if (example.is_packed)
        memcpy(packed, example.frame, kn_packed_size(plan));
    else
        examples->ops.binarize(plan, example.frame, packed);
}

void kn_examples_offer(kn_examples *examples, const kn_plan *plan, kn_example example) {
    uint64_t offered = ++examples->offered[example.class_index];
    uint64_t place = offered <= KN_EXAMPLES_PER_CLASS ? offered - 1 : kn_mix(offered) % offered;
    if (place < KN_EXAMPLES_PER_CLASS)
        kn_example_pack(examples, plan, example,
                        kn_example_at(examples, plan, (uint32_t)example.class_index, place));
}
