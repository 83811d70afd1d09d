/* Gathers and classifies the candidates of a whole picture. */
#ifndef KN_PRODUCERS_NUMBERS_SURVEY_H
#define KN_PRODUCERS_NUMBERS_SURVEY_H

#include "producers/numbers/candidates.h"

/* A zeroed one is empty. */
typedef struct kn_candidates {
    kn_glyphs pending;    /* boxes that are still to be aligned */
    kn_glyphs classified; /* the candidates */
    kn_glyphs views;
} kn_candidates;

void kn_candidates_free(kn_candidates *candidates);

/* Searches every level of the scene's pyramid, beside what is pending. An eager search, for a
 * picture that is known to hold a number, keeps weaker candidates. Windows with less than
 * `least_range` of greys are passed over. */
kn_status kn_survey_scene(kn_scene *scene, bool is_eager, int32_t least_range,
                          kn_candidates *candidates, kn_error *error);

/* Aligns and classifies what is pending. */
kn_status kn_settle_pending(kn_scene *scene, bool is_eager, kn_candidates *candidates,
                            kn_error *error);

/* Looks again, through shifted windows, at the candidates whose reading is in doubt. */
kn_status kn_look_again(kn_scene *scene, bool is_eager, kn_candidates *candidates, kn_error *error);

#endif
