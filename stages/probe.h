/* One frame through the first two stages, on the caller's thread and beside any engine. Cells never
 * change, and every back end gives the same bits, so these are the cells that fire there too. */
#ifndef KN_STAGES_PROBE_H
#define KN_STAGES_PROBE_H

#include "stages/model.h"
#include "stages/ops.h"

typedef struct kn_probe {
    kn_ops ops;
    kn_cell_layer layer;
    void *scratch;
    uint64_t *packed; /* these two are of the last frame */
    uint32_t *activity;
} kn_probe;

/* Zero it first. It does nothing to one that is open, and leaves it closed after a failure. */
kn_status kn_probe_open(kn_probe *probe, const kn_model *model, kn_error *error);
void kn_probe_close(kn_probe *probe);

void kn_probe_encode(kn_probe *probe, const uint8_t *frame);
void kn_probe_encode_packed(kn_probe *probe, const uint8_t *packed);

#endif
