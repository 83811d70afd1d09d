/* From what each picture of a video shows to what the display has shown: one reading for each
 * change. docs/reference/numbers.md has the rules. */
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
    double seconds;   /* for which a reading must be shown; default 0.2 */
    double low, high; /* the range of plausible values; default minus and plus infinity */
    double max_rate;  /* of change, a second; default infinity */
    /* Readings that contradict the stored value for so long replace it; default 60. */
    double recover_seconds;
    uint64_t never_falls;
} kn_settling;

typedef enum kn_plausibility {
    KN_PLAUSIBLE,
    KN_NOT_A_NUMBER, /* where there are limits */
    KN_OUT_OF_RANGE,
    KN_FALLS,
    KN_TOO_FAST
} kn_plausibility;

typedef struct kn_shown {
    const char *text, *value; /* as in kn_reading; "" for a blank */
    double time;              /* in seconds; of a settled reading, when it was first shown */
    uint64_t picture;         /* the caller's number; likewise of the first */
    const void *note;         /* the caller's bytes, which are copied; of its surest picture */
    size_t note_size;
    float confidence;      /* likewise the surest */
    uint32_t plausibility; /* the settler's kn_plausibility */
} kn_shown;

/* For one field. One thread uses it at a time. */
typedef struct kn_settler kn_settler;

KN_API void kn_settling_defaults(kn_settling *settling, size_t size);

/* `settling` may be NULL. */
KN_API kn_status kn_settler_open(const kn_settling *settling, kn_settler **settler,
                                 kn_error *error);
KN_API void kn_settler_close(kn_settler *settler);

/* Takes the next picture's reading. Then call kn_settler_next until it has no more. */
KN_API kn_status kn_settler_add(kn_settler *settler, const kn_shown *shown, kn_error *error);

/* Gives a reading that has settled by the time `now`, or KN_AGAIN. One that was implausible comes
 * again if it turns plausible. It lasts until the settler's next call. */
KN_API kn_status kn_settler_next(kn_settler *settler, double now, kn_shown *settled);

/* The pictures have ended, for good or for a while. kn_settler_next then gives the last one's
 * reading, if that is new and sure. */
KN_API void kn_settler_finish(kn_settler *settler);

/* Replaces the stored value, which the limits compare the next readings with. */
KN_API void kn_settler_store(kn_settler *settler, double value, double time);

/* "not a number", "out of range", "falls" or "too fast"; NULL for KN_PLAUSIBLE. */
KN_API const char *kn_plausibility_name(uint32_t plausibility);

#ifdef __cplusplus
}
#endif
#endif
