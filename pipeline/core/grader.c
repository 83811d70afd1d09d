/* Numbers to verdicts, and a warning when they look like something else. */
#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "kenyon/rewards.h"

enum { ENOUGH_NUMBERS = 200, FEWEST_LABELS = 4, LABEL_BITS = 64 };

typedef struct seen {
    uint64_t right, wrong;
    double first;
    uint64_t labels; /* a bit for each whole number, modulo their count */
    bool varies, has_fraction, is_told;
} seen;

_Static_assert(sizeof(seen) <= sizeof((kn_grader){0}.seen), "it fits the caller's room");

static void note(seen *self, double value, bool is_right) {
    if (self->right + self->wrong == 0)
        self->first = value;
    self->varies |= value != self->first;
    self->right += is_right;
    self->wrong += !is_right;
    if (value >= 0 && value < KN_MAX_CLASSES && value == (double)(uint32_t)value)
        self->labels |= UINT64_C(1) << (uint32_t)value % LABEL_BITS;
    else
        self->has_fraction = true;
}

static const char *diagnose(const kn_grader *grader, const seen *self) {
    if (self->is_told || self->right + self->wrong < ENOUGH_NUMBERS)
        return NULL;
    if (grader->threshold == 0 && !self->has_fraction &&
        __builtin_popcountll(self->labels) >= FEWEST_LABELS)
        return "hundreds of rewards look like labels, and are taken as right or wrong. Send a "
               "class "
               "as \"label\" (labels= in Python). For grades, give --reward-threshold (threshold=)";
    if (!self->varies || (self->right && self->wrong))
        return NULL;
    return self->right ? "hundreds of rewards differ, yet all count as right. Set the boundary "
                         "between wrong and right with --reward-threshold, and give --costs if "
                         "lower is better (threshold= and costs= in Python)"
                       : "hundreds of rewards differ, yet all count as wrong. Give --costs if "
                         "lower is better, and set the boundary between wrong and right with "
                         "--reward-threshold (costs= and threshold= in Python)";
}

const char *kn_grade(kn_grader *grader, const double *values, size_t count, kn_reward *rewards) {
    seen self;
    memcpy(&self, grader->seen, sizeof self);
    for (size_t i = 0; i < count; i++) {
        double value = values[i];
        bool is_right = grader->are_costs ? value < grader->threshold : value > grader->threshold;
        rewards[i].verdict = isnan(value) ? KN_NONE : is_right ? KN_RIGHT : KN_WRONG;
        if (!isnan(value))
            note(&self, value, is_right);
    }
    const char *warning = diagnose(grader, &self);
    self.is_told |= warning != NULL;
    memcpy(grader->seen, &self, sizeof self);
    return warning;
}
