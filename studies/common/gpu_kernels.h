/* The studies' kernels for the GPU. Each is NULL in a build without CUDA. */
#ifndef KN_STUDIES_COMMON_GPU_KERNELS_H
#define KN_STUDIES_COMMON_GPU_KERNELS_H

#include "kenyon/graph.h"

#ifdef __cplusplus
extern "C" {
#endif

const kn_gpu_kernels *cortex_gpu_kernels(void);

const kn_gpu_kernels *reduce_gpu_kernels(void);

const kn_gpu_kernels *feedforward_gpu_kernels(void);

const kn_gpu_kernels *mlp_gpu_kernels(void);

const kn_gpu_kernels *hunters_gpu_kernels(void);

const kn_gpu_kernels *dendrite_gpu_kernels(void);

#ifdef __cplusplus
}
#endif
#endif
