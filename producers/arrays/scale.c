#include "producers/arrays/scale.h"

#include <math.h>
#include <string.h>

#include "base/arith.h"

#define OVERSHOOT 0.25F    /* of a scale, as resampling leaves it */
#define ROUGHEST_INK 0.82F /* scikit-learn's digits reach 0.79; sparse noise starts at 0.85 */
#define COUNTED_PIXELS 64  /* those digits count to 16 in 8x8, but not every one gets there */

static const kn_range byte_scale = {0, UINT8_MAX};

/* Turns a float's bits into an integer of the same order, and back. Compilers vectorise the
 * minimum of integers, but not that of floats. */
static int32_t ordered(int32_t bits) {
    return bits ^ (bits < 0 ? INT32_MAX : 0);
}

kn_range kn_range_of(const float *values, size_t count) {
    int32_t low = INT32_MAX, high = INT32_MIN;
    for (size_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, values + i, sizeof bits);
        low = KN_MIN(low, ordered(bits));
        high = KN_MAX(high, ordered(bits));
    }
    kn_range seen;
    memcpy(&seen, (int32_t[]){ordered(low), ordered(high)}, sizeof seen);
    return seen;
}

uint32_t kn_depth_of(uint32_t highest) {
    uint32_t depth = 8;
    while (highest >> depth)
        depth++;
    return depth > 14 ? 16 : depth;
}

/* Gives the bytes that kn_byte_of_sample does. */
static kn_range scale_of_depth(uint32_t depth) {
    float step = (float)(1u << (depth - 8)), low = (step - 1) / 2;
    return depth == 16 ? (kn_range){0, UINT16_MAX} : (kn_range){low, low + UINT8_MAX * step};
}

static kn_range scale_of_small(kn_range seen, kn_dtype type, uint32_t threshold) {
    bool is_unit = seen.low >= -OVERSHOOT && seen.high <= 1 + OVERSHOOT;
    if (is_unit && !kn_dtype_is_byte(type))
        return (kn_range){0, 1};
    if (fabsf(seen.low + 1) <= OVERSHOOT && seen.high <= 1 + OVERSHOOT)
        return (kn_range){-1, 1};
    /* A model with so low a threshold was made for such values. */
    if (seen.low >= 0 && (threshold < KN_SMALL_VALUE || seen.high == 0))
        return byte_scale;
    /* Standardised values, or counts as in scikit-learn's digits. */
    return (kn_range){KN_MIN(seen.low, 0), KN_MAX(seen.high, 0)};
}

/* Resampling leaves fractions, so a whole number beyond the scale is a fault. */
static bool is_near_bytes(float value) {
    float reach = value == floorf(value) ? 0 : OVERSHOOT * UINT8_MAX;
    return value >= -reach && value <= UINT8_MAX + reach;
}

bool kn_scale_find(kn_range seen, kn_dtype type, const kn_array_settings *settings, kn_range *scale,
                   float *stray) {
    *stray = isfinite(seen.low) ? seen.high : seen.low;
    if (!isfinite(*stray))
        return false;
    if (kn_scale_is_declared(settings))
        *scale = (kn_range){(float)settings->value_low, (float)settings->value_high};
    else if (seen.low >= -KN_SMALL_VALUE && seen.high <= KN_SMALL_VALUE)
        *scale = scale_of_small(seen, type, settings->threshold);
    else if (type.size == 2 && type.kind != 'f' && seen.low >= 0)
        *scale = scale_of_depth(kn_depth_of((uint32_t)seen.high));
    else {
        *scale = byte_scale;
        *stray = is_near_bytes(seen.low) ? seen.high : seen.low;
        return is_near_bytes(*stray);
    }
    return true;
}

/* Along or across a stroke neighbours are alike, and in noise they differ as much as any two. */
static bool is_noise(const float *values, size_t count, size_t width, float peak) {
    float sum = 0, spread = 0, across = 0, down = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    for (size_t i = 0; i < count; i++) {
        spread += fabsf(values[i] - sum / (float)count);
        across += i % width ? fabsf(values[i] - values[i - 1]) : 0;
        down += i >= width ? fabsf(values[i] - values[i - width]) : 0;
    }
    bool is_a_speck = spread < 4 * peak;
    return is_a_speck || KN_MIN(across, down) >= ROUGHEST_INK * spread;
}

bool kn_scale_of_frame(const float *values, size_t count, size_t width, kn_dtype type,
                       const kn_array_settings *settings, kn_range *scale, float *stray) {
    if (!kn_scale_find(kn_range_of(values, count), type, settings, scale, stray))
        return false;
    bool stretches_counts = !kn_scale_is_declared(settings) && scale->low == 0 && scale->high > 1 &&
                            scale->high <= KN_SMALL_VALUE;
    if (stretches_counts && is_noise(values, count, width, scale->high))
        *scale = byte_scale;
    else if (stretches_counts && count == COUNTED_PIXELS && 4 * scale->high > 3 * KN_SMALL_VALUE)
        scale->high = KN_SMALL_VALUE;
    return true;
}

#define ADVICE(option)                                                                             \
    "pixels are numbers from 0 to 255, 0 to 1 or -1 to 1; name any other range, as in " option

const char *kn_scale_advice(float stray, const kn_array_settings *settings) {
    static const char *const advice[] = {[KN_SPELL_FLAG] = ADVICE("--value-range 0,1023"),
                                         [KN_SPELL_KEYWORD] = ADVICE("value_range=(0, 1023)"),
                                         [KN_SPELL_JSON] = ADVICE("\"value_range\": [0, 1023]")};
    return isfinite(stray) ? advice[settings->spelling]
                           : "pixels are numbers, and never NaN or infinity";
}

void kn_scale_apply(kn_range scale, const float *values, size_t count, uint8_t *bytes) {
    const float gain = UINT8_MAX / (scale.high - scale.low);
    for (size_t i = 0; i < count; i++) {
        float byte = (values[i] - scale.low) * gain + 0.5F;
        /* Clamped as integers, which vectorises. Positive floats have the order of their bits. */
        const int32_t white = 0x437F0000;
        int32_t bits;
        memcpy(&bits, &byte, sizeof bits);
        bits = kn_clamp(bits, 0, white);
        memcpy(&byte, &bits, sizeof byte);
        bytes[i] = (uint8_t)(int32_t)byte;
    }
}
