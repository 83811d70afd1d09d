/* A hypercolumn's rule for AVX2: eight minicolumns a vector. */
#include "studies/cortex/cortex.h"

#ifdef __x86_64__
#include <immintrin.h>

#define WIDE TARGET_AVX2 static inline
enum { VECTORS = MINICOLUMNS / 8 };

WIDE __m256i load(const uint8_t *bytes) {
    return _mm256_loadu_si256((const __m256i *)bytes);
}

/* Eight partial sums. Four squares of at most 127^2 fit 16 bits, but not with a sign. */
WIDE __m256i squared_gaps(const uint8_t *weights, const uint8_t *input) {
    __m256i sum = _mm256_setzero_si256();
    for (int half = 0; half < FIELD_INPUTS; half += 32) {
        const __m256i gap =
            _mm256_abs_epi8(_mm256_sub_epi8(load(weights + half), load(input + half)));
        sum = _mm256_add_epi32(
            sum, _mm256_madd_epi16(_mm256_maddubs_epi16(gap, gap), _mm256_set1_epi16(1)));
    }
    return sum;
}

WIDE __m256i four_distances(uint8_t (*weights)[FIELD_INPUTS], const uint8_t *input) {
    return _mm256_hadd_epi32(
        _mm256_hadd_epi32(squared_gaps(weights[0], input), squared_gaps(weights[1], input)),
        _mm256_hadd_epi32(squared_gaps(weights[2], input), squared_gaps(weights[3], input)));
}

WIDE __m256i eight_distances(uint8_t (*weights)[FIELD_INPUTS], const uint8_t *input) {
    const __m256i low = four_distances(weights, input), high = four_distances(weights + 4, input);
    return _mm256_add_epi32(_mm256_permute2x128_si256(low, high, 0x20),
                            _mm256_permute2x128_si256(low, high, 0x31));
}

WIDE __m256i eight_rates(const uint32_t *distances, uint32_t firing_distance) {
    const __m256i excess =
        _mm256_sub_epi32(_mm256_set1_epi32((int)firing_distance), load((const uint8_t *)distances));
    const __m256i eighth = _mm256_srli_epi32(_mm256_max_epi32(excess, _mm256_setzero_si256()), 3);
    return _mm256_cvttps_epi32(_mm256_sqrt_ps(_mm256_cvtepi32_ps(eighth)));
}

/* The signed packs stop at FULL_RATE. */
WIDE void write_rates(const uint32_t *distances, uint32_t firing_distance, uint8_t *output) {
    __m256i rates[VECTORS];
    for (int i = 0; i < VECTORS; i++)
        rates[i] = eight_rates(distances + 8 * i, firing_distance);
    const __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(rates[0], rates[1]),
                                             _mm256_packs_epi32(rates[2], rates[3]));
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    _mm256_storeu_si256((__m256i *)output, _mm256_permutevar8x32_epi32(bytes, order));
}

WIDE void move_weights(uint8_t *restrict weights, const uint8_t *restrict input, uint32_t shift,
                       uint64_t key) {
    uint32_t draws[FIELD_INPUTS / 4];
    for (uint32_t i = 0; i < KN_COUNT(draws); i++)
        draws[i] = kn_draw(key, i);
    for (uint32_t i = 0; i < FIELD_INPUTS; i++)
        weights[i] =
            (uint8_t)cortex_taught_weight(weights[i], input[i], shift, ((const uint8_t *)draws)[i]);
}

WIDE void teach(const cortex_site *site, uint32_t learner) {
    hypercolumn *column = site->column;
    const uint32_t forgetter = cortex_forgetter(site->key);
    move_weights(column->weights[learner], site->input,
                 cortex_lesson_shift(column->lessons[learner]), site->key);
    for (uint32_t m = 0; m < MINICOLUMNS; m++)
        column->lessons[m] =
            (uint8_t)cortex_lessons_after(column->lessons[m], m, learner, forgetter);
}

TARGET_AVX2 uint32_t cortex_fire_avx2(const cortex_site *site) {
    hypercolumn *column = site->column;
    uint32_t distances[MINICOLUMNS], sum = 0, nearest = UINT32_MAX, learner = UINT32_MAX;
    for (int m = 0; m < MINICOLUMNS; m += 8)
        _mm256_storeu_si256((__m256i *)(distances + m),
                            eight_distances(column->weights + m, site->input));
    for (uint32_t m = 0; m < MINICOLUMNS; m++) {
        const uint32_t near = cortex_bid(distances[m], m);
        const uint32_t ready = cortex_bid(cortex_lesson_cost(distances[m], column->lessons[m]), m);
        sum += distances[m];
        nearest = KN_MIN(nearest, near);
        learner = KN_MIN(learner, ready);
    }
    write_rates(distances, cortex_firing_distance(nearest / MINICOLUMNS, sum), site->output);
    const __m256i any = _mm256_or_si256(load(site->input), load(site->input + 32));
    if (site->learns && !_mm256_testz_si256(any, any))
        teach(site, learner % MINICOLUMNS);
    return nearest % MINICOLUMNS;
}

#else

uint32_t cortex_fire_avx2(const cortex_site *site) {
    return cortex_fire(site);
}

#endif
