/* A cost model that predicts when a method with a higher start-up cost becomes the faster one. The
 * "auto" back end chooses with it, and `kenyon study dendrite` checks it against measurements. */
#ifndef KENYON_BREAK_EVEN_H
#define KENYON_BREAK_EVEN_H

#include "kenyon/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* In seconds: N frames in batches of n take start + a_batch * N / n + a_frame * N. A frame is any
 * unit of work. In the functions below, a `batch` of 0 means one batch of all the frames. */
typedef struct kn_pace {
    double start, a_batch, a_frame;
} kn_pace;

/* Fits the model to two timings in seconds: a batch of one frame (`alone`), and a batch of `frames`
 * (`together`). At least half of the second time is attributed to the frames, so that noise cannot
 * make them look free. */
KN_API kn_pace kn_pace_fit(double alone, double together, double frames);

KN_API double kn_pace_seconds(kn_pace pace, double frames, double batch);

/* The seconds that each further frame adds. */
KN_API double kn_pace_steady(kn_pace pace, double batch);

/* The batch size that finishes `frames` soonest, counting the time to fill the pipeline. */
KN_API double kn_pace_best_batch(kn_pace pace, double frames);

/* The number of frames from which `rival` stays faster than `usual`: 0 if it always is, and
 * infinity if it never is. */
KN_API double kn_break_even(kn_pace usual, kn_pace rival, double batch);

#ifdef __cplusplus
}
#endif
#endif
