#include "stages/local_team.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"

enum { BLOCK = 16, PAIRS = BLOCK * (BLOCK - 1) / 2 };
enum { LEAST_THREADS = 6, MOST_SLICES = 16, LEAST_SLICE = 2 * KN_CELL_TILE, LOOKS_A_YIELD = 1024 };

/* Round r applies the updates of block r - 1, and scores block r. Then, while the leader decides
 * that block, it counts the overlaps of the next. The atomics count rounds. */
typedef struct slice {
    _Alignas(KN_ALIGNMENT) kn_tier cells;
    uint32_t tier;
    atomic_bool has_helper;
    _Alignas(KN_ALIGNMENT) atomic_uint claimed;
    _Alignas(KN_ALIGNMENT) atomic_uint scored;
    _Alignas(KN_ALIGNMENT) atomic_uint ended;
    _Alignas(
        KN_ALIGNMENT) uint32_t overlaps[2][PAIRS]; /* by turns; each frame's with those before */
    _Alignas(KN_ALIGNMENT) uint32_t active[BLOCK];
    int32_t scores[BLOCK * KN_MAX_CLASSES];
} slice;

struct kn_team {
    _Alignas(KN_ALIGNMENT) atomic_uint round;
    kn_lesson updates[2][BLOCK]; /* by tier; written before `round` moves on */
    _Alignas(KN_ALIGNMENT) atomic_uint departed;
    _Alignas(KN_ALIGNMENT) uint32_t slice_count;
    slice sums[2];                 /* the leader's, by tier */
    slice slices[MOST_SLICES + 1]; /* member 1's is the first, and the early cells' the last */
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

/* About half of the threads; the others fire the cells and answer. */
uint32_t kn_team_size(const kn_plan *plan, uint32_t threads) {
    uint32_t slices = (plan->padded_cells - plan->early_cells) / LEAST_SLICE;
    if (!kn_rule_of(plan)->learns_by_overlap || threads < LEAST_THREADS || slices < 2 ||
        !kn_may_spin())
        return 1;
    return KN_MIN(KN_MIN(threads / 2, slices), MOST_SLICES) + kn_tier_count(plan);
}

kn_team *kn_team_open(const kn_plan *plan, uint32_t members) {
    kn_team *team = kn_alloc(sizeof *team);
    if (!team)
        return NULL;
    uint32_t first = plan->early_cells, tiles = (plan->padded_cells - first) / KN_CELL_TILE;
    uint32_t parts = members - kn_tier_count(plan);
    team->slice_count = members - 1;
    for (uint32_t i = 0; i < parts; i++)
        team->slices[i].cells = (kn_tier){first + tiles * i / parts * KN_CELL_TILE,
                                          first + tiles * (i + 1) / parts * KN_CELL_TILE};
    team->slices[parts].cells = kn_tier_at(plan, KN_EARLY_TIER);
    team->slices[parts].tier = KN_EARLY_TIER;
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

/* Other cores wrote it, and the frames lie too far apart for the processor to guess. */
static void count_overlaps(const lesson_span *self, slice *own, uint32_t block) {
    const kn_learner *learner = self->learner;
    uint32_t first = block * BLOCK, frames = frames_in(self, block);
    for (uint32_t i = 0; i < frames; i++)
        for (uint32_t cell = own->cells.first; cell < own->cells.end; cell += 8 * KN_ALIGNMENT)
            __builtin_prefetch(activity_at(self, first + i) + cell / 32);
    for (uint32_t i = 0; i < frames; i++)
        learner->ops->overlap(learner->plan, own->cells, activity_at(self, first), i,
                              own->overlaps[block % 2] + first_pair(i));
}

/* The scores are summed apart, since the leader still has the slice's in its cache. */
static void score_block(const lesson_span *self, slice *own, uint32_t block) {
    const kn_learner *learner = self->learner;
    for (uint32_t i = 0, first = block * BLOCK; i < frames_in(self, block); i++) {
        if (kn_lesson_is_empty(self->lessons[first + i]))
            continue;
        int32_t scores[KN_MAX_CLASSES];
        own->active[i] =
            learner->ops->score(learner->plan, own->cells, activity_at(self, first + i),
                                learner->arrays[KN_WEIGHTS], self->span.classes, scores);
        memcpy(own->scores + (size_t)i * self->stride, scores, self->stride * sizeof *scores);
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
    if (atomic_load(&own->ended) != round ||
        !atomic_compare_exchange_strong(&own->claimed, &unclaimed, round + 1))
        return;
    if (round > 0)
        apply_updates(self, own, round - 1);
    else
        count_overlaps(self, own, 0);
    if (frames_in(self, round) > 0)
        score_block(self, own, round);
    else
        end_span(self, own->cells);
    atomic_store_explicit(&own->scored, round + 1, memory_order_release);
    count_overlaps(self, own, round + 1);
    atomic_store_explicit(&own->ended, round + 1, memory_order_release);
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

/* It does the round itself if the helper has not come, or has lost its core. */
static void await_slice(const lesson_span *self, slice *other, const atomic_uint *count,
                        uint32_t least, uint32_t round) {
    for (uint32_t looks = 1; atomic_load_explicit(count, memory_order_acquire) < least; looks++) {
        if (looks % LOOKS_A_YIELD != 0)
            continue;
        try_slice(self, other, round);
        sched_yield();
    }
}

static void add_words(uint32_t *restrict sums, const uint32_t *restrict part, size_t count) {
    for (size_t at = 0; at < count; at += KN_ALIGNMENT / sizeof *part)
        __builtin_prefetch(part + at);
    for (size_t at = 0; at < count; at++)
        sums[at] += part[at];
}

static void sum_overlaps(const lesson_span *self, uint32_t round) {
    kn_team *team = self->team;
    for (slice *each = team->slices; each < team->slices + team->slice_count; each++) {
        await_slice(self, each, round ? &each->ended : &each->scored, KN_MAX(round, 1), round);
        add_words(team->sums[each->tier].overlaps[0], each->overlaps[round % 2], PAIRS);
    }
}

/* As unsigned words, since the frames without a lesson hold leftovers. */
static void sum_scores(const lesson_span *self, uint32_t round) {
    kn_team *team = self->team;
    size_t count = (size_t)frames_in(self, round) * self->stride;
    for (slice *each = team->slices; each < team->slices + team->slice_count; each++) {
        await_slice(self, each, &each->scored, round + 1, round);
        __builtin_prefetch(each->active);
        add_words((uint32_t *)team->sums[each->tier].scores, (const uint32_t *)each->scores, count);
        add_words(team->sums[each->tier].active, each->active, BLOCK);
    }
}

static void decide_block(const lesson_span *self, uint32_t tier, uint32_t block) {
    uint32_t frames = frames_in(self, block), first = block * BLOCK, due[BLOCK], due_count = 0;
    slice *sum = &self->team->sums[tier];
    kn_lesson updates[BLOCK];
    for (uint32_t i = 0; i < frames; i++) {
        int32_t *scores = sum->scores + (size_t)i * self->stride;
        updates[i] = self->lessons[first + i];
        if (kn_lesson_is_empty(updates[i]))
            continue;
        for (const uint32_t *earlier = due; earlier < due + due_count; earlier++) {
            int32_t shared = (int32_t)sum->overlaps[0][first_pair(i) + *earlier];
            if (updates[*earlier].up != KN_NO_CLASS)
                scores[updates[*earlier].up] += shared;
            if (updates[*earlier].down != KN_NO_CLASS)
                scores[updates[*earlier].down] -= shared;
        }
        updates[i] = kn_local_decide(self->learner->plan, self->span.sequence + first + i, scores,
                                     self->span.classes, sum->active[i], updates[i]);
        if (!kn_lesson_is_empty(updates[i]))
            due[due_count++] = i;
    }
    memcpy(self->team->updates[tier], updates, frames * sizeof *updates);
}

static void start_round(const lesson_span *self, uint32_t round) {
    kn_team *team = self->team;
    atomic_store_explicit(&team->round, round, memory_order_release);
    for (slice *sum = team->sums; sum < team->sums + KN_COUNT(team->sums); sum++) {
        memset(sum->overlaps[0], 0, sizeof sum->overlaps[0]);
        memset(sum->active, 0, sizeof sum->active);
        memset(sum->scores, 0, (size_t)BLOCK * self->stride * sizeof *sum->scores);
    }
    for (slice *each = team->slices; each < team->slices + team->slice_count; each++)
        if (!each->has_helper)
            try_slice(self, each, round);
}

static void lead(const lesson_span *self, uint32_t last_round) {
    for (uint32_t round = 0; round <= last_round; round++) {
        start_round(self, round);
        sum_overlaps(self, round);
        sum_scores(self, round);
        for (uint32_t tier = 0; tier < kn_tier_count(self->learner->plan); tier++)
            decide_block(self, tier, round);
    }
}

static void help(const lesson_span *self, slice *own, uint32_t last_round) {
    own->has_helper = true;
    for (uint32_t round = 0; round <= last_round; round++) {
        round = await_count(&self->team->round, round);
        await_count(&own->ended, round); /* if the leader has stood in */
        try_slice(self, own, round);
    }
}

void kn_team_learn(kn_team *team, uint32_t member, const kn_learner *learner, kn_span span,
                   const uint32_t *activity, const kn_lesson *lessons) {
    lesson_span self = {team,     learner, span,
                        activity, lessons, kn_round_up(span.classes, KN_CLASS_GROUP)};
    uint32_t last_round = kn_ceil_div(span.count, BLOCK);
    if (member == 0)
        lead(&self, last_round);
    else
        help(&self, &team->slices[member - 1], last_round);
    if (team->departed++ < team->slice_count)
        return;
    team->departed = 0;
    team->round = 0;
    for (slice *each = team->slices; each < team->slices + team->slice_count; each++) {
        each->claimed = 0;
        each->scored = 0;
        each->ended = 0;
        each->has_helper = false;
    }
}
