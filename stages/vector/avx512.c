/* The kernels for AVX-512. */
#include "stages/ops.h"

#ifdef __x86_64__
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx512bw,avx512vl,bmi,popcnt"))),      \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512bw,avx512vl,bmi,popcnt")
#endif

#define VECTOR_BYTES 64
#define VECTOR_AVX512
#include "stages/vector/kernels.h"

void kn_ops_avx512(kn_ops *ops) {
    fill_ops(ops);
}

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif
