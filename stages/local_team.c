#include "stages/local_team.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"

enum { BLOCK = 16, PAIRS = BLOCK * (BLOCK - 1) / 2 };
enum { MOST_MEMBERS = 15, LEAST_SLICE = 2 * KN_CELL_TILE, LOOKS_A_YIELD = 1024 };

/* Round r applies the updates of block r - 1, and scores block r. The counts are of rounds. */
typedef struct slice {
    _Alignas(KN_ALIGNMENT) atomic_uint claimed;
    kn_tier cells;
    uint32_t tier;
    _Alignas(KN_ALIGNMENT) atomic_uint done;
    uint32_t active[BLOCK];
    uint32_t overlaps[PAIRS]; /* each frame's with those before it */
    int32_t scores[BLOCK * KN_MAX_CLASSES];
} slice;

struct kn_team {
    _Alignas(KN_ALIGNMENT) atomic_uint round;
    kn_lesson updates[2][BLOCK]; /* by tier; written before `round` moves on */
    _Alignas(KN_ALIGNMENT) atomic_uint departed;
    uint32_t members, slice_count;
    slice slices[MOST_MEMBERS + 1]; /* a member's own, and then the early cells' */
};

/* One call's arguments. */
typedef struct lesson_span {
    kn_team *team;
    const kn_learner *learner;
    kn_span span;
    const uint32_t *activity;
    const kn_lesson *lessons;
    uint32_t stride; /* of a frame's scores */
} lesson_span;

/* The other half of the threads fire the cells and answer. */
uint32_t kn_team_size(const kn_plan *plan, uint32_t threads) {
    if (!kn_rule_of(plan)->learns_by_overlap || !kn_may_spin())
        return 1;
    uint32_t slices = (plan->padded_cells - plan->early_cells) / LEAST_SLICE;
    if (getenv("TEAM")) return (uint32_t)atoi(getenv("TEAM"));
    return KN_MAX(KN_MIN(KN_MIN(threads / 2, slices), MOST_MEMBERS), 1);
}

kn_team *kn_team_open(const kn_plan *plan, uint32_t members) {
    kn_team *team = kn_alloc(sizeof *team);
    if (!team)
        return NULL;
    uint32_t first = plan->early_cells, tiles = (plan->padded_cells - first) / KN_CELL_TILE;
    team->members = members;
    team->slice_count = members + kn_tier_count(plan) - 1;
    for (uint32_t i = 0; i < members; i++)
        team->slices[i].cells = (kn_tier){first + tiles * i / members * KN_CELL_TILE,
                                          first + tiles * (i + 1) / members * KN_CELL_TILE};
    team->slices[members].cells = kn_tier_at(plan, KN_EARLY_TIER);
    team->slices[members].tier = KN_EARLY_TIER;
    return team;
}

static uint32_t frames_in(const lesson_span *self, uint32_t block) {
    return KN_MIN(self->span.count - KN_MIN(self->span.count, block * BLOCK), BLOCK);
}

static const uint32_t *activity_at(const lesson_span *self, uint32_t frame) {
    return self->activity + (size_t)frame * self->learner->plan->words;
}

static size_t first_pair(uint32_t frame) {
    return frame * (frame - 1) / 2;
}

/* --- A slice's share of a round --- */

static void apply_updates(const lesson_span *self, const slice *own, uint32_t block) {
    const kn_learner *learner = self->learner;
    const kn_lesson *updates = self->team->updates[own->tier];
    for (uint32_t i = 0; i < frames_in(self, block); i++)
        if (!kn_lesson_is_empty(updates[i]))
            learner->ops->nudge(learner->plan, own->cells, activity_at(self, block * BLOCK + i),
                                updates[i], learner->arrays[KN_WEIGHTS]);
}

/* Another core wrote it, and the frames lie too far apart for the processor to guess. */
static void prefetch_activity(const lesson_span *self, kn_tier cells, uint32_t frame) {
    for (uint32_t cell = cells.first; frame < self->span.count && cell < cells.end;
         cell += 8 * KN_ALIGNMENT)
        __builtin_prefetch(activity_at(self, frame) + cell / 32);
}

static void score_block(const lesson_span *self, slice *own, uint32_t block) {
    const kn_learner *learner = self->learner;
    for (uint32_t i = 0, first = block * BLOCK; i < frames_in(self, block); i++) {
        prefetch_activity(self, own->cells, first + i + BLOCK);
        if (kn_lesson_is_empty(self->lessons[first + i]))
            continue;
        own->active[i] = learner->ops->score(learner->plan, own->cells, activity_at(self, first + i),
                                             learner->arrays[KN_WEIGHTS], self->span.classes,
                                             own->scores + (size_t)i * self->stride);
        learner->ops->overlap(learner->plan, own->cells, activity_at(self, first), i,
                              own->overlaps + first_pair(i));
    }
}

