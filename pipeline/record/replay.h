/* What recovery needs of a replay, beyond kenyon/recording.h. */
#ifndef KN_PIPELINE_RECORD_REPLAY_H
#define KN_PIPELINE_RECORD_REPLAY_H

#include "kenyon/recording.h"

/* As kn_replay, but a damaged block counts as the end, and `damage` gets its cause. */
kn_status kn_replay_undamaged(const char *path, kn_model *model,
                              const kn_pipeline_settings *settings, kn_error *damage,
                              kn_error *error);

#endif
