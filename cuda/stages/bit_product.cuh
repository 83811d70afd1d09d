// How many bits each of 32 rows shares with each of 32 others, on a warp's tensor core.
//
// Thread 4g + t supplies, for every 16 words, words 4t to 4t + 3 of rows g, g + 8, g + 16 and
// g + 24 on both sides. It gets counts[i][j][e] for row 8i + g and column 8j + 2t + e.
#pragma once

#include "cuda/prelude.cuh"

namespace kn {

class bit_product {
  public:
    __device__ __forceinline__ void add(const uint4 (&rows)[4], const uint4 (&columns)[4]) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#pragma unroll
        for (int i = 0; i < 4; i += 2)
#pragma unroll
            for (int j = 0; j < 4; j++) {
                and_count(sums_[i][j], sums_[i + 1][j],
                          {rows[i].x, rows[i + 1].x, rows[i].y, rows[i + 1].y}, columns[j].x,
                          columns[j].y);
                and_count(sums_[i][j], sums_[i + 1][j],
                          {rows[i].z, rows[i + 1].z, rows[i].w, rows[i + 1].w}, columns[j].z,
                          columns[j].w);
            }
#else
#pragma unroll
        for (int i = 0; i < 4; i++) {
            xor_count(row_bits_[i], rows[i], uint4{});
            xor_count(column_bits_[i], uint4{}, columns[i]);
#pragma unroll
            for (int j = 0; j < 4; j++)
                xor_count(sums_[i][j], rows[i], columns[j]);
        }
#endif
    }

    __device__ __forceinline__ int32_t count(int i, int j, int e) const {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
        return sums_[i][j][e];
#else
        return (row_bits_[i][e] + column_bits_[j][e] - sums_[i][j][e]) >> 1;
#endif
    }

  private:
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    KN_DEVICE void and_count(int32_t (&upper)[2], int32_t (&lower)[2], uint4 a, uint32_t b0,
                             uint32_t b1) {
        asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+r"(upper[0]), "+r"(upper[1]), "+r"(lower[0]), "+r"(lower[1])
            : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b0), "r"(b1));
    }
#else
    // Turing counts only the bits that differ: |a and b| = (|a| + |b| - |a xor b|) / 2.
    KN_DEVICE void xor_count(int32_t (&sums)[2], uint4 a, uint4 b) {
        const uint32_t left[4] = {a.x, a.y, a.z, a.w}, right[4] = {b.x, b.y, b.z, b.w};
#pragma unroll
        for (int k = 0; k < 4; k++)
            asm("mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc "
                "{%0, %1}, {%2}, {%3}, {%0, %1};"
                : "+r"(sums[0]), "+r"(sums[1])
                : "r"(left[k]), "r"(right[k]));
    }

    int32_t row_bits_[4][2] = {}, column_bits_[4][2] = {};
#endif
    int32_t sums_[4][4][2] = {};
};

} // namespace kn
