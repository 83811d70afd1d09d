#include "stages/probe.h"

#include <string.h>

#include "base/error.h"
#include "base/system.h"
#include "stages/engine.h"

static kn_status set_up(kn_probe *probe, const kn_model *model, kn_error *error) {
    const kn_plan *plan = &model->plan;
    KN_TRY(kn_ops_vector(&probe->ops, "auto", error));
    probe->layer = (kn_cell_layer){.plan = plan, .cells = &model->cells};
    KN_TRY(probe->ops.cells[plan->cell_kind].prepare(&probe->layer, error));
    probe->scratch = kn_alloc(probe->layer.scratch_bytes);
    probe->packed = kn_alloc(kn_packed_size(plan));
    probe->activity = kn_alloc(plan->words * sizeof *probe->activity);
    bool has_all = probe->scratch && probe->packed && probe->activity;
    return has_all ? KN_OK : KN_FAIL_MEMORY(error, "a frame's cells");
}

kn_status kn_probe_open(kn_probe *probe, const kn_model *model, kn_error *error) {
    kn_status status = probe->activity ? KN_OK : set_up(probe, model, error);
    if (status != KN_OK)
        kn_probe_close(probe);
    return status;
}

void kn_probe_close(kn_probe *probe) {
    kn_free(probe->layer.prepared);
    kn_free(probe->scratch);
    kn_free(probe->packed);
    kn_free(probe->activity);
    *probe = (kn_probe){0};
}

static void fire(kn_probe *probe) {
    const kn_plan *plan = probe->layer.plan;
    probe->ops.cells[plan->cell_kind].fire(&probe->layer, probe->packed, 1, 0, plan->padded_cells,
                                           probe->activity, probe->scratch);
}

void kn_probe_encode(kn_probe *probe, const uint8_t *frame) {
    probe->ops.binarize(probe->layer.plan, frame, probe->packed);
    fire(probe);
}

void kn_probe_encode_packed(kn_probe *probe, const uint8_t *packed) {
    memcpy(probe->packed, packed, kn_packed_size(probe->layer.plan));
    fire(probe);
}
