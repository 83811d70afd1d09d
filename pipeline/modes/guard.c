#include "pipeline/modes/guard.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "pipeline/modes/blame.h"
#include "pipeline/modes/live.h"
#include "pipeline/modes/memory.h"
#include "pipeline/modes/restore.h"
#include "stages/answering.h"
#include "stages/probe.h"
#include "stages/stored_frames.h"

enum { TEST_FRAMES = 128, FEWEST_TEST_FRAMES = 48, RENEWED_AT_ONCE = 16 };
enum { CONTRADICTIONS_A_CHECK = 24 };

/* A period ends with a check that finds the weights good, after so many rewards. While the test set
 * is too small, periods are short. Weights that stay mediocre for long are the new normal. */
enum { PERIOD = 1024, SHORT_PERIOD = 128, LONGEST_PERIOD = 8192 };

/* Shares of the test set, in percent. An honest judge's slips bring brief dips, and new classes
 * shallow ones. So a dip counts at once only if a judge contradicts most of what the last good
 * weights are sure of, which with new classes must make it deep. Fewer contradictions count if it
 * lasts for so many rewards. */
enum { GOOD = 92, DIPPED = 88, DEEP = 60, LASTING = 768 };

/* A guard that only warns changes no result, so it may wait until it takes a hundredth of the time.
 */
enum { REST_FACTOR = 100 };

struct kn_collapse_guard {
    kn_probe probe;
    int16_t *weights, *good_weights;
    uint32_t good_classes;

    uint32_t *activity; /* of the test set */
    int16_t classes[TEST_FRAMES];
    uint32_t tested, renewed;

    /* A fair sample of the frames whose answers were confirmed in this period. */
    uint8_t *candidates;
    int16_t candidate_classes[TEST_FRAMES];
    uint32_t agreed;

    /* From the ends of the last two periods. The newer may hold the start of an attack. */
    kn_model *older, *newer;

    uint64_t rewards, period_start, checked_at, contradictions;
    uint64_t dipped_at; /* or 0 */
    kn_recent_verdicts recent;
    uint64_t rests_until;
};

static bool acts(const kn_flow *flow) {
    return flow->settings->guard == KN_GUARD_ACTS;
}

static kn_status fetch_weights(kn_collapse_guard *self, kn_flow *flow, kn_error *error) {
    KN_TRY(kn_flow_settle(flow, error));
    KN_TRY(flow->engine->get(flow->engine, KN_WEIGHTS, self->weights, flow->classes.count, error));
    const kn_plan *plan = &flow->model->plan;
    for (size_t at = 0; plan->uses_tanh && at < kn_weight_count(plan, flow->classes.count); at++)
        self->weights[at] = kn_strength(plan, flow->model->tanh_table, self->weights[at]);
    return KN_OK;
}

static kn_result answer(const kn_collapse_guard *self, const kn_flow *flow,
                        const uint32_t *activity) {
    kn_scorer scorer = {&flow->model->plan, &self->probe.ops, self->weights, flow->classes.count,
                        true};
    return kn_answer_as_served(flow, &scorer, activity);
}

static uint32_t *activity_at(const kn_collapse_guard *self, const kn_flow *flow, uint32_t place) {
    return self->activity + (size_t)place * flow->model->plan.words;
}

/* --- The test set --- */

static void admit(kn_collapse_guard *self, const kn_flow *flow, const uint8_t *packed,
                  int16_t class_index) {
    const kn_plan *plan = &flow->model->plan;
    kn_probe_encode_packed(&self->probe, packed);
    kn_result result = answer(self, flow, self->probe.activity);
    if (result.winner != class_index || !kn_is_beyond_doubt(flow, result))
        return;
    uint32_t place = self->tested < TEST_FRAMES ? self->tested++ : self->renewed++ % TEST_FRAMES;
    memcpy(activity_at(self, flow, place), self->probe.activity, plan->words * sizeof(uint32_t));
    self->classes[place] = class_index;
}

static void admit_stored(kn_collapse_guard *self, const kn_flow *flow, const uint8_t *stored,
                         int16_t class_index) {
    uint8_t packed[KN_MAX_ROWS * sizeof(uint64_t)];
    kn_recall_frame(&flow->model->plan, stored, packed);
    admit(self, flow, packed, class_index);
}

