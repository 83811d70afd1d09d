/* What recording and replaying share. */
#ifndef KN_PIPELINE_RECORD_RECORDER_H
#define KN_PIPELINE_RECORD_RECORDER_H

#include "kenyon/model.h"

/* The CRC-32 of a model's body, which covers its place in the stream and its snapshots too. */
kn_status kn_model_checksum(const kn_model *model, uint32_t *checksum, kn_error *error);

#endif
