// Putting a model on the card.
#pragma once

#include "cuda/stages/parts.cuh"

namespace kn {

void set_portable_kernels(gpu_workload *workload);
void set_hopper_kernels(gpu_workload *workload);

// Chooses the items' sizes for this card, and says how much shared memory each op then needs.
kn_status shape_network(const kn_engine_settings &settings, const card &on, bool hopper,
                        network *net, gpu_op *ops, kn_error *error);

// Allocates all but what only one rule needs, and uploads the cells.
kn_status allocate_network(const kn_engine_settings &settings, card_memory &memory, network *net,
                           kn_error *error);

// Between the model's layout and the card's.
kn_status put_array(const network &net, card_memory &memory, kn_array array, const void *values,
                    uint32_t classes, kn_error *error);
kn_status get_array(const network &net, card_memory &memory, kn_array array, void *values,
                    uint32_t classes, kn_error *error);

} // namespace kn
