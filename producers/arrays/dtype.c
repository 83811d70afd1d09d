#include "producers/arrays/dtype.h"

#include <math.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/io/bytes.h"

static const struct {
    const char *name, *code;
} known[] = {{"uint8", "u1"}, {"float32", "f4"}, {"float64", "f8"}, {"float16", "f2"},
             {"bool", "b1"},  {"uint16", "u2"},  {"uint32", "u4"},  {"uint64", "u8"},
             {"int8", "i1"},  {"int16", "i2"},   {"int32", "i4"},   {"int64", "i8"}};

kn_status kn_dtype_parse(const char *name, kn_dtype *type, kn_error *error) {
    const char *code = name + (*name && strchr("<>|=", *name));
    for (size_t i = 0; i < KN_COUNT(known); i++) {
        if (strcmp(name, known[i].name) != 0 && strcmp(code, known[i].code) != 0)
            continue;
        *type = (kn_dtype){known[i].code[0], (uint8_t)(known[i].code[1] - '0'), *name == '>'};
        return KN_OK;
    }
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "unknown dtype '%.32s': pixels are bool, int8 to int64, uint8 to uint64, or "
                   "float16 to float64",
                   name);
}

static float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Moved to a float's places, a half's bits are its value over 2^112, subnormal ones too. */
static float from_half(uint32_t bits) {
    float value = float_of((bits & 0x8000) << 16 | (bits & 0x7FFF) << 13) * 0x1p112F;
    return (bits & 0x7C00) == 0x7C00 ? NAN : value;
}

double kn_dtype_number(kn_dtype type, const uint8_t *element) {
    uint64_t bits = kn_number_at(element, type.size, type.is_big_endian);
    uint64_t top = UINT64_C(1) << ((8u * type.size - 1) % 64);
    if (type.kind == 'i')
        return (double)(int64_t)((bits ^ top) - top);
    if (type.kind != 'f')
        return type.kind == 'b' ? bits != 0 : (double)bits;
    double wide;
    memcpy(&wide, &bits, sizeof wide);
    return type.size == 2   ? from_half((uint32_t)bits)
           : type.size == 4 ? float_of((uint32_t)bits)
                            : wide;
}

/* A loop that the compiler can vectorise. */
#define LOAD_ALL(type, expression)                                                                 \
    for (size_t i = 0; i < count; i++) {                                                           \
        type element;                                                                              \
        memcpy(&element, first + i * sizeof element, sizeof element);                              \
        values[i] = (float)(expression);                                                           \
    }

/* The usual types, little-endian and without gaps. False for another. */
static bool load_usual(kn_dtype type, const uint8_t *first, size_t count, float *values) {
    if (type.kind == 'f' && type.size == 4)
        memcpy(values, first, count * sizeof *values);
    else if (type.kind == 'f' && type.size == 8)
        LOAD_ALL(double, element)
    else if (type.kind == 'f')
        LOAD_ALL(uint16_t, from_half(element))
    else if (type.kind == 'b')
        LOAD_ALL(uint8_t, element != 0)
    else if (type.kind == 'u' && type.size == 1)
        LOAD_ALL(uint8_t, element)
    else if (type.kind == 'u' && type.size == 2)
        LOAD_ALL(uint16_t, element)
    else if (type.kind == 'i' && type.size == 4)
        LOAD_ALL(int32_t, element)
    else if (type.kind == 'i' && type.size == 8)
        LOAD_ALL(int64_t, element)
    else
        return false;
    return true;
}

void kn_dtype_load(kn_dtype type, const uint8_t *first, ptrdiff_t stride, size_t count,
                   float *values) {
    enum { GATHERED = 256 };
    uint8_t gathered[GATHERED * sizeof(double)];
    if (stride == type.size && !type.is_big_endian && load_usual(type, first, count, values))
        return;
    for (size_t done = 0; done < count; done += GATHERED) {
        size_t part = KN_MIN(count - done, GATHERED);
        for (size_t byte = 0; byte < type.size; byte++) {
            const uint8_t *from = first + (type.is_big_endian ? type.size - 1 - byte : byte);
            for (size_t i = 0; i < part; i++)
                gathered[i * type.size + byte] = from[(ptrdiff_t)(done + i) * stride];
        }
        if (load_usual(type, gathered, part, values + done))
            continue;
        for (size_t i = 0; i < part; i++)
            values[done + i] = (float)kn_dtype_number((kn_dtype){type.kind, type.size, false},
                                                      gathered + i * type.size);
    }
}
