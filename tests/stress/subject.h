/* A small network, a stream for it, and what the scalar back end makes of that stream. */
#ifndef KN_TESTS_STRESS_SUBJECT_H
#define KN_TESTS_STRESS_SUBJECT_H

#include "tests/support/rig.h"

enum { SUBJECTS = 6, SUBJECT_CLASSES = 10 };

typedef struct subject {
    const char *name;
    kn_network network;
    uint32_t lag;
    uint64_t first_sequence; /* half the stream lies before a power of two */
    rig_stream stream;
    uint8_t *packed;
    kn_answer *learned, *read; /* the reference's, by place in the stream */
    uint64_t hash;             /* after the whole stream */
    kn_model *reader;
    kn_model *learner; /* at its last checkpoint */
} subject;

void subject_make(subject *made, size_t index);
void subject_free(subject *old);

/* Gives it a learner that has seen nothing. */
void subject_restart(subject *old);

#endif
