/* Recordings: a stream's frames, answers and rewards in a file that the `lz4` tool opens.
 * A recording is also a source, for kn_source_open. */
#ifndef KENYON_RECORDING_H
#define KENYON_RECORDING_H

#include "kenyon/pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_RECORDING_FORMAT 2 /* the newest; format 1 is written when it is enough */
#define KN_JOURNAL_FORMAT 2   /* a journal is a recording that may hold lessons */

/* --- Writing. A background thread writes the buffered data five times a second. --- */

typedef struct kn_recorder kn_recorder;

/* Records all that passes through a pipeline, which must not have had a frame yet. An existing file
 * at `path` is renamed to PATH.1, or the next free number. A failure to write does not stop the
 * pipeline: kn_recorder_check and kn_recorder_close report it. */
KN_API kn_status kn_recorder_attach(kn_pipeline *pipeline, const char *path, kn_recorder **recorder,
                                    kn_error *error);

/* Opens a recording of frames only, which kn_recorder_add appends. `tags` may be NULL for 0, 1,
 * 2... */
KN_API kn_status kn_recorder_open(const char *path, uint32_t width, uint32_t height,
                                  kn_recorder **recorder, kn_error *error);
KN_API kn_status kn_recorder_add(kn_recorder *recorder, const uint8_t *frames, const uint64_t *tags,
                                 size_t count, kn_error *error);

/* KN_OK unless a write has failed. */
KN_API kn_status kn_recorder_check(kn_recorder *recorder, kn_error *error);

/* Ends the file, and frees the recorder whatever the status. Call it before the pipeline is closed,
 * and after its last sync. NULL is ignored. */
KN_API kn_status kn_recorder_close(kn_recorder *recorder, kn_error *error);

/* --- Reading --- */

typedef enum kn_recorded {
    KN_RECORDED_FRAMES, /* frames alone: a source, but nothing to replay */
    KN_RECORDED_READING,
    KN_RECORDED_EXACT,
    KN_RECORDED_LIVE
} kn_recorded;

typedef struct kn_recording_info {
    uint32_t kind; /* kn_recorded */
    uint32_t width, height;
    uint32_t lag, keep;
    uint32_t cut;                  /* 1 if truncated; the counts then end at the last whole block */
    uint64_t model_hash, sequence; /* of the starting model */
    uint64_t frames, answers, rewards;
} kn_recording_info;

/* Reads and validates the whole file. */
KN_API kn_status kn_recording_describe(const char *path, kn_recording_info *info, size_t size,
                                       kn_error *error);

/* Replays the recorded run on `model`, which must be the run's starting model. `settings` may be
 * NULL: the recording supplies every setting that changes results. An answer or a synced model that
 * differs from the recorded one is an error, after which the model may be partly trained. `info`
 * may be NULL. If `model` is the bundled model and the run started from an earlier release's,
 * `model` is first replaced by that one. */
KN_API kn_status kn_replay(const char *path, kn_model *model, const kn_pipeline_settings *settings,
                           kn_recording_info *info, size_t size, kn_error *error);

/* The same, up to a time in seconds since 1970. Only the recordings of servers and of live mode
 * have timestamps. `info` counts what has been replayed. */
KN_API kn_status kn_replay_until(const char *path, kn_model *model,
                                 const kn_pipeline_settings *settings, double time,
                                 kn_recording_info *info, size_t size, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
