/* The usual wiring: a source feeds a pipeline, and the source's labels judge the answers. */
#ifndef KENYON_RUN_H
#define KENYON_RUN_H

#include "kenyon/pipeline.h"
#include "kenyon/source.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Sees every answer once, in order, on the thread that called kn_run, and is called with a count of
 * 0 ten times a second while none comes. A KN_ERR_ status ends the run with that error. */
typedef kn_status (*kn_observer)(void *context, const kn_answer *answers, const kn_origin *origins,
                                 size_t count, kn_error *error);

typedef struct kn_run_settings {
    size_t size;
    kn_observer observer; /* may be NULL */
    void *context;
    uint64_t teach; /* 1: a reward names the true class. 0: it says right or wrong, the default */
    const char *record;         /* a path for a recording of the run; the pipeline must be unused */
    const char *checkpoint;     /* a path that the model is saved to while it learns */
    uint64_t checkpoint_ms;     /* the time between those saves; default 60,000 */
    uint64_t dated_checkpoints; /* how many of the files that they replace to keep; default 0 */
} kn_run_settings;

KN_API void kn_run_defaults(kn_run_settings *settings, size_t size);

/* Runs until the source ends or is interrupted, drains the pipeline, and syncs the model. The
 * producer gets a thread of its own; the caller's is the reward stage. A learning pipeline first
 * gains the source's labels as classes, and a frame without a label teaches nothing.
 * Answers that were left in the pipeline are dropped first, and teach nothing.
 * When the source fails, the frames before the fault are still answered, but nothing is synced
 * after the last checkpoint. When the recording cannot be written, the run stops, syncs, and gives
 * that error. The save at the end is the caller's. */
KN_API kn_status kn_run(kn_pipeline *pipeline, kn_source *source, const kn_run_settings *settings,
                        kn_error *error);

/* Frames in memory, and how far they have come. Zero it, and then set the first fields. */
typedef struct kn_frame_run {
    size_t size; /* of this struct */
    size_t count;
    const uint8_t *frames;
    kn_answer *answers; /* room for `count`; a frame's tag is its index */
    /* Each frame's true class, or KN_NO_LABEL. Exact mode needs them; NULL gives no rewards. */
    const int32_t *classes;
    uint64_t teach;             /* as in kn_run_settings */
    size_t submitted, answered; /* the library's */
    uint64_t on_device;         /* 1: `frames` and `stream` are for kn_pipeline_submit_device */
    void *stream;
    const kn_hint *hints; /* NULL, or those of frames from a search */
} kn_frame_run;

/* Produces and judges on the caller's thread, which must be the pipeline's only one. KN_OK when all
 * frames are answered and rewarded; it neither finishes nor syncs. After the timeout it gives
 * KN_AGAIN: call it again to go on. Or leave that run, and the next one drops its answers. */
KN_API kn_status kn_run_frames(kn_pipeline *pipeline, kn_frame_run *run, int timeout_ms,
                               kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
