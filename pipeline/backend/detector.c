/* Where a model's detector runs. */
#include "pipeline/backend/detector.h"

#include <string.h>

#include "base/error.h"
#include "cuda/backend.h"
#include "stages/model.h"

/* "auto" takes the CPU: docs/reference/performance.md has the measurements. */
kn_status kn_detector_as_chosen(kn_detector *detector, const kn_choices *chosen,
                                kn_detector **placed, kn_error *error) {
    const char *kernels = chosen->backend == KN_SCALAR   ? "scalar"
                          : chosen->kernels == KN_HOPPER ? "auto"
                                                         : kn_kernel_names[chosen->kernels];
    kn_window_device device = {0};
    kn_ops ops;
    *placed = NULL;
    if (!detector)
        return KN_OK;
    KN_TRY(kn_ops_named(&ops, kernels, error));
    if (chosen->backend == KN_CUDA)
        KN_TRY(kn_cuda_window_device(chosen->settings.device, &device, error));
    if (strcmp(ops.name, detector->ops.name) != 0 || device.card != detector->device.card)
        return kn_detector_copy(detector, kernels, device, placed, error);
    *placed = kn_detector_share(detector);
    return KN_OK;
}

kn_status kn_model_detector(const kn_model *model, const kn_pipeline_settings *settings,
                            kn_detector **detector, kn_error *error) {
    kn_choices chosen;
    *detector = NULL;
    KN_TRY(kn_choices_take(settings, &chosen, error));
    return kn_detector_as_chosen(model->detector, &chosen, detector, error);
}
