/* A round: a pipeline opens, a producer and a judge on two threads play a stream through it, and it
 * closes. */
#ifndef KN_TESTS_STRESS_ROUND_H
#define KN_TESTS_STRESS_ROUND_H

#include "tests/stress/jitter.h"
#include "tests/stress/subject.h"

typedef enum round_end {
    PRODUCER_FINISHES,
    JUDGE_FINISHES, /* under the producer's feet, and takes the answers that remain */
    JUDGE_SYNCS,    /* and closes with frames in flight */
    JUDGE_LEAVES,   /* the same, but what was learned since the last sync is dropped */
    ROUND_ENDS
} round_end;

typedef enum round_wait { BLOCKS, POLLS, WATCHES_DESCRIPTOR, ROUND_WAITS } round_wait;

typedef struct round_plan {
    subject *subject;
    kn_pipeline_settings settings;
    char tuning[240];
    jitter jitter;
    uint64_t frames;     /* that the producer has */
    uint64_t stop_after; /* answers, unless the producer finishes */
    uint64_t deadline;   /* the producer finishes early at this time */
    round_end end;
    round_wait wait;
    bool is_long; /* mostly large batches, of which only some frames are written anew */
} round_plan;

round_plan plan_short_round(subject *subjects, bool on_gpu, uint64_t seed);
round_plan plan_long_round(subject *subjects, bool on_gpu, uint64_t seed, uint32_t turn,
                           uint64_t frames);

/* Teaches the subject the rest of its stream. */
round_plan plan_last_round(subject *learner, bool on_gpu, uint64_t seed);

void describe_round(const round_plan *plan, char *text, size_t capacity);

/* Adds to `answered`. The error says what the library returned, or what was wrong with that. */
kn_status play_round(const round_plan *plan, uint64_t *answered, kn_error *error);

#endif