static void start_test_set(kn_collapse_guard *self, const kn_flow *flow) {
    uint8_t drawn[KN_MAX_ROWS * sizeof(uint64_t)];
    for (uint32_t i = 0; i < 2 * TEST_FRAMES && self->tested < TEST_FRAMES; i++) {
        uint32_t class_index = i % flow->classes.count, place = i / flow->classes.count;
        if (place < flow->stored.held[class_index])
            admit_stored(self, flow, kn_example_at(&flow->stored, class_index, place),
                         (int16_t)class_index);
        else if (kn_memory_draws_digits(flow))
            admit(self, flow, drawn, kn_memory_draw_digit(flow, i, drawn));
    }
}

static uint8_t *candidate_at(const kn_collapse_guard *self, const kn_flow *flow, uint64_t place) {
    return self->candidates + place * kn_stored_frame_bytes(&flow->model->plan);
}

static uint32_t wanted_candidates(const kn_collapse_guard *self) {
    return self->tested < TEST_FRAMES ? TEST_FRAMES : RENEWED_AT_ONCE;
}

static void approve_weights(kn_collapse_guard *self, const kn_flow *flow) {
    self->good_classes = flow->classes.count;
    memcpy(self->good_weights, self->weights,
           kn_weight_count(&flow->model->plan, self->good_classes) * sizeof *self->weights);
}

static kn_status end_period(kn_collapse_guard *self, kn_flow *flow, kn_error *error) {
    uint64_t count = KN_MIN(self->agreed, wanted_candidates(self));
    for (uint64_t i = 0; i < count; i++)
        admit_stored(self, flow, candidate_at(self, flow, i), self->candidate_classes[i]);
    approve_weights(self, flow);
    self->agreed = 0;
    self->period_start = self->rewards;
    kn_model *spare = self->older;
    self->older = self->newer;
    self->newer = spare;
    return acts(flow) ? kn_flow_snapshot(flow, &self->newer, error) : KN_OK;
}

/* --- Life --- */

static kn_status set_up(kn_collapse_guard *self, kn_flow *flow, kn_error *error) {
    const kn_plan *plan = &flow->model->plan;
    KN_TRY(kn_probe_open(&self->probe, flow->model, error));
    self->weights = kn_alloc(kn_weight_count(plan, KN_MAX_CLASSES) * sizeof *self->weights);
    self->good_weights = kn_alloc(kn_weight_count(plan, KN_MAX_CLASSES) * sizeof *self->weights);
    self->activity = kn_alloc(sizeof *self->activity * TEST_FRAMES * plan->words);
    self->candidates = kn_alloc(TEST_FRAMES * kn_stored_frame_bytes(plan));
    if (!self->weights || !self->good_weights || !self->activity || !self->candidates)
        return KN_FAIL_MEMORY(error, "the guard");
    KN_TRY(fetch_weights(self, flow, error));
    start_test_set(self, flow);
    return end_period(self, flow, error);
}

kn_status kn_collapse_guard_start(kn_flow *flow, kn_collapse_guard **guard, kn_error *error) {
    kn_collapse_guard *self = calloc(1, sizeof *self);
    kn_status status = self ? set_up(self, flow, error) : KN_FAIL_MEMORY(error, "the guard");
    if (status == KN_OK)
        *guard = self;
    else
        kn_collapse_guard_free(self);
    return status;
}

void kn_collapse_guard_free(kn_collapse_guard *guard) {
    if (!guard)
        return;
    kn_probe_close(&guard->probe);
    kn_free(guard->weights);
    kn_free(guard->good_weights);
    kn_free(guard->activity);
    kn_free(guard->candidates);
    kn_model_free(guard->older);
    kn_model_free(guard->newer);
    free(guard);
}

/* --- Watching --- */

void kn_collapse_guard_note(kn_collapse_guard *guard, kn_flow *flow, uint32_t judge,
                            kn_reward reward) {
    bool agrees =
        reward.verdict == KN_LABEL
            ? kn_live_answered(flow, reward.sequence).class_index == (int16_t)reward.class_index
            : reward.verdict == KN_RIGHT;
    guard->recent.items[guard->recent.count++ % KN_RECENT_VERDICTS] = (kn_recent_verdict){
        reward.sequence, (uint8_t)reward.class_index, (uint8_t)reward.verdict, (uint8_t)judge};
    guard->rewards++;
    guard->contradictions += !agrees;
    if (!agrees || guard->agreed == UINT32_MAX)
        return;
    uint32_t wanted = wanted_candidates(guard), seen = ++guard->agreed;
    uint32_t place = seen <= wanted ? seen - 1 : kn_draw_below(guard->period_start, seen, seen);
    if (place >= wanted)
        return;
    kn_example example = kn_live_answered(flow, reward.sequence);
    kn_store_frame(&flow->model->plan, &flow->ops, example, candidate_at(guard, flow, place));
    guard->candidate_classes[place] = example.class_index;
}

