/* The answers for one picture's digits, gathered so that they can be voted on, drawn and printed.
 */
#ifndef KN_CLI_OUTPUT_PICTURE_ANSWERS_H
#define KN_CLI_OUTPUT_PICTURE_ANSWERS_H

#include "cli/message.h"
#include "kenyon/finder.h"
#include "kenyon/pipeline.h"
#include "kenyon/source.h"

/* Zero it before its first use. */
typedef struct scene {
    size_t count;
    kn_answer answers[KN_MAX_FOUND];
    kn_origin origins[KN_MAX_FOUND];
    const char *names[KN_MAX_FOUND]; /* of the answers' classes; NULL where it is unsure */
    kn_sighting sightings[KN_MAX_FOUND];
    kn_tracker *tracker;
    kn_origin tracked; /* of the last picture that the tracker saw */
} scene;

/* False if the origin is of another picture than those gathered so far. */
bool scene_accepts(const scene *s, const kn_origin *origin);

/* True once the picture's last digit has come. */
bool scene_add(scene *s, const kn_answer *answer, const kn_origin *origin);

/* Gives a video's digits their tracks, and replaces their answers by the votes'. */
outcome scene_steady(scene *s);

/* A line for each row of writing, after `prefix`. The caller frees it; NULL when out of memory. */
char *scene_rows(const scene *s, const char *prefix);

void scene_clear(scene *s);

#endif
