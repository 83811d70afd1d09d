/* Copying a live learner's state out, and going on from such a copy. */
#ifndef KN_PIPELINE_MODES_RESTORE_H
#define KN_PIPELINE_MODES_RESTORE_H

#include "pipeline/modes/flow.h"

/* Posts the lessons that wait, and waits until the engine is idle. */
kn_status kn_flow_settle(kn_flow *flow, kn_error *error);

/* Into a model with the flow's cells, which is allocated if `*snapshot` is NULL. */
kn_status kn_flow_snapshot(kn_flow *flow, kn_model **snapshot, kn_error *error);

/* True if the flow's classes are the first of the model's, so that every answer keeps its meaning.
 */
bool kn_flow_classes_lead(const kn_flow *flow, const kn_model *model);

/* With `keeps_classes`, the model's classes are the first of the flow's, and the rest start anew.
 * Without it, all frames are polled unless kn_flow_classes_lead. A failure is the flow's end. */
kn_status kn_flow_restore(kn_flow *flow, const kn_model *model, const kn_choices *asked,
                          bool keeps_classes, kn_error *error);

#endif
