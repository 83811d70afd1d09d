#include "producers/fields/limits.h"

#include <math.h>

#include "base/arith.h"
#include "base/sized.h"
#include "producers/tables/lines.h"

#define MOST_SECONDS 1e6

/* So many changes in a row that agree with one another outweigh the stored value. */
enum { CONVINCING_DISSENT = 3 };

void kn_settling_defaults(kn_settling *settling, size_t size) {
    kn_settling defaults = {.seconds = 0.2,
                            .low = -INFINITY,
                            .high = INFINITY,
                            .max_rate = INFINITY,
                            .recover_seconds = 60};
    kn_settings_give(settling, size, &defaults, sizeof defaults);
}

kn_status kn_settling_take(kn_settling *taken, const kn_settling *asked, kn_error *error) {
    kn_settling_defaults(taken, sizeof *taken);
    KN_TRY(kn_settings_take(taken, sizeof *taken, asked, error));
    if (!(taken->seconds >= 0 && taken->seconds <= MOST_SECONDS && taken->recover_seconds >= 0 &&
          taken->recover_seconds <= MOST_SECONDS))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "the times to settle and to recover are from 0 to %.0f seconds",
                       MOST_SECONDS);
    if (!(taken->low <= taken->high))
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a range must have its lower end first");
    if (!(taken->max_rate >= 0))
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the maximum rate cannot be below 0");
    return KN_OK;
}

const char *kn_plausibility_name(uint32_t plausibility) {
    static const char *const names[] = {NULL, "not a number", "out of range", "falls", "too fast"};
    return plausibility < KN_COUNT(names) ? names[plausibility] : NULL;
}

static bool has_limits(const kn_settling *rules) {
    return isfinite(rules->low) || isfinite(rules->high) || isfinite(rules->max_rate) ||
           rules->never_falls;
}

/* However slow the quantity, its last digit must be able to turn. */
static double last_place_of(const char *value) {
    double place = 1.001;
    for (const char *at = strchr(value, '.'); at && *++at;)
        place /= 10;
    return place;
}

/* A display may change only now and then, so the time that the earlier value stood counts. But not
 * all of it, or after a quiet night anything would pass. */
static kn_plausibility compare(const kn_settling *rules, kn_timed_value earlier,
                               const kn_shown *reading, double now) {
    double change = kn_cell_number(reading->value) - earlier.value;
    double elapsed = now - fmax(earlier.since, earlier.until - rules->recover_seconds);
    if (rules->never_falls && change < 0)
        return KN_FALLS;
    return fabs(change) > rules->max_rate * fmax(elapsed, 0) + last_place_of(reading->value)
               ? KN_TOO_FAST
               : KN_PLAUSIBLE;
}

static kn_timed_value timed(const kn_shown *reading, double now) {
    return (kn_timed_value){kn_cell_number(reading->value), reading->time, now};
}

static kn_plausibility decide(kn_limits *limits, const kn_shown *reading, double now) {
    kn_plausibility verdict =
        limits->has_stored ? compare(&limits->rules, limits->stored, reading, now) : KN_PLAUSIBLE;
    bool is_outweighed =
        limits->dissent >= CONVINCING_DISSENT ||
        (limits->dissent && now - limits->dissent_since >= limits->rules.recover_seconds);
    limits->dissenter = timed(reading, now);
    if (verdict != KN_PLAUSIBLE && !is_outweighed)
        return verdict;
    limits->has_stored = true;
    limits->stored = timed(reading, now);
    limits->dissent = 0;
    return KN_PLAUSIBLE;
}

kn_plausibility kn_limits_judge(kn_limits *limits, const kn_shown *reading, double now) {
    const kn_settling *rules = &limits->rules;
    double value = kn_cell_number(reading->value);
    if (isnan(value))
        return has_limits(rules) ? KN_NOT_A_NUMBER : KN_PLAUSIBLE;
    if (value < rules->low || value > rules->high)
        return KN_OUT_OF_RANGE;
    if (limits->dissent && compare(rules, limits->dissenter, reading, now) == KN_PLAUSIBLE) {
        limits->dissent += value != limits->dissenter.value;
    } else {
        limits->dissent = 1;
        limits->dissent_since = reading->time;
    }
    return decide(limits, reading, now);
}

kn_plausibility kn_limits_review(kn_limits *limits, const kn_shown *reading, double now) {
    if (reading->plausibility == KN_FALLS || reading->plausibility == KN_TOO_FAST)
        return decide(limits, reading, now);
    if (limits->has_stored && limits->stored.value == kn_cell_number(reading->value))
        limits->stored.until = now;
    return (kn_plausibility)reading->plausibility;
}
