/* The lessons that follow from knowing where a picture's digits are. */
#ifndef KN_PRODUCERS_NUMBERS_LESSONS_H
#define KN_PRODUCERS_NUMBERS_LESSONS_H

#include "producers/numbers/scan.h"

/* A zeroed one is empty. */
typedef struct kn_lessons {
    kn_window_lesson *at;
    size_t count, capacity;
    uint32_t round; /* of lessons on one picture, each of which has other views */
    /* Only for a reading that had digits too many: on other displays it loses true 1s. */
    bool denies_sides;
} kn_lessons;

kn_status kn_lessons_append(kn_lessons *lessons, const kn_alignment *alignment, kn_error *error);

/* `digits` have their true `digit` and `marks`. Without `knows_marks`, the marks say only where
 * numbers start. */
kn_status kn_make_lessons(kn_scan *scan, const kn_glyphs *digits, bool knows_marks,
                          kn_lessons *lessons, kn_error *error);

/* For a field without digits, which has just been scanned. */
kn_status kn_make_blank_lessons(const kn_scan *scan, kn_lessons *lessons, kn_error *error);

#endif
