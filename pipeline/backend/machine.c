#include "kenyon/machine.h"

#include <stdio.h>

#include "base/sized.h"
#include "base/system.h"
#include "cuda/backend.h"
#include "stages/ops.h"

void kn_machine_describe(kn_machine *machine, size_t size) {
    kn_machine found = {
        .cores = kn_cores(), .has_openmp = kn_has_openmp(), .has_cuda = kn_cuda_is_built()};
    kn_ops ops;
    if (kn_ops_vector(&ops, "auto", NULL) == KN_OK)
        snprintf(found.cpu_kernels, sizeof found.cpu_kernels, "%s", ops.name);
    kn_cuda_describe(&found);
    kn_sized_give(machine, size, &found, sizeof found);
}
