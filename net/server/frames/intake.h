/* Many clients' frames go into shared buffers, and each message is answered once it is whole. */
#ifndef KN_NET_SERVER_FRAMES_INTAKE_H
#define KN_NET_SERVER_FRAMES_INTAKE_H

#include "net/server/frames/answers.h"
#include "net/server/frames/job.h"
#include "pipeline/run/driver.h"

typedef struct kn_intake {
    kn_history *history;
    const kn_answer_writer *writer;
    kn_replies *replies;
    uint64_t latency; /* in nanoseconds: how long a frame waits for company */
    uint64_t queue_bytes;

    /* Jobs in order of arrival. Those before `waiting` are wholly in the pipeline. */
    kn_job *oldest, *waiting, *newest;
    uint64_t waiting_frames, held_bytes;
    kn_filler filler;
    kn_hint *hints; /* room for the filler's; NULL if the model has no detector */
    /* Those of the server's own source, whose frames come without: a ring, by sequence. */
    const kn_hint *source_hints;
    uint64_t source_hint_count;
    uint64_t filling_since;
    /* Hears of each camera's picture once it is answered. */
    void (*on_shot)(void *cameras, kn_shot *shot, const kn_annotation *annotation);
    void *cameras;
} kn_intake;

/* On success it owns the job. */
kn_status kn_intake_add(kn_intake *intake, kn_job *job, kn_error *error);

/* Copies waiting frames into the pipeline's buffers, as far as there is room. */
kn_status kn_intake_admit(kn_intake *intake, kn_error *error);

/* Submits a part-filled buffer if the pipeline is idle or the latency bound has come. */
kn_status kn_intake_flush(kn_intake *intake, kn_error *error);

/* Replies to the jobs whose answers are all in the history. */
void kn_intake_reply(kn_intake *intake);

/* Refuses the rest. */
void kn_intake_abandon(kn_intake *intake);

static inline uint64_t kn_intake_in_flight(const kn_intake *intake) {
    return intake->history->admitted - intake->filler.filled - intake->history->answered;
}

/* That the next job's first frame will get. */
static inline uint64_t kn_intake_next_sequence(const kn_intake *intake) {
    return intake->history->admitted + intake->waiting_frames;
}

#endif
