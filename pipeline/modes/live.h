/* Live mode: the ring of frames that can still be rewarded, and the lessons made from them. */
#ifndef KN_PIPELINE_MODES_LIVE_H
#define KN_PIPELINE_MODES_LIVE_H

#include "pipeline/modes/rehearsal.h"

typedef struct kn_kept_frame kn_kept_frame;

typedef struct kn_live {
    /* A frame's place is its sequence modulo `keep`. Only the judge's thread touches these. */
    kn_kept_frame *kept;
    uint8_t *frames[2]; /* pixels, and packed: a ring for each form, so that copies run in a row */
    kn_examples examples;

    /* Lessons gather in one of the engine's extra slots, all with frames of one form. */
    uint32_t turn, waiting;
    bool is_packed;
    kn_ticket last_use[KN_LESSON_SLOTS];
} kn_live;

kn_status kn_live_open(kn_pipeline *pipeline, kn_error *error);
void kn_live_close(kn_live *live);

/* Copies an answered span into the ring. Needs no lock. */
void kn_live_keep(kn_pipeline *pipeline, kn_span span);

/* The rest need the pipeline's mutex, and fail only when the engine does. */

/* The reward is for a polled frame of this run. */
kn_status kn_live_take(kn_pipeline *pipeline, kn_reward reward, kn_outcome *outcome,
                       kn_error *error);

/* False unless the frame is still kept, and a reward has given it a class. */
bool kn_live_recall(const kn_pipeline *pipeline, uint64_t sequence, kn_example *example);

kn_status kn_live_add_lesson(kn_pipeline *pipeline, const uint8_t *frame, bool is_packed,
                             kn_lesson lesson, kn_error *error);

/* Posts the lessons that wait, if any: every later answer follows them. */
kn_status kn_live_teach(kn_pipeline *pipeline, kn_error *error);

/* While the learner is busy, lessons may as well gather into a larger batch. */
kn_status kn_live_teach_if_idle(kn_pipeline *pipeline, kn_error *error);

/* Gives the learner, and so the answers, the class that was just added. */
kn_status kn_live_grow(kn_pipeline *pipeline, kn_error *error);

#endif
