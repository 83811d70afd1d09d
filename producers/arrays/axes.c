#include "producers/arrays/axes.h"

static const kn_axis lacking = {1, 0};

void kn_axes_list(const kn_ndarray *array, size_t element_size, kn_axis all[KN_MAX_RANK]) {
    size_t stride = element_size;
    for (size_t i = array->rank; i--; stride *= array->shape[i])
        all[i] = (kn_axis){array->shape[i], array->strides ? array->strides[i] : (ptrdiff_t)stride};
}

bool kn_axes_of_frame(const kn_axis *all, size_t rank, kn_axes *axes) {
    kn_axis telling[KN_MAX_RANK] = {0}, *sides = telling;
    size_t count = 0;
    for (size_t i = 0; i < rank; i++)
        if (all[i].length != 1)
            telling[count++] = all[i];
    axes->colours = lacking;
    if (count == 3 && (telling[0].length == 3 || telling[2].length == 3)) {
        axes->colours = telling[2].length == 3 ? telling[2] : *sides++;
        count--;
    }
    axes->down = count >= 2 ? sides[0] : lacking;
    axes->across = count ? sides[count - 1] : lacking;
    return count == 1 || count == 2;
}

static bool fit_frame(const kn_axis *all, size_t rank, size_t width, size_t height, kn_axes *axes) {
    if (!kn_axes_of_frame(all, rank, axes))
        return false;
    if (axes->down.length == 1 && axes->across.length == width * height) {
        axes->down = (kn_axis){height, axes->across.stride * (ptrdiff_t)width};
        axes->across.length = width;
    }
    return axes->down.length == height && axes->across.length == width;
}

bool kn_axes_find(const kn_axis *all, size_t rank, size_t width, size_t height, kn_axes *axes) {
    if (rank && fit_frame(all + 1, rank - 1, width, height, axes)) {
        axes->frames = all[0];
        return true;
    }
    axes->frames = lacking;
    /* One frame in colour is a picture. */
    return fit_frame(all, rank, width, height, axes) && axes->colours.length == 1;
}
