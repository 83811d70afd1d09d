/* Debounces the readings of a video: turns one reading per picture into one reading per change of
 * the display, and checks that it is plausible. docs/reference/numbers.md has the rules. */
#ifndef KENYON_SETTLE_H
#define KENYON_SETTLE_H

#include <stddef.h>
#include <stdint.h>

#include "kenyon/status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kn_settling {
    size_t size;
    double seconds;   /* how long a reading must persist to settle; default 0.2 */
    double low, high; /* the range of plausible values; default minus and plus infinity */
    double max_rate;  /* the largest plausible change per second; default infinity */
    /* Readings that contradict the stored value for this long replace it; default 60. */
    double recover_seconds;
    uint64_t never_falls;
} kn_settling;

typedef enum kn_plausibility {
    KN_PLAUSIBLE,
    KN_NOT_A_NUMBER, /* only if limits are set */
    KN_OUT_OF_RANGE,
    KN_FALLS,
    KN_TOO_FAST
} kn_plausibility;

typedef struct kn_shown {
    const char *text, *value; /* as in kn_reading; "" for a blank */
    double time;              /* in seconds; for a settled reading, when it first appeared */
    uint64_t picture;         /* the caller's number; once settled, that of its first picture */
    const void *note;         /* caller data, copied; kept from the most confident picture */
    size_t note_size;
    float confidence;      /* once settled, that of the most confident picture */
    uint32_t plausibility; /* kn_plausibility, set by the settler */
} kn_shown;

/* For one field. One thread uses it at a time. */
typedef struct kn_settler kn_settler;

KN_API void kn_settling_defaults(kn_settling *settling, size_t size);

/* `settling` may be NULL. */
KN_API kn_status kn_settler_open(const kn_settling *settling, kn_settler **settler,
                                 kn_error *error);
KN_API void kn_settler_close(kn_settler *settler);

/* Adds the next picture's reading. Then call kn_settler_next until it returns KN_AGAIN. */
KN_API kn_status kn_settler_add(kn_settler *settler, const kn_shown *shown, kn_error *error);

/* Gives a reading that has settled by the time `now`, or KN_AGAIN. An implausible reading is given
 * again if it becomes plausible. The result is valid until the next call on the settler. */
KN_API kn_status kn_settler_next(kn_settler *settler, double now, kn_shown *settled);

/* Marks the end of the pictures, permanent or temporary. kn_settler_next then gives the last
 * picture's reading, if it is new and confident. */
KN_API void kn_settler_finish(kn_settler *settler);

/* Replaces the stored value, against which later readings are checked for plausibility. */
KN_API void kn_settler_store(kn_settler *settler, double value, double time);

/* "not a number", "out of range", "falls" or "too fast"; NULL for KN_PLAUSIBLE. */
KN_API const char *kn_plausibility_name(uint32_t plausibility);

#ifdef __cplusplus
}
#endif
#endif
