/* A settled reading's true text, with its crop. Aligning it takes many searches, so a worker does.
 * The server's thread teaches the result, since the journal and a recording are its alone. */
#ifndef KN_NET_SERVER_FRAMES_FIELD_LESSON_H
#define KN_NET_SERVER_FRAMES_FIELD_LESSON_H

#include "net/server/frames/pixels.h"
#include "producers/numbers/lessons.h"

typedef struct kn_field_lesson {
    json_t *reading; /* a copy of its own */
    char text[KN_MAX_READING + 1];
    kn_lessons windows;
    kn_error outcome; /* until it is aligned, that the server is stopping */
} kn_field_lesson;

/* `reading` has a "crop", and may have a "pattern". */
kn_status kn_field_lesson_create(const json_t *reading, const char *text, kn_field_lesson **made,
                                 kn_error *error);
void kn_field_lesson_free(kn_field_lesson *lesson);

/* Sets the windows and the outcome. */
void kn_field_lesson_align(kn_field_lesson *lesson, kn_pixel_reader *reader);

kn_status kn_field_lesson_teach(const kn_field_lesson *lesson, kn_pipeline *pipeline,
                                kn_error *error);

#endif
