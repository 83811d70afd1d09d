#include "net/wire/ndarray.h"

#include <string.h>

#include "base/arith.h"
#include "base/error.h"

static kn_status read_shape(const json_t *header, kn_sent_array *sent, double *elements,
                            kn_error *error) {
    const json_t *shape = json_object_get(header, "shape");
    size_t rank = sent->array.rank = json_array_size(shape);
    bool is_valid = rank >= 1 && rank <= KN_MAX_RANK;
    *elements = 1;
    for (size_t i = 0; is_valid && i < rank; i++) {
        const json_t *side = json_array_get(shape, i);
        is_valid = json_is_integer(side) && json_integer_value(side) >= 0 &&
                   json_integer_value(side) <= INT32_MAX;
        sent->shape[i] = (size_t)json_integer_value(side);
        *elements *= (double)sent->shape[i];
    }
    if (!is_valid)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "the shape must be a list of 1 to %d whole numbers, none negative",
                       KN_MAX_RANK);
    return KN_OK;
}

kn_status kn_ndarray_read(const json_t *header, kn_view payload, kn_sent_array *sent,
                          kn_error *error) {
    const char *dtype = json_string_value(json_object_get(header, "dtype"));
    if (!dtype)
        return KN_FAIL(error, KN_ERR_FORMAT, "a header with a shape needs a dtype, such as uint8");
    sent->array = (kn_ndarray){.elements = payload.data, .dtype = dtype, .shape = sent->shape};
    double elements;
    KN_TRY(read_shape(header, sent, &elements, error));
    KN_TRY(kn_array_describe(&sent->array, &sent->type, sent->axes, error));
    double size = elements * sent->type.size;
    if (size != (double)payload.size)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "that shape of %s takes %.0f bytes, but the payload has %zu", dtype, size,
                       payload.size);
    return KN_OK;
}

/* Sets `*place` to that of the key's value among the names, if the header has the key. */
static bool read_choice(const json_t *header, const char *key, const char *const *names,
                        uint32_t *place) {
    const json_t *value = json_object_get(header, key);
    for (uint32_t i = 0; json_is_string(value) && names[i]; i++)
        if (strcmp(json_string_value(value), names[i]) == 0) {
            *place = i;
            return true;
        }
    return !value;
}

static bool read_range(const json_t *header, kn_array_settings *settings) {
    const json_t *range = json_object_get(header, "value_range");
    const json_t *low = json_array_get(range, 0), *high = json_array_get(range, 1);
    settings->value_low = json_number_value(low);
    settings->value_high = json_number_value(high);
    return !range || (json_array_size(range) == 2 && json_is_number(low) && json_is_number(high) &&
                      settings->value_low < settings->value_high);
}

kn_status kn_ndarray_read_settings(const json_t *header, kn_array_settings *settings,
                                   kn_error *error) {
    static const char *const inks[] = {"auto", "light", "dark", NULL};
    static const char *const orders[] = {"rgb", "bgr", NULL};
    const json_t *transpose = json_object_get(header, "transpose");
    kn_array_settings asked = *settings;
    if (!read_choice(header, "ink", inks, &asked.ink))
        return KN_FAIL(error, KN_ERR_FORMAT, "ink must be \"auto\", \"light\" or \"dark\"");
    if (!read_choice(header, "channels", orders, &asked.bgr))
        return KN_FAIL(error, KN_ERR_FORMAT, "channels must be \"bgr\" or \"rgb\"");
    if (!read_range(header, &asked))
        return KN_FAIL(error, KN_ERR_FORMAT, "value_range must be two numbers, the lower first");
    if (transpose && !json_is_boolean(transpose))
        return KN_FAIL(error, KN_ERR_FORMAT, "transpose must be true or false");
    if (transpose)
        asked.transpose = json_is_true(transpose) ? KN_TRANSPOSE_YES : KN_TRANSPOSE_NO;
    return kn_array_settings_take(settings, &asked, error);
}
