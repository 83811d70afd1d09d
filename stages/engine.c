#include "stages/engine.h"

#include <string.h>

const char *const kn_lane_names[KN_LANES] = {"learn",    "output", "overlap",
                                             "binarize", "cells",  "upload"};

kn_task kn_span_task(uint32_t op, uint32_t items, kn_span span, kn_ticket after,
                     kn_ticket also_after) {
    kn_task task = {.op = (uint8_t)op, .items = items, .after = {after, also_after}};
    _Static_assert(sizeof span <= sizeof task.arguments, "a span must fit in a task");
    memcpy(task.arguments, &span, sizeof span);
    return task;
}

void kn_clear_stray_bits(const kn_plan *plan, uint8_t *packed, size_t count) {
    uint64_t columns = UINT64_MAX >> (64 - plan->width), row;
    for (size_t at = 0; at < count * kn_packed_size(plan); at += sizeof row) {
        memcpy(&row, packed + at, sizeof row);
        row &= columns;
        memcpy(packed + at, &row, sizeof row);
    }
}
