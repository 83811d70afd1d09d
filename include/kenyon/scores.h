/* Inspects a model's response to a frame: a score for every class, and the cells that fire. They
 * are computed on the CPU, and match every back end. */
#ifndef KENYON_SCORES_H
#define KENYON_SCORES_H

#include "kenyon/pipeline.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kn_inspector kn_inspector;

/* Takes a snapshot of the weights. The model must outlive it. Of the settings, which may be NULL,
 * only `no_early` and `workers` are used; without workers it runs on the caller's thread. */
KN_API kn_status kn_inspector_open(const kn_model *model, const kn_pipeline_settings *settings,
                                   kn_inspector **inspector, kn_error *error);
KN_API void kn_inspector_close(kn_inspector *inspector);

/* Each output may be NULL, and has a row for each frame. Many threads may share an inspector.
 *
 * `scores` has one value per class. The highest (the first, in a tie) is the answer that inference
 * gives, and a lead of 1 makes a class 256 times as likely as another.
 *
 * `probabilities` has the scores as probabilities that add up to 1.
 *
 * `activity` has (cells + 7) / 8 bytes, in which bit c % 8 of byte c / 8 is cell c. */
KN_API kn_status kn_inspect(const kn_inspector *inspector, const uint8_t *frames, size_t count,
                            float *scores, float *probabilities, uint8_t *activity,
                            kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
