/* The reduction's peer: CUB's DeviceReduce::Sum, over the same windows. */
#ifndef KN_STUDIES_REDUCE_CUB_H
#define KN_STUDIES_REDUCE_CUB_H

#include <stdint.h>

#include "kenyon/status.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As the functions of studies/reduce/reduce.h. Close it whatever the outcome, once `*peer` is set.
 */
typedef struct reduce_peer {
    kn_status (*open)(const uint32_t *values, uint64_t count, void **peer, kn_error *error);
    kn_status (*run)(void *peer, uint64_t rounds, kn_error *error);
    kn_status (*sums)(void *peer, const uint32_t **sums, kn_error *error);
    void (*close)(void *peer);
} reduce_peer;

/* NULL in a build without CUDA. */
const reduce_peer *reduce_cub_peer(void);

#ifdef __cplusplus
}
#endif
#endif
