/* The perceptron's items for AVX-512. */
#include "studies/mlp/mlp.h"

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512bw,avx512vl,fma"))),             \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512bw,avx512vl,fma")
#endif

#define VECTOR_BYTES 64
#define VECTOR_AVX512
#include "studies/mlp/vector.h"

void mlp_item_avx512(const void *plan, const kn_task *task, uint32_t item, void *scratch) {
    run_item(plan, task, item, scratch);
}

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
