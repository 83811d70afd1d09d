/* Short timed runs on an idle engine, from which "auto" chooses. They learn nothing. */
#ifndef KN_PIPELINE_BACKEND_TRIAL_H
#define KN_PIPELINE_BACKEND_TRIAL_H

#include "kenyon/break_even.h"
#include "pipeline/backend/backend.h"

/* One core scores a frame in `a_score` seconds. */
typedef struct kn_speed {
    kn_pace pace;
    double a_score;
} kn_speed;

/* From one frame alone and from `frames` together. */
kn_status kn_trial_speed(kn_backend *backend, uint32_t frames, kn_speed *speed, kn_error *error);

/* Seconds a frame, with every buffer full and in flight. */
kn_status kn_trial_stream(kn_backend *backend, double *a_frame, kn_error *error);

#endif
