/* Stands in for the studies' kernels in a build without a toolkit. */
#include "studies/common/gpu_kernels.h"
#include "studies/reduce/cub.h"

const kn_gpu_kernels *cortex_gpu_kernels(void) {
    return NULL;
}

const kn_gpu_kernels *reduce_gpu_kernels(void) {
    return NULL;
}

const reduce_peer *reduce_cub_peer(void) {
    return NULL;
}

const kn_gpu_kernels *feedforward_gpu_kernels(void) {
    return NULL;
}

const kn_gpu_kernels *mlp_gpu_kernels(void) {
    return NULL;
}

const kn_gpu_kernels *hunters_gpu_kernels(void) {
    return NULL;
}

const kn_gpu_kernels *dendrite_gpu_kernels(void) {
    return NULL;
}
