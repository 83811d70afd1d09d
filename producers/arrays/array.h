/* Checks what a caller says of an array. */
#ifndef KN_PRODUCERS_ARRAYS_ARRAY_H
#define KN_PRODUCERS_ARRAYS_ARRAY_H

#include "producers/arrays/convert.h"

/* Lays `theirs`, which may be NULL, over the defaults, and checks them. */
kn_status kn_array_settings_take(kn_array_settings *ours, const kn_array_settings *theirs,
                                 kn_error *error);

/* Checks the array's description, and lists its axes. */
kn_status kn_array_describe(const kn_ndarray *array, kn_dtype *type, kn_axis all[KN_MAX_RANK],
                            kn_error *error);

/* Writes the shape as Python would. */
typedef struct kn_shape_text {
    char text[KN_MAX_RANK * 24];
} kn_shape_text;
kn_shape_text kn_shape_text_of(const kn_ndarray *array);

/* Checks the settings, and that the array is frames of their size. It reads no element. */
kn_status kn_array_plan(const kn_ndarray *array, const kn_array_settings *settings,
                        kn_conversion *conversion, kn_error *error);

#endif
