/* The form in which a model stores frames: binarized, since a frame may come so, and with no more
 * bytes to a row than its width needs. */
#ifndef KN_STAGES_STORED_FRAMES_H
#define KN_STAGES_STORED_FRAMES_H

#include <string.h>

#include "kenyon/pipeline.h"
#include "stages/examples.h"
#include "stages/ops.h"

/* Replay adds so many lessons between two ticks, so weights need that much more room. */
enum {
    KN_REPLAYED_A_TICK = 256,
    KN_MOST_CLIP_TO_REPLAY = KN_TABLE_MAX - KN_TICK - KN_REPLAYED_A_TICK
};

static inline size_t kn_stored_frame_bytes(const kn_plan *plan) {
    return (size_t)plan->rows * kn_ceil_div(plan->width, 8);
}

/* For each class, so that the model's file stays within its limit. */
static inline uint32_t kn_most_stored_frames(const kn_plan *plan) {
    enum { MOST_FRAME_BYTES = 1 << 20, MOST_CLASS_BYTES = 5500000, BYTES_A_WEIGHT = 10 };
    uint32_t room = KN_MIN(MOST_FRAME_BYTES, MOST_CLASS_BYTES - plan->cells * BYTES_A_WEIGHT);
    return KN_MIN(room / (uint32_t)kn_stored_frame_bytes(plan), KN_MAX_STORED_FRAMES);
}

static inline void kn_store_frame(const kn_plan *plan, const kn_ops *ops, kn_example example,
                                  uint8_t *stored) {
    uint64_t packed[KN_MAX_ROWS];
    size_t row_bytes = kn_ceil_div(plan->width, 8);
    if (example.is_packed)
        memcpy(packed, example.frame, plan->rows * sizeof *packed);
    else
        ops->binarize(plan, example.frame, packed);
    for (size_t row = 0; row < plan->rows; row++)
        for (size_t byte = 0; byte < row_bytes; byte++)
            *stored++ = (uint8_t)(packed[row] >> 8 * byte);
}

/* Into a packed frame, without the stray bits that a file may have. */
static inline void kn_recall_frame(const kn_plan *plan, const uint8_t *stored, uint8_t *packed) {
    size_t row_bytes = kn_ceil_div(plan->width, 8);
    for (size_t row = 0; row < plan->rows; row++) {
        uint64_t bits = 0;
        for (size_t byte = 0; byte < row_bytes; byte++)
            bits |= (uint64_t)*stored++ << 8 * byte;
        bits &= UINT64_MAX >> (64 - plan->width);
        memcpy(packed + row * sizeof bits, &bits, sizeof bits);
    }
}

#endif
