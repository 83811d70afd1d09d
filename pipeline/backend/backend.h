/* An open engine, with the settings that it was opened by. */
#ifndef KN_PIPELINE_BACKEND_BACKEND_H
#define KN_PIPELINE_BACKEND_BACKEND_H

#include "base/system.h"
#include "pipeline/backend/settings.h"

typedef struct kn_backend {
    const kn_model *model;
    const kn_mode_traits *mode;
    kn_engine *engine;
    kn_pipeline_settings settings; /* resolved; the names are static */
    kn_trace *trace;               /* may be NULL */

    /* What "auto" found. */
    kn_error fallback;
    char reasoning[1024];
    uint64_t trial_times[KN_ENGINE_LANES]; /* how busy it made each lane */
} kn_backend;

/* Sets the engine and the settings. `chosen` names a back end; other settings that are still "auto"
 * or zero get their usual values. */
kn_status kn_backend_open_engine(kn_backend *backend, const kn_choices *chosen, kn_error *error);
void kn_backend_close_engine(kn_backend *backend);

kn_status kn_backend_load_table(kn_engine *engine, const kn_model *model, kn_array table,
                                void (*fill)(const kn_model *model, int16_t *table),
                                kn_error *error);

/* KN_SPAN_EARLY if buffers are answered early, and otherwise 0. */
uint32_t kn_backend_early_flag(const kn_backend *backend);

/* How long a lane has been busy. With an encoder, binarize and cells run on its schedule. */
uint64_t kn_lane_time(const kn_engine *engine, uint32_t lane);

#endif
