/* Reading: frames are answered from the averaged weights, and nothing is learned. */
#include "pipeline/modes/mode.h"

static kn_status load(kn_flow *flow, kn_error *error) {
    return kn_flow_load_table(flow, flow->model, KN_TABLE_NOW, kn_model_read_table, error);
}

static kn_status advance(kn_flow *flow, kn_error *error) {
    return kn_flow_answer_buffers(flow, KN_LANE_TASKS, error);
}

const kn_mode_ops kn_reading_mode = {.load = load, .advance = advance};