static void end_span(const lesson_span *self, kn_tier cells) {
    const kn_learner *learner = self->learner;
    kn_span span = self->span;
    size_t count = (size_t)(cells.end - cells.first) * KN_CLASS_GROUP;
    for (uint32_t group = 0; group < span.classes; group += KN_CLASS_GROUP) {
        size_t first = kn_weight_at(learner->plan, group, cells.first);
        if (kn_span_ends_tick(span))
            kn_local_tick(learner, span, first, count);
        if (span.table != KN_TABLE_NOW)
            memcpy((int16_t *)learner->arrays[span.table] + first,
                   (const int16_t *)learner->arrays[KN_TABLE_NOW] + first, count * sizeof(int16_t));
    }
}

static void try_slice(const lesson_span *self, slice *own, uint32_t round) {
    uint32_t unclaimed = round;
    if (atomic_load_explicit(&own->claimed, memory_order_relaxed) != round ||
        !atomic_compare_exchange_strong(&own->claimed, &unclaimed, round + 1))
        return;
    if (round > 0)
        apply_updates(self, own, round - 1);
    if (frames_in(self, round) > 0)
        score_block(self, own, round);
    else
        end_span(self, own->cells);
    atomic_store_explicit(&own->done, round + 1, memory_order_release);
}

/* Whoever it waits for is running, or else a yield lets it. */
static uint32_t await_count(const atomic_uint *count, uint32_t least) {
    uint32_t seen;
    for (uint32_t looks = 1; (seen = atomic_load_explicit(count, memory_order_acquire)) < least;
         looks++)
        if (looks % LOOKS_A_YIELD == 0)
            sched_yield();
    return seen;
}

/* --- The leader's --- */

/* Into the tier's first slice. */
static slice *sum_slices(const lesson_span *self, uint32_t tier, uint32_t frames) {
    kn_team *team = self->team;
    slice *restrict sum = &team->slices[tier == KN_EARLY_TIER ? team->members : 0];
    for (uint32_t member = 1; tier == KN_MAIN_TIER && member < team->members; member++) {
        const slice *restrict part = &team->slices[member];
        for (size_t i = 0; i < BLOCK; i++)
            sum->active[i] += part->active[i];
        for (size_t i = 0; i < PAIRS; i++)
            sum->overlaps[i] += part->overlaps[i];
        /* Unsigned, since the frames without a lesson hold leftovers. */
        for (size_t i = 0; i < (size_t)frames * self->stride; i++)
            sum->scores[i] = (int32_t)((uint32_t)sum->scores[i] + (uint32_t)part->scores[i]);
    }
    return sum;
}

static void decide_block(const lesson_span *self, uint32_t tier, uint32_t block) {
    uint32_t frames = frames_in(self, block), first = block * BLOCK;
    slice *sum = sum_slices(self, tier, frames);
    kn_lesson updates[BLOCK];
    for (uint32_t i = 0; i < frames; i++) {
        int32_t *scores = sum->scores + (size_t)i * self->stride;
        updates[i] = self->lessons[first + i];
        if (kn_lesson_is_empty(updates[i]))
            continue;
        for (uint32_t earlier = 0; earlier < i; earlier++) {
            int32_t shared = (int32_t)sum->overlaps[first_pair(i) + earlier];
            if (updates[earlier].up != KN_NO_CLASS)
                scores[updates[earlier].up] += shared;
            if (updates[earlier].down != KN_NO_CLASS)
                scores[updates[earlier].down] -= shared;
        }
        updates[i] = kn_local_decide(self->learner->plan, self->span.sequence + first + i, scores,
                                     self->span.classes, sum->active[i], updates[i]);
    }
    memcpy(self->team->updates[tier], updates, frames * sizeof *updates);
}

static void lead(const lesson_span *self, uint32_t last_round) {
    kn_team *team = self->team;
    for (uint32_t round = 0;; round++) {
        for (uint32_t i = 0; i < team->slice_count; i++)
            try_slice(self, &team->slices[i], round);
        for (uint32_t i = 0; i < team->slice_count; i++)
            await_count(&team->slices[i].done, round + 1);
        if (round == last_round)
            return;
        for (uint32_t tier = 0; tier < kn_tier_count(self->learner->plan); tier++)
            decide_block(self, tier, round);
        atomic_store_explicit(&team->round, round + 1, memory_order_release);
    }
}

static void help(const lesson_span *self, uint32_t member, uint32_t last_round) {
    for (uint32_t round = 0; round <= last_round; round++) {
        round = await_count(&self->team->round, round);
        try_slice(self, &self->team->slices[member], round);
    }
}

void kn_team_learn(kn_team *team, uint32_t member, const kn_learner *learner, kn_span span,
                   const uint32_t *activity, const kn_lesson *lessons) {
    lesson_span self = {team, learner, span, activity, lessons, kn_round_up(span.classes, KN_CLASS_GROUP)};
    uint32_t last_round = kn_ceil_div(span.count, BLOCK);
    if (member == 0)
        lead(&self, last_round);
    else
        help(&self, member, last_round);
    if (++team->departed < team->members)
        return;
    team->departed = team->round = 0;
    for (uint32_t i = 0; i < team->slice_count; i++)
        team->slices[i].claimed = team->slices[i].done = 0;
}
