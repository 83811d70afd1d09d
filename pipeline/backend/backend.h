/* Opening one back end. */
#ifndef KN_PIPELINE_BACKEND_BACKEND_H
#define KN_PIPELINE_BACKEND_BACKEND_H

#include "pipeline/backend/settings.h"
#include "pipeline/core/pipeline.h"

/* Sets the pipeline's engine and settings. `chosen` names a back end; other settings that are still
 * "auto" or zero get their usual values. */
kn_status kn_backend_open(kn_pipeline *pipeline, const kn_choices *chosen, kn_error *error);

#endif
