/* Choosing a winner, and the learning rules, for one frame or one weight. Every back end
 * compiles this text. docs/reference/networks.md gives the same in words. */
#ifndef KN_STAGES_RULES_H
#define KN_STAGES_RULES_H

#include <stdbool.h>

#include "stages/plan.h"

/* --- Winner and runner-up --- */

/* How a frame's ties fall: by a draw while learning, to the lowest index while reading. */
typedef struct kn_ties {
    uint64_t seed, sequence;
    kn_purpose purpose;
    bool drawn;
} kn_ties;

KN_ARITH bool kn_later_wins_tie(kn_ties ties, uint32_t earlier, uint32_t later) {
    if (!ties.drawn)
        return false;
    uint64_t key = kn_key(ties.seed, ties.purpose, ties.sequence);
    return kn_draw(key, later) > kn_draw(key, earlier);
}

/* Takes the classes in rising order. While there is one class, `second` is its own score. */
KN_ARITH void kn_result_add(kn_result *result, kn_ties ties, uint32_t class_index, int32_t score) {
    if (class_index == 0) {
        result->best = result->second = score;
        result->winner = 0;
    } else if (score > result->best ||
               (score == result->best && kn_later_wins_tie(ties, result->winner, class_index))) {
        result->second = result->best;
        result->best = score;
        result->winner = (uint16_t)class_index;
    } else if (class_index == 1 || score > result->second) {
        result->second = score;
    }
}

/* A model that has learned "nothing here" keeps its classes' scores relative to that output's, so
 * 0 is one more rival. Classes that it learns later have never been held against it. */
KN_ARITH int32_t kn_rival_score(const kn_plan *plan, kn_result result) {
    return result.winner < plan->floored_classes && result.second < 0 ? 0 : result.second;
}

/* Noise fires so few cells that its lead for each is large by chance. */
KN_ARITH uint32_t kn_least_active(const kn_plan *plan, bool is_early) {
    return plan->floored_classes && !is_early ? plan->cells / 32 : 0;
}

/* A result as its confidence sees it. */
KN_ARITH kn_result kn_with_floor(const kn_plan *plan, kn_result result) {
    result.second = kn_rival_score(plan, result);
    if (result.active < kn_least_active(plan, result.is_early))
        result.active = kn_least_active(plan, result.is_early);
    return result;
}

/* The chance that an answer is right; `unit` is the rule's confidence_unit. The odds grow with the
 * eighth power of the lead, which needs no call of exp and so is the same on every machine. A tie,
 * as for a blank frame, gives 0. docs/reference/bundled-model.md gives the fit and its error. */
KN_ARITH float kn_confidence(float unit, kn_result result) {
    float lead = (float)result.best - (float)result.second;
    float growth = 1 + lead / (unit * (float)(result.active + 1));
    growth *= growth;
    growth *= growth;
    growth *= growth;
    return lead > 0 ? 1 - 2 / (2 + growth) : 0;
}

/* Whether the early cells' result stands. A frame that fires few cells has a large lead for each by
 * chance, so a sixteenth of the cells count as active besides. Reading has a scaled table. */
KN_ARITH bool kn_is_sure(const kn_plan *plan, bool learning, kn_result result) {
    int64_t unit = (int64_t)plan->early_lead_q8 * (learning ? 1 : plan->read_scale);
    return ((int64_t)result.best - kn_rival_score(plan, result)) * 256 >
           unit * (result.active + plan->early_cells / 16);
}

/* --- The `local` rule --- */

KN_ARITH uint32_t kn_local_subject(kn_lesson lesson) {
    return (uint32_t)(lesson.up != KN_NO_CLASS ? lesson.up : lesson.down);
}

KN_ARITH bool kn_lesson_is_empty(kn_lesson lesson) {
    return lesson.up == KN_NO_CLASS && lesson.down == KN_NO_CLASS;
}

