/* The usual loop, ready-made: a source feeds a pipeline, and the source's labels judge the
 * answers. */
#ifndef KENYON_RUN_H
#define KENYON_RUN_H

#include "kenyon/pipeline.h"
#include "kenyon/source.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Receives every answer once, in order, on the thread that called kn_run. While no answer comes, it
 * is called ten times a second with a count of 0. A KN_ERR_ status ends the run with that error. */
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
    uint64_t dated_checkpoints; /* how many earlier versions of that file to keep; default 0 */
} kn_run_settings;

KN_API void kn_run_defaults(kn_run_settings *settings, size_t size);

/* Runs until the source ends or is interrupted, drains the pipeline, and syncs the model. The
 * source is read on a new thread, and rewards are given on the caller's. A learning pipeline first
 * adds the source's labels as classes. A frame without a label teaches nothing, and neither do
 * answers left in the pipeline from before, which are discarded.
 *
 * If the source fails, the frames before the error are still answered, but nothing is synced after
 * the last checkpoint. If the recording cannot be written, the run stops, syncs, and returns that
 * error. The caller must save the model at the end. */
KN_API kn_status kn_run(kn_pipeline *pipeline, kn_source *source, const kn_run_settings *settings,
                        kn_error *error);

/* A run over frames in memory, and its progress. Zero it, and then set the first fields. */
typedef struct kn_frame_run {
    size_t size; /* of this struct */
    size_t count;
    const uint8_t *frames;
    kn_answer *answers; /* room for `count`; a frame's tag is its index */
    /* Each frame's true class, or KN_NO_LABEL. Exact mode needs them; NULL gives no rewards. */
    const int32_t *classes;
    uint64_t teach;             /* as in kn_run_settings */
    size_t submitted, answered; /* progress, kept by the library */
    uint64_t on_device;         /* 1: `frames` and `stream` are for kn_pipeline_submit_device */
    void *stream;
    const kn_hint *hints; /* NULL, or those of frames from a search */
} kn_frame_run;

/* Produces and judges on the caller's thread, which must be the pipeline's only one. KN_OK when all
 * frames are answered and rewarded; it neither finishes nor syncs. After the timeout it gives
 * KN_AGAIN: call it again to go on. If you abandon the run instead, the next one discards its
 * answers. */
KN_API kn_status kn_run_frames(kn_pipeline *pipeline, kn_frame_run *run, int timeout_ms,
                               kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
