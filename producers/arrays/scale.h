/* Which values are black and white, as one frame or picture shows it. */
#ifndef KN_PRODUCERS_ARRAYS_SCALE_H
#define KN_PRODUCERS_ARRAYS_SCALE_H

#include "kenyon/array.h"
#include "producers/arrays/dtype.h"

/* Values up to this are not on the scale of bytes. */
#define KN_SMALL_VALUE 16

/* The values that become 0 and 255. */
typedef struct kn_range {
    float low, high;
} kn_range;

/* The lowest and the highest. If any is NaN, so is one of the two. */
kn_range kn_range_of(const float *values, size_t count);

/* For values that span `seen`. False if they are on no known scale; `*stray` is then the cause. */
bool kn_scale_find(kn_range seen, kn_dtype type, const kn_array_settings *settings, kn_range *scale,
                   float *stray);

/* The same for a frame's values, in rows of `width`. A blank frame's noise is not stretched. */
bool kn_scale_of_frame(const float *values, size_t count, size_t width, kn_dtype type,
                       const kn_array_settings *settings, kn_range *scale, float *stray);

/* Says what pixels may be, after the naming of a stray one. */
const char *kn_scale_advice(float stray, const kn_array_settings *settings);

void kn_scale_apply(kn_range scale, const float *values, size_t count, uint8_t *bytes);

/* The bits in use, 8 to 14 or else 16, in 16-bit samples that reach `highest`. */
uint32_t kn_depth_of(uint32_t highest);

static inline uint8_t kn_byte_of_sample(uint32_t sample, uint32_t depth) {
    uint32_t byte = depth == 16 ? (sample + 128) / 257 : sample >> (depth - 8);
    return (uint8_t)(byte < UINT8_MAX ? byte : UINT8_MAX);
}

/* ITU-R 601 weights. */
static inline float kn_grey_of(double red, double green, double blue) {
    return (float)(0.299 * red + 0.587 * green + 0.114 * blue);
}

static inline bool kn_scale_is_declared(const kn_array_settings *settings) {
    return settings->value_low != 0 || settings->value_high != 0;
}

#endif
