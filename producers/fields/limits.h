/* Whether a settled reading is plausible, beside the value that is stored. */
#ifndef KN_PRODUCERS_FIELDS_LIMITS_H
#define KN_PRODUCERS_FIELDS_LIMITS_H

#include <stdbool.h>

#include "kenyon/settle.h"

typedef struct kn_timed_value {
    double value;
    double since, until; /* when it was first and last shown */
} kn_timed_value;

/* Zero it, and set `rules`. */
typedef struct kn_limits {
    kn_settling rules;
    bool has_stored;
    kn_timed_value stored;
    /* The readings since then, if they contradict it but agree with one another. */
    uint32_t dissent;
    double dissent_since;
    kn_timed_value dissenter; /* the latest */
} kn_limits;

kn_status kn_settling_take(kn_settling *taken, const kn_settling *asked, kn_error *error);

/* For a new reading that is not blank. It is stored if it is plausible. */
kn_plausibility kn_limits_judge(kn_limits *limits, const kn_shown *reading, double now);

/* For that reading again, while it is still shown. */
kn_plausibility kn_limits_review(kn_limits *limits, const kn_shown *reading, double now);

#endif
