/* What this build and this machine offer. */
#ifndef KENYON_MACHINE_H
#define KENYON_MACHINE_H

#include <stddef.h>
#include <stdint.h>

#include "kenyon/status.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kn_machine {
    uint32_t cores;                /* that this process may use */
    uint32_t has_openmp, has_cuda; /* compiled into this build */
    uint32_t has_gpu;              /* 1 if there is a GPU that the build can use */
    char cpu_kernels[16];          /* the best that this processor runs */
    char gpu_kernels[16];
    char gpu[256]; /* the GPU's name, or why there is none */
} kn_machine;

KN_API void kn_machine_describe(kn_machine *machine, size_t size);

#ifdef __cplusplus
}
#endif
#endif
