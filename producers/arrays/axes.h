/* Which of an array's axes count its frames, and which are their rows, columns and colours. */
#ifndef KN_PRODUCERS_ARRAYS_AXES_H
#define KN_PRODUCERS_ARRAYS_AXES_H

#include <stdbool.h>

#include "kenyon/array.h"

#define KN_MAX_ARRAY_SIDE 256

typedef struct kn_axis {
    size_t length;
    ptrdiff_t stride;
} kn_axis;

/* An axis that the array lacks has the length 1. A flat row has only `across`. */
typedef struct kn_axes {
    kn_axis frames, down, across, colours;
} kn_axes;

/* `all` gets the array's axes, with strides in bytes. */
void kn_axes_list(const kn_ndarray *array, size_t element_size, kn_axis all[KN_MAX_RANK]);

/* Sets all but `frames` from one frame's axes: a flat row, or a grid with three colours first or
 * last or none. Axes of length 1 say nothing. False for any other shape. */
bool kn_axes_of_frame(const kn_axis *all, size_t rank, kn_axes *axes);

/* True if the array is many frames of this size, or one. A flat row is then cut into a grid. */
bool kn_axes_find(const kn_axis *all, size_t rank, size_t width, size_t height, kn_axes *axes);

static inline void kn_axes_transpose(kn_axes *axes) {
    kn_axis down = axes->down;
    axes->down = axes->across;
    axes->across = down;
}

#endif
