#include "net/wire/ndarray.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"

typedef struct dtype {
    const char *name, *code; /* NumPy's two spellings; the code's letter and digit say all */
} dtype;

static const dtype dtypes[] = {
    {"uint8", "|u1"}, {"bool", "|b1"},  {"uint16", "<u2"},  {"int16", "<i2"},
    {"int32", "<i4"}, {"int64", "<i8"}, {"float32", "<f4"}, {"float64", "<f8"},
};

static size_t element_bytes(const dtype *type) {
    return (size_t)(type->code[2] - '0');
}

static kn_status read_dtype(const json_t *header, const dtype **type, kn_error *error) {
    const char *name = json_string_value(json_object_get(header, "dtype"));
    if (!name)
        return KN_FAIL(error, KN_ERR_FORMAT, "a header with a shape needs a dtype, such as uint8");
    for (*type = dtypes; *type < dtypes + KN_COUNT(dtypes); ++*type)
        if (strcmp(name, (*type)->name) == 0 || strcmp(name, (*type)->code) == 0)
            return KN_OK;
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "unknown dtype '%.32s': send uint8, bool, uint16, int16, int32, int64, float32 "
                   "or float64",
                   name);
}

static kn_status read_shape(const json_t *header, kn_ndarray *array, double *elements,
                            kn_error *error) {
    const json_t *shape = json_object_get(header, "shape");
    array->rank = json_array_size(shape);
    bool is_valid = array->rank >= 1 && array->rank <= KN_COUNT(array->shape);
    *elements = 1;
    for (size_t i = 0; is_valid && i < array->rank; i++) {
        const json_t *side = json_array_get(shape, i);
        is_valid = json_is_integer(side) && json_integer_value(side) >= 0 &&
                   json_integer_value(side) <= INT32_MAX;
        array->shape[i] = (size_t)json_integer_value(side);
        *elements *= (double)array->shape[i];
    }
    if (!is_valid)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "the shape must be a list of one to three whole numbers, none negative");
    return KN_OK;
}

static double element_at(const dtype *type, const uint8_t *elements, size_t index) {
    union {
        uint64_t whole;
        int16_t int16;
        int32_t int32;
        int64_t int64;
        float float32;
        double float64;
    } value = {0};
    size_t size = element_bytes(type);
    memcpy(&value, elements + index * size, size);
    switch (type->code[1]) {
    case 'b':
        return value.whole ? UINT8_MAX : 0;
    case 'f':
        return size == sizeof(float) ? value.float32 : value.float64;
    case 'i':
        return size == 2 ? value.int16 : size == 4 ? value.int32 : (double)value.int64;
    default:
        return (double)value.whole;
    }
}

/* Floats that never pass 1 run from 0 to 1. */
static kn_status find_scale(const dtype *type, const uint8_t *elements, size_t count, double *scale,
                            kn_error *error) {
    *scale = type->code[1] == 'f' ? UINT8_MAX : 1;
    for (size_t i = 0; i < count; i++) {
        double value = element_at(type, elements, i);
        if (isnan(value))
            return KN_FAIL(error, KN_ERR_FORMAT, "element %zu is NaN", i);
        if (value < 0 || value > UINT8_MAX)
            return KN_FAIL(error, KN_ERR_FORMAT,
                           "element %zu is %g: pixels run from 0 to 255, or as floats from 0 to 1",
                           i, value);
        if (value > 1)
            *scale = 1;
    }
    return KN_OK;
}

static kn_status convert(const dtype *type, const uint8_t *elements, size_t count, kn_bytes *room,
                         kn_error *error) {
    double scale;
    KN_TRY(find_scale(type, elements, count, &scale, error));
    uint8_t *pixels = kn_bytes_extend(kn_bytes_reset(room), count);
    if (!pixels)
        return KN_FAIL_MEMORY(error, "the pixels");
    for (size_t i = 0; i < count; i++)
        pixels[i] = (uint8_t)lrint(element_at(type, elements, i) * scale);
    return KN_OK;
}

kn_status kn_ndarray_read(const json_t *header, kn_view payload, kn_bytes *room, kn_ndarray *array,
                          kn_error *error) {
    const dtype *type;
    double elements;
    KN_TRY(read_dtype(header, &type, error));
    KN_TRY(read_shape(header, array, &elements, error));
    double size = elements * (double)element_bytes(type);
    if (size != (double)payload.size)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "that shape of %s takes %.0f bytes, but the payload has %zu", type->name,
                       size, payload.size);
    array->pixels = payload.data;
    if (type == &dtypes[0])
        return KN_OK;
    KN_TRY(convert(type, payload.data, (size_t)elements, room, error));
    array->pixels = room->data;
    return KN_OK;
}
