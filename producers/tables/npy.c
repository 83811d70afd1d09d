/* The header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (9, 784)} */
#include "producers/tables/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/io/bytes.h"

#define MAX_STRING 4096 /* bytes in an element */

static const char *value_of(const char *header, const char *key) {
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " ") : "";
}

static bool read_type(kn_npy *array, const char *text) {
    if (strlen(text) < 5 || !strchr("'\"", text[0]) || !strchr("<>|=", text[1]))
        return false;
    unsigned long count = strtoul(text + 3, NULL, 10);
    array->is_big_endian = text[1] == '>';
    array->type = text[2];
    array->size = KN_MIN(count, MAX_STRING + 1) * (array->type == 'U' ? 4 : 1);
    if (array->type == 'S' || array->type == 'U')
        return count && array->size <= MAX_STRING;
    bool is_usual = count == 2 || count == 4 || count == 8 || (count == 1 && array->type != 'f');
    return is_usual && strchr("buif", array->type);
}

static bool read_shape(kn_npy *array, const char *at) {
    size_t used = 0;
    uint64_t bytes = array->size;
    array->elements = 1;
    if (*at != '(')
        return false;
    for (at++; isdigit((unsigned char)*(at += strspn(at, " ,L")));) {
        char *end;
        uint64_t length = strtoull(at, &end, 10);
        if (array->rank == KN_NPY_MAX_RANK || __builtin_mul_overflow(bytes, length, &bytes))
            return false;
        used += (size_t)snprintf(array->shape_text + used, sizeof array->shape_text - used,
                                 "%s%" PRIu64, used ? " x " : "", length);
        array->elements *= array->shape[array->rank++] = length;
        at = end;
    }
    return *at == ')';
}

static kn_status refuse_header(const kn_npy *array, kn_error *error) {
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "%s: has a damaged NumPy header, or one of over %d bytes or %d axes",
                   array->name, KN_NPY_MAX_HEADER, KN_NPY_MAX_RANK);
}

kn_status kn_npy_open(kn_npy *array, kn_content *content, uint64_t offset, const char *member,
                      kn_error *error) {
    enum { VERSION = 6, LENGTH = 8 };
    *array = (kn_npy){.content = content};
    snprintf(array->name, sizeof array->name, member ? "%.240s (%.64s)" : "%.300s%s", content->name,
             member ? member : "");
    uint8_t start[LENGTH + 4];
    char header[KN_NPY_MAX_HEADER + 1] = "";
    KN_TRY(kn_content_read(content, offset, start, sizeof start, error));
    size_t field = start[VERSION] == 1 ? 2 : 4, length = kn_number_at(start + LENGTH, field, false);
    if (!KN_STARTS_WITH(start, sizeof start, "\x93NUMPY") || length > KN_NPY_MAX_HEADER)
        return refuse_header(array, error);
    KN_TRY(kn_content_read(content, offset + LENGTH + field, (uint8_t *)header, length, error));
    array->offset = offset + LENGTH + field + length;
    array->is_fortran = *value_of(header, "fortran_order") == 'T';
    const char *type = value_of(header, "descr");
    if (*type && !read_type(array, type))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: holds the type %.*s; only plain numbers and strings of up to %d bytes "
                       "are read, never pickled objects",
                       array->name, (int)KN_MIN(strcspn(type, ","), 20), type, MAX_STRING);
    return *type && read_shape(array, value_of(header, "shape")) ? KN_OK
                                                                 : refuse_header(array, error);
}

kn_status kn_npy_check_length(const kn_npy *array, uint64_t end, kn_error *error) {
    if (end >= array->offset && (end - array->offset) / array->size >= array->elements)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: is cut off: its header claims the shape %s",
                   array->name, array->shape_text);
}

bool kn_npy_is_list(const kn_npy *array) {
    return array->rank == 1 || (array->rank == 2 && array->shape[1] == 1);
}

bool kn_npy_may_be_labels(const kn_npy *array) {
    return array->rank == 1 || (array->rank == 2 && array->shape[1] < KN_MIN_SIDE * KN_MIN_SIDE);
}

double kn_npy_number(const kn_npy *array, const uint8_t *element) {
    return kn_dtype_number(kn_npy_dtype(array), element);
}

static kn_status open_whole(kn_npy *array, kn_content *file, kn_error *error) {
    uint64_t size;
    KN_TRY(kn_npy_open(array, file, 0, NULL, error));
    if (file->copies)
        KN_TRY(kn_content_check_size(file->name, array->elements * array->size, error));
    KN_TRY(kn_content_measure(file, &size, error));
    return kn_npy_check_length(array, size, error);
}

kn_status kn_npy_store(kn_store *store, kn_error *error) {
    kn_npy array;
    KN_TRY(open_whole(&array, &store->file, error));
    return kn_npy_store_frames(&array, store, error);
}

kn_status kn_npy_labels(kn_labels *labels, kn_content *file, kn_error *error) {
    kn_npy array;
    KN_TRY(open_whole(&array, file, error));
    return kn_npy_append_labels(&array, labels, error);
}
