/* The vector layer's steps for signed 16-bit lanes. */
#ifndef KN_STAGES_VECTOR_SHORTS_H
#define KN_STAGES_VECTOR_SHORTS_H

#include "stages/vector/lanes.h"

/* So many vectors have a lane for each of 32 pixels. */
enum { SHORTS = VECTOR_BYTES / 2, RUN_VECTORS = 32 / SHORTS };

typedef int16_t shorts __attribute__((vector_size(VECTOR_BYTES)));

INLINE shorts short_numbers(void) {
    static const int16_t numbers[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                      11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                      22, 23, 24, 25, 26, 27, 28, 29, 30, 31};
    return (shorts)load(numbers);
}

/* sign_bits gives a bit for each negative lane of a run of vectors. */
#if defined(VECTOR_AVX512)

INLINE shorts load_bytes(const uint8_t *from) {
    return (shorts)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const __m256i *)from));
}

INLINE shorts magnitude(shorts value) {
    return (shorts)_mm512_abs_epi16((__m512i)value);
}

INLINE shorts larger(shorts a, shorts b) {
    return (shorts)_mm512_max_epi16((__m512i)a, (__m512i)b);
}

INLINE uint32_t sign_bits(const shorts run[RUN_VECTORS]) {
    return _mm512_movepi16_mask((__m512i)run[0]);
}

#elif defined(VECTOR_AVX2)

INLINE shorts load_bytes(const uint8_t *from) {
    return (shorts)_mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)from));
}

INLINE shorts magnitude(shorts value) {
    return (shorts)_mm256_abs_epi16((__m256i)value);
}

INLINE shorts larger(shorts a, shorts b) {
    return (shorts)_mm256_max_epi16((__m256i)a, (__m256i)b);
}

INLINE uint32_t sign_bits(const shorts run[RUN_VECTORS]) {
    __m256i bytes = _mm256_packs_epi16((__m256i)run[0], (__m256i)run[1]);
    return (uint32_t)_mm256_movemask_epi8(_mm256_permute4x64_epi64(bytes, 0xD8));
}

#else

typedef uint8_t narrowed __attribute__((vector_size(SHORTS)));

INLINE shorts load_bytes(const uint8_t *from) {
    narrowed bytes;
    memcpy(&bytes, from, sizeof bytes);
    return __builtin_convertvector(bytes, shorts);
}

INLINE shorts larger(shorts a, shorts b) {
    return a ^ ((a ^ b) & (a < b));
}

INLINE shorts magnitude(shorts value) {
    return larger(value, -value);
}

/* One multiplication gathers the low bits of eight bytes. */
INLINE uint32_t sign_bits(const shorts run[RUN_VECTORS]) {
    narrowed signs[RUN_VECTORS];
    uint64_t eights[4];
    uint32_t bits = 0;
    for (int i = 0; i < RUN_VECTORS; i++)
        signs[i] = __builtin_convertvector((short_vec)run[i] >> 15, narrowed);
    memcpy(eights, signs, sizeof eights);
    for (int i = 0; i < 4; i++)
        bits |= (uint32_t)(eights[i] * UINT64_C(0x0102040810204080) >> 56) << 8 * i;
    return bits;
}

#endif

INLINE int32_t largest_lane(shorts value) {
    int16_t lanes[SHORTS], largest = INT16_MIN;
    memcpy(lanes, &value, sizeof lanes);
    for (int lane = 0; lane < SHORTS; lane++)
        largest = (int16_t)KN_MAX(largest, lanes[lane]);
    return largest;
}

#endif
