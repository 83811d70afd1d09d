/* What a replay takes from a recording beside its stream: settings, and models. */
#ifndef KN_PIPELINE_RECORD_RECORDED_RUN_H
#define KN_PIPELINE_RECORD_RECORDED_RUN_H

#include "producers/recording/recording.h"

/* Refuses any model but the one that the run started from. The bundled one becomes an earlier
 * release's if that is meant. */
kn_status kn_recorded_model_check(const kn_recording *recording, kn_model *model, kn_error *error);

/* The caller's settings, with the recording's for all that change results. */
kn_status kn_recorded_settings(const kn_recording_header *header, const kn_pipeline_settings *asked,
                               kn_pipeline_settings *settings, kn_error *error);

/* The file of a model that the run went back to. Zero it first, and free `file`. */
typedef struct kn_model_parts {
    uint8_t *file;
    size_t size, room;
} kn_model_parts;

kn_status kn_model_parts_add(kn_model_parts *parts, const kn_recording *recording,
                             const uint8_t *part, kn_error *error);

#endif
