/* Looks at a sample of the frames that a model gets, for the usual causes of wrong answers. It
 * only ever warns, since an answer must not depend on other frames. */
#ifndef KN_PRODUCERS_ARRAYS_SURVEY_H
#define KN_PRODUCERS_ARRAYS_SURVEY_H

#include "kenyon/array.h"

#define KN_SURVEY_FRAMES 64 /* of one call, evenly spaced */

/* Counts of the frames that were looked at. Zero it to start. */
typedef struct kn_survey {
    uint32_t frames;
    uint32_t empty, faint; /* without any ink, and with none over the threshold */
    uint32_t dark, full;   /* dark on light, and otherwise nearly all ink */
    uint32_t wide, lying;  /* by the ink's box; and of those, with strokes that mostly run across */
} kn_survey;

typedef enum kn_finding {
    KN_LOOKS_RIGHT,
    KN_LOOKS_DARK,
    KN_LOOKS_BLANK,
    KN_LOOKS_FULL,
    KN_LOOKS_TRANSPOSED
} kn_finding;

void kn_survey_add(kn_survey *survey, const uint8_t *frame, const kn_array_settings *settings);
void kn_survey_merge(kn_survey *survey, const kn_survey *part);

kn_finding kn_survey_finding(const kn_survey *survey, const kn_array_settings *settings);

/* For a message that is too short to tell: `recent` gathers the surveys of those before it. */
kn_finding kn_survey_finding_among(const kn_survey *survey, kn_survey *recent,
                                   const kn_array_settings *settings);

/* Static text; NULL for KN_LOOKS_RIGHT. */
const char *kn_finding_warning(kn_finding finding, kn_spelling spelling);

#endif
