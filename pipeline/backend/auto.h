/* Opening the back end that the settings ask for, or the one that measures best. */
#ifndef KN_PIPELINE_BACKEND_AUTO_H
#define KN_PIPELINE_BACKEND_AUTO_H

#include "pipeline/backend/backend.h"

/* `backend` is zeroed. Close it after a failure too. */
kn_status kn_backend_open(kn_backend *backend, const kn_model *model,
                          const kn_pipeline_settings *asked, kn_error *error);
void kn_backend_close(kn_backend *backend);

/* True if that is sure to try the GPU, whatever the model. */
bool kn_will_start_gpu(const kn_choices *chosen);

#endif
