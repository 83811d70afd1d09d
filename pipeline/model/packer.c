/* The binarize stage on its own. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "stages/network.h"

struct kn_packer {
    kn_plan plan;
    kn_ops ops;
};

size_t kn_packed_bytes(const kn_network *network) {
    return (size_t)network->height * network->levels * sizeof(uint64_t);
}

kn_status kn_packer_open(const kn_network *network, kn_packer **packer, kn_error *error) {
    kn_network checked;
    kn_packer made;
    *packer = NULL;
    KN_TRY(kn_network_take(&checked, network, error));
    KN_TRY(kn_ops_vector(&made.ops, "auto", error));
    kn_plan_make(&checked, &made.plan);
    *packer = malloc(sizeof made);
    if (!*packer)
        return KN_FAIL_MEMORY(error, "a packer");
    **packer = made;
    return KN_OK;
}

void kn_packer_close(kn_packer *packer) {
    free(packer);
}

void kn_pack(const kn_packer *packer, const uint8_t *frames, size_t count, uint8_t *packed) {
    const kn_plan *plan = &packer->plan;
    uint64_t rows[KN_MAX_ROWS];
    for (size_t frame = 0; frame < count; frame++) {
        packer->ops.binarize(plan, frames + frame * plan->pixels, rows);
        memcpy(packed + frame * kn_packed_size(plan), rows, kn_packed_size(plan));
    }
}
