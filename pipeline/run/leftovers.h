/* What an earlier caller has left in a pipeline, which a run would take for its own. */
#ifndef KN_PIPELINE_RUN_LEFTOVERS_H
#define KN_PIPELINE_RUN_LEFTOVERS_H

#include "kenyon/pipeline.h"

/* Drops the answers that were never polled: they teach nothing. Refuses a buffer that is held. */
kn_status kn_clear_leftovers(kn_pipeline *pipeline, kn_error *error);

#endif
