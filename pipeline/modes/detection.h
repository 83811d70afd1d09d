/* What a model's detector has to do with its pipeline: digits that it has read are answered so, and
 * their rewards teach it. It learns on the host, under the pipeline's mutex. */
#ifndef KN_PIPELINE_MODES_DETECTION_H
#define KN_PIPELINE_MODES_DETECTION_H

#include "pipeline/modes/flow.h"

/* Who has answered a frame. */
typedef enum kn_answerer {
    KN_BY_NETWORK,      /* no detector has read it */
    KN_BY_BOTH,         /* the frame is the network's kind, and the network's answer stands */
    KN_OVERRULED,       /* the frame is the network's kind, but the detector's answer stands */
    KN_BY_DETECTOR,     /* the frame is a window, which teaches the network no digit */
    KN_TAUGHT_APART = 4 /* beside any of those: the detector has had its lesson */
} kn_answerer;

/* Settles the answers of a span that is being polled, and the results that rewards go by. */
void kn_apply_hints(kn_flow *flow, kn_span span, kn_answer *answers);

static inline uint8_t kn_answerer_of(const kn_batch *batch, size_t frame) {
    return batch->has_hints ? batch->answerers[frame] : KN_BY_NETWORK;
}

/* The part of a reward's lesson that is for the network. */
kn_lesson kn_lesson_for_network(kn_lesson lesson, uint8_t answerer);

/* Teaches the detector its part, if it has one. */
kn_status kn_teach_detector_frame(kn_flow *flow, const uint8_t *frame, kn_lesson lesson,
                                  uint8_t answerer, kn_error *error);

kn_status kn_teach_detector(kn_flow *flow, const kn_window_lesson *lessons, size_t count,
                            kn_error *error);

#endif
