/* Exact mode's state, and its windows. */
#ifndef KN_PIPELINE_MODES_EXACT_H
#define KN_PIPELINE_MODES_EXACT_H

#include "kenyon/pipeline.h"

typedef struct kn_exact {
    /* Windows count from the one that was open when the weights were loaded. */
    uint64_t asked_window, taught_window;
    uint64_t class_starts[KN_MAX_CLASSES]; /* the first frame learned with each */
    uint64_t told;                         /* the taps have heard the lessons before this */
    uint32_t rewarded_slot;                /* of the last reward, and so most often of the next */
} kn_exact;

/* A window is a quarter of the last power of two that the sequence has reached, until that is the
 * lag. Short ones at first let a short file learn well. */
#define KN_WINDOWS_A_DOUBLING 4

/* The first sequence past the window that holds `sequence`. It depends on the sequence and the
 * lag alone, so no state need be saved. */
static inline uint64_t kn_window_end(uint64_t sequence, uint32_t lag) {
    if (lag <= 1)
        return sequence + 1;
    uint64_t size = 1;
    while (size < lag && sequence >= 2 * size * KN_WINDOWS_A_DOUBLING)
        size *= 2;
    uint64_t start = size > 1 ? size * KN_WINDOWS_A_DOUBLING : 0;
    if (size > lag)
        size = lag;
    return start + ((sequence - start) / size + 1) * size;
}

#endif
