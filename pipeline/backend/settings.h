/* A pipeline's settings with their names looked up. */
#ifndef KN_PIPELINE_BACKEND_SETTINGS_H
#define KN_PIPELINE_BACKEND_SETTINGS_H

#include "stages/engine.h"

/* Places in the lists of names. A schedule's is 1 + its kn_schedule_kind. */
enum { KN_AUTO };
enum { KN_SCALAR = 1, KN_CPU, KN_CUDA };
enum { KN_PORTABLE = 1, KN_AVX2, KN_AVX512, KN_HOPPER };
enum { KN_OUTPUT_ON_CPU = 1, KN_OUTPUT_ON_GPU };

extern const char *const kn_backend_names[], *const kn_schedule_names[];
extern const char *const kn_kernel_names[], *const kn_output_names[];

/* What a mode means to those who size or drive a pipeline. pipeline/modes/ has how it works. */
typedef struct kn_mode_traits {
    kn_mode kind;
    bool learns;
    bool waits_for_rewards; /* a missing one holds the stream up */
    uint32_t usual_keep;    /* 0 if rewards never expire */
} kn_mode_traits;

typedef struct kn_choices {
    kn_pipeline_settings settings;
    const kn_mode_traits *mode;
    uint32_t backend, schedule, link, kernels, output;
} kn_choices;

/* Lays the caller's settings over the defaults, and checks them. */
kn_status kn_choices_take(const kn_pipeline_settings *asked, kn_choices *chosen, kn_error *error);

/* Resolves and checks the settings that depend on the model. */
kn_status kn_choices_fit(kn_choices *chosen, const kn_model *model, kn_error *error);

#endif
