/* The numbers of a picture whose digits have been answered. */
#ifndef KN_NET_SERVER_FRAMES_READINGS_H
#define KN_NET_SERVER_FRAMES_READINGS_H

#include <string.h>

#include "net/server/frames/answers.h"

/* A picture's digits, from the sequence `first` on. */
typedef struct kn_picture_digits {
    uint64_t first;
    size_t count;
    const kn_box *boxes;
    const kn_hint *hints;
    const char *pattern;     /* or NULL */
    const kn_fields *fields; /* likewise */
} kn_picture_digits;

/* The annotation may be NULL, for a picture without digits. */
kn_picture_digits kn_digits_of(const kn_annotation *annotation);

/* With their answers, from the history. The caller frees them; NULL when out of memory. */
kn_answered_digit *kn_recall_digits(const kn_answer_writer *writer,
                                    const kn_picture_digits *picture);

/* Adds the member "readings" to an open object. */
void kn_write_readings(const kn_answer_writer *writer, kn_bytes *text,
                       const kn_picture_digits *picture);

static inline bool kn_is_reading_id(const char *id) {
    size_t length = id ? strlen(id) : 0, suffix = strlen(KN_READING_ID_SUFFIX);
    return length > suffix && strcmp(id + length - suffix, KN_READING_ID_SUFFIX) == 0;
}

#endif
