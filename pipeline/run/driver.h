/* What every loop that drives a pipeline shares: filling buffers, judging by the true class, and a
 * producer's thread beside a judge's. It uses the public calls alone, so `kenyon bench` has it too.
 */
#ifndef KN_PIPELINE_RUN_DRIVER_H
#define KN_PIPELINE_RUN_DRIVER_H

#include <stdbool.h>

#include "kenyon/numbers.h"
#include "kenyon/run.h"

/* --- Filling buffers --- */

/* Zero it, and set `pipeline`. */
typedef struct kn_filler {
    kn_pipeline *pipeline;
    kn_buffer buffer;
    size_t filled;
    const kn_hint *hints; /* NULL, or one for each frame; the caller fills them */
    bool is_held, is_packed;
} kn_filler;

/* Holds a buffer with room for a frame of this form. One buffer has pixels or packed frames, never
 * both, so it first submits one that is full or of the other form. */
kn_status kn_filler_reserve(kn_filler *filler, bool is_packed, int timeout_ms, kn_error *error);

/* Appends as many of the frames as fit, and says how many. Their tags are the caller's to set. */
size_t kn_filler_copy(kn_filler *filler, const uint8_t *frames, size_t frame_bytes, size_t count);

/* Sends the `filled` frames of the buffer that is held. */
kn_status kn_filler_submit(kn_filler *filler, kn_error *error);

/* --- Judging --- */

enum { KN_POLLED_AT_ONCE = 4096 };

/* Unless it is to teach, the true class goes no further than this. */
static inline kn_reward kn_judge_by_class(kn_answer answer, int32_t truth, bool teach) {
    if (truth == KN_NO_LABEL)
        return (kn_reward){answer.sequence, KN_NONE, 0};
    if (teach)
        return (kn_reward){answer.sequence, KN_LABEL, (uint32_t)truth};
    bool is_right = answer.class_index == (uint32_t)truth;
    return (kn_reward){answer.sequence, is_right ? KN_RIGHT : KN_WRONG, 0};
}

/* --- Both stages, each on its thread --- */

typedef struct kn_host_stages {
    /* On a thread of its own: fills and submits a buffer. Any other status ends the stream. */
    kn_status (*produce)(void *context, kn_filler *filler, kn_error *error);
    /* On the caller's thread: sees each poll's answers, which are of one buffer, or none after
     * `idle_ms`. Any other status than KN_OK ends the stream. */
    kn_status (*judge)(void *context, const kn_answer *answers, size_t count, kn_error *error);
    /* Ends a `produce` that waits for something other than the pipeline; may be NULL. */
    void (*interrupt)(void *context);
    void *context;
    int idle_ms;
} kn_host_stages;

/* Room for one stream. It needs no setting up. */
typedef struct kn_driver {
    kn_pipeline *pipeline;
    kn_host_stages stages;
    uint64_t ended_at; /* when the last answer had been judged */
    kn_error producer_outcome;
    kn_answer answers[KN_POLLED_AT_ONCE];
} kn_driver;

/* Runs until the stream has ended. The frames before a producer's error are still judged. */
kn_status kn_drive(kn_driver *driver, kn_pipeline *pipeline, kn_host_stages stages,
                   kn_error *error);

#endif
