/* Answers as clients read them. Their JSON is written by hand, since one goes with every frame. */
#ifndef KN_NET_SERVER_FRAMES_ANSWERS_H
#define KN_NET_SERVER_FRAMES_ANSWERS_H

#include "net/server/frames/history.h"
#include "net/wire/json.h"

typedef struct kn_answer_writer {
    kn_pipeline *pipeline;
    const kn_history *history;
    /* The classes, ready to be copied into replies: as JSON, and for the binary form. */
    char *quoted[KN_MAX_CLASSES];
    kn_bytes names;
    uint32_t classes;
    kn_error failure; /* once a class is missing, no more answers can be written */
} kn_answer_writer;

/* Catches up with the pipeline's classes. */
kn_status kn_answer_writer_refresh(kn_answer_writer *writer, kn_error *error);

/* It can be refreshed again afterwards. */
void kn_answer_writer_close(kn_answer_writer *writer);

/* Members of an open object: "confidence"; and "box" and "row". */
void kn_write_confidence(kn_bytes *text, float confidence);
void kn_write_box(kn_bytes *text, const kn_box *box);

/* One answer. `box` and `frame` may be NULL. */
void kn_write_answer(const kn_answer_writer *writer, kn_bytes *text, const kn_answer *answer,
                     const kn_box *box, const uint8_t *frame);

/* Writes `{"answers":[...]` and leaves the object open. `frames` may be NULL. */
void kn_write_answers(const kn_answer_writer *writer, kn_bytes *text, const kn_answer *answers,
                      size_t count, const uint8_t *frames);

/* The classes' names, which end a binary payload. */
void kn_write_class_names(const kn_answer_writer *writer, kn_bytes *payload);

#endif