static uint64_t period_length(const kn_collapse_guard *self) {
    return self->tested < FEWEST_TEST_FRAMES ? SHORT_PERIOD : PERIOD;
}

static bool is_collapse(kn_collapse_guard *self, const kn_flow *flow, uint32_t right,
                        kn_collapse *collapse) {
    kn_scorer good = {&flow->model->plan, &self->probe.ops, self->good_weights, self->good_classes,
                      true};
    bool is_tested[KN_MAX_CLASSES] = {false};
    for (uint32_t i = 0; i < self->tested; i++)
        is_tested[self->classes[i]] = true;
    kn_blame blame = kn_find_blame(&self->recent, flow, &self->probe, &good, is_tested);
    uint32_t judge = blame.hostile;
    if (judge == KN_NOBODY && 100 * right < DEEP * self->tested)
        judge = blame.relabelling;
    if (judge == KN_NOBODY && self->rewards >= self->dipped_at + LASTING) {
        judge = blame.contrary;
        self->dipped_at = self->rewards; /* if it is nobody, the next look comes as much later */
    }
    *collapse = (kn_collapse){judge, right, self->tested, self->older ? self->older : self->newer};
    return judge != KN_NOBODY;
}

static kn_status check(kn_collapse_guard *self, kn_flow *flow, kn_collapse *collapse,
                       kn_error *error) {
    KN_TRY(fetch_weights(self, flow, error));
    uint32_t right = 0;
    for (uint32_t i = 0; i < self->tested; i++)
        right += answer(self, flow, activity_at(self, flow, i)).winner == self->classes[i];
    uint32_t share = self->tested < FEWEST_TEST_FRAMES ? 100 : 100 * right / self->tested;
    if (share >= DIPPED || !self->dipped_at)
        self->dipped_at = share < DIPPED ? self->rewards : 0;
    if (share < DIPPED && is_collapse(self, flow, right, collapse))
        return KN_OK;
    uint64_t age = self->rewards - self->period_start;
    bool is_good = share >= GOOD || (age >= LONGEST_PERIOD && share >= DEEP);
    if (is_good && age >= period_length(self))
        KN_TRY(end_period(self, flow, error));
    return KN_AGAIN;
}

kn_status kn_collapse_guard_check(kn_collapse_guard *guard, kn_flow *flow, kn_collapse *collapse,
                                  kn_error *error) {
    uint64_t period_end = guard->period_start + period_length(guard);
    uint64_t due = guard->dipped_at                 ? guard->dipped_at + LASTING
                   : guard->checked_at < period_end ? period_end
                                                    : guard->checked_at + PERIOD;
    if (guard->contradictions < CONTRADICTIONS_A_CHECK && guard->rewards < due)
        return KN_AGAIN;
    uint64_t start = kn_now();
    if (!acts(flow) && start < guard->rests_until)
        return KN_AGAIN;
    guard->contradictions = 0;
    guard->checked_at = guard->rewards;
    kn_status status = check(guard, flow, collapse, error);
    guard->rests_until = start + (kn_now() - start) * REST_FACTOR;
    return status;
}

kn_status kn_collapse_guard_resume(kn_collapse_guard *guard, kn_flow *flow, kn_error *error) {
    KN_TRY(fetch_weights(guard, flow, error));
    uint32_t kept = 0;
    for (uint32_t i = 0; i < guard->tested; i++) {
        const uint32_t *activity = activity_at(guard, flow, i);
        if (answer(guard, flow, activity).winner != guard->classes[i])
            continue;
        memmove(activity_at(guard, flow, kept), activity,
                flow->model->plan.words * sizeof *activity);
        guard->classes[kept++] = guard->classes[i];
    }
    guard->tested = kept;
    guard->dipped_at = guard->agreed = 0;
    guard->recent.count = 0;
    kn_model_free(guard->newer);
    guard->newer = NULL;
    return end_period(guard, flow, error);
}
