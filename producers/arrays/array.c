#include "producers/arrays/array.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "base/arith.h"
#include "base/sized.h"
#include "kenyon/network.h"
#include "producers/arrays/scale.h"

static const kn_array_settings defaults = {
    .size = sizeof defaults, .width = 28, .height = 28, .threshold = 100};

void kn_array_defaults(kn_array_settings *settings, size_t size) {
    kn_settings_give(settings, size, &defaults, sizeof defaults);
}

static bool is_range(double low, double high) {
    return fabs(low) < FLT_MAX / 2 && fabs(high) < FLT_MAX / 2 &&
           (float)high - (float)low > UINT8_MAX * FLT_MIN;
}

kn_status kn_array_settings_take(kn_array_settings *ours, const kn_array_settings *theirs,
                                 kn_error *error) {
    *ours = defaults;
    KN_TRY(kn_settings_take(ours, sizeof *ours, theirs, error));
    if (ours->ink > KN_INK_DARK || ours->model_ink > KN_INK_DARK ||
        ours->transpose > KN_TRANSPOSE_NO || ours->spelling > KN_SPELL_JSON ||
        ours->threshold > UINT8_MAX)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "ink, model_ink, transpose, spelling or threshold is out of range");
    if (KN_MIN(ours->width, ours->height) < KN_MIN_SIDE ||
        KN_MAX(ours->width, ours->height) > KN_MAX_ARRAY_SIDE)
        return KN_FAIL(error, KN_ERR_LIMIT, "an array's frames have sides of %d to %d, not %ux%u",
                       KN_MIN_SIDE, KN_MAX_ARRAY_SIDE, ours->width, ours->height);
    if (kn_scale_is_declared(ours) && !is_range(ours->value_low, ours->value_high))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "a value range is two finite numbers, the lower first, not %g and %g",
                       ours->value_low, ours->value_high);
    return KN_OK;
}

kn_status kn_array_describe(const kn_ndarray *array, kn_dtype *type, kn_axis all[KN_MAX_RANK],
                            kn_error *error) {
    if (!array || !array->dtype || (array->rank && !array->shape))
        return KN_FAIL(error, KN_ERR_ARGUMENT, "an array needs a dtype and a shape");
    if (array->rank > KN_MAX_RANK)
        return KN_FAIL(error, KN_ERR_LIMIT, "an array may have %d axes, not %zu", KN_MAX_RANK,
                       array->rank);
    KN_TRY(kn_dtype_parse(array->dtype, type, error));
    kn_axes_list(array, type->size, all);
    return KN_OK;
}

kn_shape_text kn_shape_text_of(const kn_ndarray *array) {
    kn_shape_text shape = {"("};
    size_t used = 1;
    for (size_t i = 0; i < array->rank; i++)
        used += (size_t)snprintf(shape.text + used, sizeof shape.text - used, "%s%zu",
                                 i ? ", " : "", array->shape[i]);
    snprintf(shape.text + used, sizeof shape.text - used, "%s)", array->rank == 1 ? "," : "");
    return shape;
}

static kn_status refuse_shape(const kn_ndarray *array, const kn_array_settings *settings,
                              kn_error *error) {
    bool swaps = settings->transpose == KN_TRANSPOSE_YES;
    uint32_t width = settings->width, height = settings->height;
    return KN_FAIL(error, KN_ERR_ARGUMENT,
                   "frames must have the shape (count, %u, %u) or (count, %u), not %s%s",
                   swaps ? width : height, swaps ? height : width, width * height,
                   kn_shape_text_of(array).text,
                   settings->spelling == KN_SPELL_KEYWORD
                       ? "; for a picture of any size use read() or find_digits()"
                       : "");
}

kn_status kn_array_plan(const kn_ndarray *array, const kn_array_settings *settings,
                        kn_conversion *conversion, kn_error *error) {
    kn_array_settings ours;
    kn_dtype type;
    kn_axis all[KN_MAX_RANK];
    KN_TRY(kn_array_settings_take(&ours, settings, error));
    KN_TRY(kn_array_describe(array, &type, all, error));
    if (!kn_conversion_plan(conversion, &ours, type, all, array->rank))
        return refuse_shape(array, &ours, error);
    return KN_OK;
}

kn_status kn_array_to_frames(const kn_ndarray *array, const kn_array_settings *settings,
                             uint8_t *room, kn_array_report *report, size_t size, kn_error *error) {
    kn_conversion conversion;
    KN_TRY(kn_array_plan(array, settings, &conversion, error));
    const kn_array_settings *ours = &conversion.settings;
    kn_array_report found = {.count = conversion.axes.frames.length};
    KN_TRY(kn_convert(&conversion, array->elements, found.count, room, true, &found.frames, error));
    found.warning = kn_finding_warning(kn_survey_finding(&conversion.survey, ours), ours->spelling);
    kn_sized_give(report, size, &found, sizeof found);
    return KN_OK;
}
