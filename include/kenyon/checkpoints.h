/* Earlier versions of a model's file, in the folder PATH.checkpoints. Each is a model's file, named
 * for the time at which it was saved. Times are seconds since 1970. See docs/reference/rewards.md.
 */
#ifndef KENYON_CHECKPOINTS_H
#define KENYON_CHECKPOINTS_H

#include "kenyon/model.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MAX_CHECKPOINTS 1000

/* Call it before a save: copies the file that is about to be replaced, if there is one. Beyond
 * `most`, it thins the older checkpoints out, so that their gaps grow with their age. */
KN_API kn_status kn_checkpoint_keep(const char *path, uint32_t most, kn_error *error);

/* Gives their times, oldest first, and last that of the file itself. */
KN_API kn_status kn_checkpoint_list(const char *path, double times[KN_MAX_CHECKPOINTS + 1],
                                    size_t *count, kn_error *error);

/* Loads the newest of those that is not later than `*time`, and gives its time there. */
KN_API kn_status kn_checkpoint_load(const char *path, double *time, kn_model **model,
                                    kn_error *error);

/* From ISO 8601, such as 2026-03-01T14:30:00.250Z. Seconds are optional, and a time without a zone
 * is local. */
KN_API kn_status kn_parse_time(const char *text, double *time, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
