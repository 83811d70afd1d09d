/* What the kernels for `local` cells share. */
#ifndef KN_STAGES_VECTOR_LOCAL_TAPS_H
#define KN_STAGES_VECTOR_LOCAL_TAPS_H

#include "stages/plan.h"
#include "stages/vector/lanes.h"

/* One call of `fire`, or some of its frames. */
typedef struct local_job {
    const kn_plan *plan;
    const uint64_t *packed;
    uint32_t frames, first_cell, end_cell;
    uint32_t *activity;
    vec *table;
} local_job;

/* There is so little work for each tap that the default taps, and the bundled model's, get
 * unrolled code. */
enum { USUAL_ON = 4, USUAL_OFF = 8, BUNDLED_ON = 3, BUNDLED_OFF = 1 };

/* A tap is kept as an eighth of its byte offset in the table, since x86 scales by 8 for free. */
typedef uint32_t tap_offset;

INLINE const vec *at_tap(const vec *table, size_t tap) {
    return (const vec *)((const char *)table + 8 * tap);
}

/* For `count` neighbouring vectors at each tap: the bits that all on taps and no off taps have. */
INLINE void match_taps(const vec *table, const tap_offset *taps, uint32_t on, uint32_t off,
                       uint32_t count, vec *matches) {
    UNROLLED
    for (uint32_t i = 0; i < count; i++)
        matches[i] = at_tap(table, taps[on])[i];
    for (size_t tap = 1; tap < off; tap++) {
        UNROLLED
        for (uint32_t i = 0; i < count; i++)
            matches[i] = settled(matches[i] | at_tap(table, taps[on + tap])[i]);
    }
    UNROLLED
    for (uint32_t i = 0; i < count; i++)
        matches[i] = ~matches[i] & at_tap(table, taps[0])[i];
    for (size_t tap = 1; tap < on; tap++) {
        UNROLLED
        for (uint32_t i = 0; i < count; i++)
            matches[i] = settled(matches[i] & at_tap(table, taps[tap])[i]);
    }
}

#endif
