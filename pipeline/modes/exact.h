/* Where windows end. It depends on the sequence and the lag alone, so no state need be saved. */
#ifndef KN_PIPELINE_MODES_EXACT_H
#define KN_PIPELINE_MODES_EXACT_H

#include <stdint.h>

/* A window is a quarter of the last power of two that the sequence has reached, until that is the
 * lag. Short ones at first let a short file learn well. */
#define KN_WINDOWS_A_DOUBLING 4

/* The first sequence past the window that holds `sequence`. */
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
