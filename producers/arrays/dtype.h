/* NumPy's types of number, and their elements as floats. */
#ifndef KN_PRODUCERS_ARRAYS_DTYPE_H
#define KN_PRODUCERS_ARRAYS_DTYPE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kenyon/status.h"

typedef struct kn_dtype {
    char kind;    /* NumPy's letter: b, u, i or f */
    uint8_t size; /* in bytes */
    bool is_big_endian;
} kn_dtype;

#define KN_DTYPE_BYTE ((kn_dtype){'u', 1, false})

static inline bool kn_dtype_is_byte(kn_dtype type) {
    return type.kind == 'u' && type.size == 1;
}

/* From a name such as "float32", or a code such as "<f4". */
kn_status kn_dtype_parse(const char *name, kn_dtype *type, kn_error *error);

double kn_dtype_number(kn_dtype type, const uint8_t *element);

/* `count` elements that lie `stride` bytes apart. */
void kn_dtype_load(kn_dtype type, const uint8_t *first, ptrdiff_t stride, size_t count,
                   float *values);

#endif