KN_ARITH int32_t kn_local_margin(const kn_plan *plan, uint32_t active) {
    return (int32_t)(((int64_t)plan->margin_q8 * active) >> 8);
}

/* `lead` is the subject's score less the best other's, on the weights at the time of learning. */
KN_ARITH bool kn_local_is_due(kn_lesson lesson, int32_t lead, int32_t margin) {
    return lesson.up != KN_NO_CLASS ? lead <= margin : lead >= -margin;
}

/* The best class but the subject, of two or more whose scores lie `stride` apart. */
KN_ARITH uint32_t kn_local_rival(const kn_plan *plan, uint64_t sequence, const int32_t *scores,
                                 size_t stride, uint32_t classes, uint32_t subject) {
    kn_ties ties = {plan->seed, sequence, KN_FOR_RIVAL_TIES, true};
    uint32_t rival = subject == 0;
    int32_t best = scores[rival * stride];
    for (uint32_t other = rival + 1; other < classes; other++) {
        int32_t score = scores[other * stride];
        if (other != subject &&
            (score > best || (score == best && kn_later_wins_tie(ties, rival, other)))) {
            rival = other;
            best = score;
        }
    }
    return rival;
}

/* Whose active weights a due lesson moves: a reward also lowers the rival's. */
KN_ARITH kn_lesson kn_local_update(kn_lesson lesson, uint32_t rival) {
    if (lesson.up != KN_NO_CLASS)
        lesson.down = (int16_t)rival;
    return lesson;
}

/* The average's memory grows with the model's age, so the first poor weights are soon forgotten. */
KN_ARITH int32_t kn_average_shift(const kn_plan *plan, uint64_t tick) {
    int32_t shift = 0;
    while (shift < plan->average_shift && tick >= UINT64_C(4) << shift)
        shift++;
    return shift;
}

/* The average is in 65536ths of a weight. */
KN_ARITH int32_t kn_average_step(int32_t average, int32_t clipped_weight, int32_t shift) {
    return average + ((clipped_weight * 65536 - average) >> shift);
}

/* --- The `paper` rule: equations 3 and 4 of Nowotny, Muezzinoglu and Huerta --- */

KN_ARITH bool kn_paper_guard_allows(const kn_plan *plan, kn_result result) {
    return (int64_t)result.best * 65536 <= (int64_t)result.second * plan->guard_q16;
}

/* The change to one weight of the class that was rewarded, or else punished. */
KN_ARITH int32_t kn_paper_step(const kn_plan *plan, uint64_t key, uint32_t cell, bool active,
                               bool rewarded) {
    uint32_t chance = kn_draw(key, cell) >> 1;
    if (active)
        return chance < plan->p_plus_q31 ? (rewarded ? 1 : -1) : 0;
    return rewarded && chance < plan->p_minus_q31 ? -1 : 0;
}

KN_ARITH int16_t kn_paper_add(int32_t weight, int32_t step) {
    return (int16_t)kn_clamp(weight + step, -INT16_MAX, INT16_MAX);
}

/* `tanh_table` has 2 * tanh_reach + 1 entries. */
KN_ARITH int16_t kn_paper_strength(const kn_plan *plan, const int16_t *tanh_table, int32_t weight) {
    return tanh_table[kn_clamp(weight, -plan->tanh_reach, plan->tanh_reach) + plan->tanh_reach];
}

/* --- Any rule --- */

/* What a weight adds to its class's score. */
KN_ARITH int16_t kn_strength(const kn_plan *plan, const int16_t *tanh_table, int16_t weight) {
    return plan->uses_tanh ? kn_paper_strength(plan, tanh_table, weight) : weight;
}

/* Where a new class starts. Rounded to nearest: toward zero would favour it once scores have
 * drifted down. */
KN_ARITH int32_t kn_mean(int64_t sum, uint32_t count) {
    int64_t half = count / 2;
    return count ? (int32_t)((sum < 0 ? sum - half : sum + half) / (int64_t)count) : 0;
}

#endif
