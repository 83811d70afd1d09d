/* The perceptron's items for AVX2. */
#include "studies/mlp/mlp.h"

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC target("avx2,fma")
#endif

#define VECTOR_BYTES 32
#define VECTOR_AVX2
#include "studies/mlp/vector.h"

void mlp_item_avx2(const void *plan, const kn_task *task, uint32_t item, void *scratch) {
    run_item(plan, task, item, scratch);
}

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
