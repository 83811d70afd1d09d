/* What the journal and the server need of a recorder, beyond kenyon/recording.h. */
#ifndef KN_PIPELINE_RECORD_RECORDER_H
#define KN_PIPELINE_RECORD_RECORDER_H

#include "kenyon/recording.h"
#include "pipeline/modes/tap.h"

/* kn_recorder_attach for a run whose rewards come from outside: they are dated in exact mode too.
 */
kn_status kn_recorder_attach_dated(kn_pipeline *pipeline, const char *path, kn_recorder **recorder,
                                   kn_error *error);

/* A recording of lessons and classes, which these calls give it, from the pipeline's model as it
 * was last synced. It reaches the disk with every flush, once it has begun. */
kn_status kn_recorder_open_lessons(const kn_pipeline *pipeline, const char *path,
                                   kn_recorder **recorder, kn_error *error);

/* Names that model in the header, which takes milliseconds. Any thread may call it, once, before
 * the next sync or the close. kn_recorder_check tells of a failure. */
void kn_recorder_begin_lessons(kn_recorder *recorder, const kn_model *model);

/* Gives the size of the entry's body. */
size_t kn_recorder_add_lesson(kn_recorder *recorder, const uint8_t *frame, bool is_packed,
                              kn_lesson lesson, kn_lesson_note note);
void kn_recorder_add_window_lessons(kn_recorder *recorder, const kn_window_lesson *lessons,
                                    size_t count);
void kn_recorder_add_class(kn_recorder *recorder, const char *name);

#endif
