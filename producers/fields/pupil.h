/* A copy of a detector that takes the lessons of one field after another, so that each field's
 * build on those before. It replays earlier lessons among new ones, or the last field would undo
 * them. */
#ifndef KN_PRODUCERS_FIELDS_PUPIL_H
#define KN_PRODUCERS_FIELDS_PUPIL_H

#include "producers/numbers/lessons.h"

/* A zeroed one is empty. */
typedef struct kn_pupil {
    kn_detector *detector;
    uint64_t origin; /* the version of the detector that it started from */
    kn_window_scratch scratch;
    kn_lessons taken;  /* with the replayed ones, in order; the caller empties it */
    kn_lessons memory; /* a fair sample of those offered */
    uint32_t offered, replayed;
} kn_pupil;

/* Starts afresh, unless this is the detector that it started from. */
void kn_pupil_start(kn_pupil *pupil, const kn_detector *detector);
void kn_pupil_free(kn_pupil *pupil);

kn_status kn_pupil_learn(kn_pupil *pupil, const kn_lessons *lessons, kn_error *error);

/* Offers lessons for replay. */
kn_status kn_pupil_remember(kn_pupil *pupil, const kn_lessons *lessons, kn_error *error);

#endif
