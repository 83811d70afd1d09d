/* Checkpoints: earlier versions of a model file, kept in the folder PATH.checkpoints. Each is a
 * model file, named after the time at which it was saved. Times are seconds since 1970. See
 * docs/reference/rewards.md. */
#ifndef KENYON_CHECKPOINTS_H
#define KENYON_CHECKPOINTS_H

#include "kenyon/model.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MAX_CHECKPOINTS 1000

/* Copies the file at `path`, if there is one, to a checkpoint. Call it before a save. If there are
 * then more than `most`, older ones are deleted so that the gaps between them grow with their
 * age. */
KN_API kn_status kn_checkpoint_keep(const char *path, uint32_t most, kn_error *error);

/* Lists the checkpoints' times, oldest first, followed by the time of the model file itself. */
KN_API kn_status kn_checkpoint_list(const char *path, double times[KN_MAX_CHECKPOINTS + 1],
                                    size_t *count, kn_error *error);

/* Loads the newest listed version that is not later than `*time`, and sets `*time` to its time. */
KN_API kn_status kn_checkpoint_load(const char *path, double *time, kn_model **model,
                                    kn_error *error);

/* Parses an ISO 8601 time, such as 2026-03-01T14:30:00.250Z. Seconds are optional, and a time
 * without a zone is local. */
KN_API kn_status kn_parse_time(const char *text, double *time, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
