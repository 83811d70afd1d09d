// The kernels for sm_90a alone, which has wgmma.
#include "cuda/stages/setup.cuh"
#include "cuda/stages/workload.cuh"

namespace kn {

struct hopper_set;

void set_hopper_kernels(gpu_workload *workload) {
    set_kernels<network_workload<hopper_set>>(workload,
                                              std::make_integer_sequence<uint32_t, network_ops>());
}

} // namespace kn
