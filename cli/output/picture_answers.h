/* The answers for one picture's digits, gathered to be tracked, drawn and printed. */
#ifndef KN_CLI_OUTPUT_PICTURE_ANSWERS_H
#define KN_CLI_OUTPUT_PICTURE_ANSWERS_H

#include "cli/message.h"
#include "kenyon/finder.h"
#include "kenyon/pipeline.h"
#include "kenyon/source.h"

/* Zero it before its first use. */
typedef struct picture_answers {
    size_t count;
    kn_answer answers[KN_MAX_FOUND];
    kn_origin origins[KN_MAX_FOUND];
    kn_answered_digit digits[KN_MAX_FOUND]; /* once they are named */
    kn_sighting sightings[KN_MAX_FOUND];
    kn_tracker *tracker;
    kn_origin tracked; /* of the last picture that the tracker saw */
} picture_answers;

/* False if the origin is of another picture than those gathered so far. */
bool picture_answers_accepts(const picture_answers *self, const kn_origin *origin);

/* True once the picture's last digit has come. */
bool picture_answers_add(picture_answers *self, const kn_answer *answer, const kn_origin *origin);

/* Gives a video's digits their tracks, but keeps their answers: votes on single digits would make
 * numbers that were never shown. */
outcome picture_answers_track(picture_answers *self);

/* `name` is that of the answer's class, or NULL where it is unsure. */
void picture_answers_name(picture_answers *self, size_t place, const char *name);

void picture_answers_clear(picture_answers *self);

#endif
