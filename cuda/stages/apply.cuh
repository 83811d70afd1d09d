// Changing weights. Each item owns some cells, for all classes.
#pragma once

#include "cuda/stages/network.cuh"

namespace kn {

// Into the learner's table, and into the snapshot if the span ends a window.
KN_DEVICE void publish_weight(const network &net, uint32_t snapshot, uint32_t class_index,
                              uint32_t cell, int16_t weight) {
    const size_t at = table_high_at(net.plan, class_index, cell);
    const int16_t strength = kn_strength(&net.plan, net.tanh_table, weight);
    table_write(net.tables[KN_TABLE_NOW] + at, strength);
    if (snapshot != KN_TABLE_NOW)
        table_write(net.tables[snapshot] + at, strength);
}

KN_DEVICE size_t weight_at(const network &net, uint32_t class_index, uint32_t cell) {
    return size_t{class_index} * net.plan.padded_cells + cell;
}

// Sums commute, so a thread takes one word of one update, in any order.
KN_DEVICE void sum_updates(const network &net, const kn_span &span, uint32_t item,
                           uint32_t first_class, int32_t *changes) {
    constexpr uint32_t words = apply_local_cells / 32;
    const tier_learning &tier =
        net.tiers[item * apply_local_cells < net.plan.early_cells ? KN_EARLY_TIER : KN_MAIN_TIER];
    const uint32_t word = threadIdx.x % words, count = *tier.update_count;
    for (uint32_t i = threadIdx.x / words; i < count; i += block_threads / words) {
        const update found = tier.updates[i];
        const uint32_t up = found.classes.up - first_class, down = found.classes.down - first_class;
        for (uint32_t bits = activity_of(net, span, found.frame)[item * words + word]; bits;
             bits &= bits - 1) {
            const uint32_t cell = word * 32 + __ffs(bits) - 1;
            if (up < apply_local_classes)
                atomicAdd(&changes[up * apply_local_cells + cell], 1);
            if (down < apply_local_classes)
                atomicSub(&changes[down * apply_local_cells + cell], 1);
        }
    }
}

KN_DEVICE void apply_local(const network &net, const kn_span &span, uint32_t item,
                           uint8_t *shared) {
    int32_t *changes = reinterpret_cast<int32_t *>(shared);
    const int32_t shift = kn_average_shift(&net.plan, (span.sequence + span.count) / KN_TICK);
    for (uint32_t first = 0; first < span.classes; first += apply_local_classes) {
        const uint32_t count =
            KN_MIN(apply_local_classes, span.classes - first) * apply_local_cells;
        for (uint32_t i = threadIdx.x; i < count; i += block_threads)
            changes[i] = 0;
        __syncthreads();
        sum_updates(net, span, item, first, changes);
        __syncthreads();
        for (uint32_t i = threadIdx.x; i < count; i += block_threads) {
            const uint32_t class_index = first + i / apply_local_cells;
            const uint32_t cell = item * apply_local_cells + i % apply_local_cells;
            const size_t at = weight_at(net, class_index, cell);
            const int32_t average = net.average[at];
            int32_t weight = net.weights[at] + changes[i];
            if (kn_span_ends_tick(span)) {
                weight = kn_clamp(weight, -net.plan.clip, net.plan.clip);
                net.average[at] = kn_average_step(average, weight, shift);
            }
            net.weights[at] = int16_t(weight);
            publish_weight(net, span.table, class_index, cell, int16_t(weight));
        }
    }
}

KN_DEVICE void reinforce(const network &net, uint64_t key, uint32_t cell, bool active,
                         int32_t class_index, bool rewarded) {
    const int32_t step = kn_paper_step(&net.plan, key, cell, active, rewarded);
    if (class_index == KN_NO_CLASS || step == 0)
        return;
    int16_t &weight = net.weights[weight_at(net, class_index, cell)];
    weight = kn_paper_add(weight, step);
    publish_weight(net, KN_TABLE_NOW, class_index, cell, weight);
}

KN_DEVICE void learn_lesson(const network &net, const uint32_t *activity, uint64_t sequence,
                            kn_lesson lesson, uint32_t cell) {
    const bool active = activity[cell / 32] >> cell % 32 & 1;
    const uint64_t key = kn_key(net.plan.seed, KN_FOR_PLASTICITY, sequence);
    reinforce(net, key, cell, active, lesson.up, true);
    reinforce(net, key, cell, active, lesson.down, false);
}

KN_DEVICE void fetch_lessons(const network &net, const kn_span &span) {
    for (uint32_t frame = threadIdx.x; frame < span.count; frame += block_threads)
        net.lessons[frame] = lesson_of(net, span, frame);
}

// A thread a cell, through the lessons in order.
KN_DEVICE void apply_paper(const network &net, const kn_span &span, uint32_t item,
                           uint8_t *shared) {
    kn_lesson *lessons = reinterpret_cast<kn_lesson *>(shared);
    for (uint32_t frame = threadIdx.x; frame < span.count; frame += block_threads)
        lessons[frame] = net.lessons[frame];
    __syncthreads();
    const uint32_t cell = item * block_threads + threadIdx.x;
    for (uint32_t frame = 0; frame < span.count; frame++)
        if (!kn_lesson_is_empty(lessons[frame]))
            learn_lesson(net, activity_of(net, span, frame), span.sequence + frame, lessons[frame],
                         cell);
    for (uint32_t i = 0; span.table != KN_TABLE_NOW && i < span.classes; i++)
        publish_weight(net, span.table, i, cell, net.weights[weight_at(net, i, cell)]);
}

KN_DEVICE void grow(const network &net, const kn_span &span, uint32_t item) {
    const uint32_t cell = item * block_threads + threadIdx.x, new_class = span.classes - 1;
    int64_t weight_sum = 0, average_sum = 0;
    for (uint32_t other = 0; other < new_class; other++) {
        weight_sum += net.weights[weight_at(net, other, cell)];
        average_sum += net.average[weight_at(net, other, cell)];
    }
    const int16_t weight = int16_t(kn_mean(weight_sum, new_class));
    net.weights[weight_at(net, new_class, cell)] = weight;
    net.average[weight_at(net, new_class, cell)] = kn_mean(average_sum, new_class);
    publish_weight(net, KN_TABLE_NOW, new_class, cell, weight);
}

} // namespace kn
