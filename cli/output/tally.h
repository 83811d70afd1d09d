/* Counts answers against labels. */
#ifndef KN_CLI_OUTPUT_TALLY_H
#define KN_CLI_OUTPUT_TALLY_H

#include "cli/session/input.h"

typedef struct tally_row {
    const char *label;
    uint32_t class_index; /* of the same name, or KN_MAX_CLASSES */
    uint64_t frames;
    uint64_t answers[KN_MAX_CLASSES];
} tally_row;

typedef struct tally {
    uint64_t frames, labelled, correct;
    uint64_t right_readings, right_in_picture; /* pictures with every digit right; digits so far */
    double min_confidence;
    uint64_t unsure, sure_labelled, sure_correct; /* counted only with a least confidence */
    tally_row *rows;                              /* one for each of the source's labels */
    uint32_t labels;
} tally;

/* A confidence as it is printed, and compared. */
static inline unsigned thousandths_of(float confidence) {
    return (unsigned)(confidence * 1000 + 0.5F);
}

static inline bool is_below(float confidence, double min_confidence) {
    return min_confidence > 0 && thousandths_of(confidence) / 1000.0 < min_confidence;
}

static inline bool is_unsure(const kn_answer *answer, double min_confidence) {
    return is_below(answer->confidence, min_confidence);
}

/* The pipeline has all its classes by now. */
outcome tally_open(tally *t, const input *in, kn_pipeline *pipeline, double min_confidence);
void tally_add(tally *t, const kn_answer *answers, const kn_origin *origins, size_t count);
void tally_close(tally *t);

#endif
