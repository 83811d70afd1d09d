// The kernels for any card from Turing on.
#include "cuda/stages/setup.cuh"
#include "cuda/stages/workload.cuh"

namespace kn {

struct portable_set;

void set_portable_kernels(gpu_workload *workload) {
    set_kernels<network_workload<portable_set>>(
        workload, std::make_integer_sequence<uint32_t, network_ops>());
}

} // namespace kn
