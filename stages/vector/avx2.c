/* The kernels for AVX2. */
#include "stages/ops.h"

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,bmi,popcnt"))), apply_to = function)
#else
#pragma GCC target("avx2,bmi,popcnt")
#endif

#define VECTOR_BYTES 32
#define VECTOR_AVX2
#include "stages/vector/kernels.h"

void kn_ops_avx2(kn_ops *ops) {
    fill_ops(ops);
}

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
