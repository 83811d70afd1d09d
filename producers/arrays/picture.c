/* An array as one picture, whose values are scaled as a frame's are. */
#include <math.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/arrays/array.h"
#include "producers/arrays/scale.h"
#include "producers/pictures/canvas.h"

typedef struct picture_array {
    const uint8_t *elements;
    kn_dtype type;
    kn_axes axes;
    kn_array_settings settings;
    kn_pixel_format format;
} picture_array;

static size_t row_length(const picture_array *p) {
    return p->axes.across.length * p->axes.colours.length;
}

static bool has_packed_rows(const picture_array *p) {
    const kn_axes *axes = &p->axes;
    return (axes->colours.length == 1 || axes->colours.stride == p->type.size) &&
           axes->across.stride == (ptrdiff_t)(axes->colours.length * p->type.size);
}

static const uint8_t *row_at(const picture_array *p, size_t y) {
    return p->elements + (ptrdiff_t)y * p->axes.down.stride;
}

/* `values` has room for two rows. */
static void load_row(const picture_array *p, size_t y, float *values) {
    const kn_axis across = p->axes.across, colours = p->axes.colours;
    if (has_packed_rows(p)) {
        kn_dtype_load(p->type, row_at(p, y), p->type.size, row_length(p), values);
        return;
    }
    float *plane = values + row_length(p);
    for (size_t i = 0; i < colours.length; i++) {
        kn_dtype_load(p->type, row_at(p, y) + (ptrdiff_t)i * colours.stride, across.stride,
                      across.length, plane);
        for (size_t x = 0; x < across.length; x++)
            values[x * colours.length + i] = plane[x];
    }
}

/* True for bytes that the library's pictures take as they lie. */
static bool is_ready(const picture_array *p) {
    if (!kn_dtype_is_byte(p->type) || !has_packed_rows(p) || kn_scale_is_declared(&p->settings))
        return false;
    uint8_t bits = 0;
    for (size_t y = 0; bits <= 1 && y < p->axes.down.length; y++)
        for (size_t i = 0; i < row_length(p); i++)
            bits |= row_at(p, y)[i];
    return bits != 1;
}

static kn_status find_scale(const picture_array *p, float *values, kn_range *scale,
                            kn_error *error) {
    kn_range seen = {INFINITY, -INFINITY};
    for (size_t y = 0; y < p->axes.down.length; y++) {
        load_row(p, y, values);
        kn_range row = kn_range_of(values, row_length(p));
        float ends[] = {row.low, row.high, y ? seen.low : row.low, y ? seen.high : row.high};
        seen = kn_range_of(ends, KN_COUNT(ends));
    }
    /* A camera's picture in the dark is not stretched, as its noise would become ink. */
    if (kn_dtype_is_byte(p->type) && seen.high > 1)
        seen.high = UINT8_MAX;
    float stray;
    if (kn_scale_find(seen, p->type, &p->settings, scale, &stray))
        return KN_OK;
    return KN_FAIL(error, KN_ERR_ARGUMENT, "the picture holds %g; %s", stray,
                   kn_scale_advice(stray, &p->settings));
}

static kn_status put_rows(const picture_array *p, kn_canvas *canvas, float *values,
                          kn_error *error) {
    kn_range scale;
    KN_TRY(find_scale(p, values, &scale, error));
    for (uint32_t y = 0; y < p->axes.down.length; y++) {
        load_row(p, y, values);
        kn_scale_apply(scale, values, row_length(p), canvas->row);
        kn_canvas_put(canvas, y, 0, 1, canvas->row, p->format);
    }
    return KN_OK;
}

static kn_status paint(const picture_array *p, kn_canvas *canvas, kn_error *error) {
    const kn_axes *axes = &p->axes;
    KN_TRY(kn_canvas_begin(canvas, axes->across.length, axes->down.length,
                           axes->colours.length % 2 == 0, error));
    if (is_ready(p)) {
        for (uint32_t y = 0; y < axes->down.length; y++)
            kn_canvas_put(canvas, y, 0, 1, row_at(p, y), p->format);
        return KN_OK;
    }
    float *values = calloc(2 * row_length(p), sizeof *values);
    kn_status status =
        values ? put_rows(p, canvas, values, error) : KN_FAIL_MEMORY(error, canvas->name);
    free(values);
    return status;
}

static kn_status plan(picture_array *p, const kn_ndarray *array, const kn_array_settings *settings,
                      kn_error *error) {
    static const kn_pixel_format formats[][2] = {{KN_PIXELS_GREY, KN_PIXELS_GREY},
                                                 {KN_PIXELS_GREY_ALPHA, KN_PIXELS_GREY_ALPHA},
                                                 {KN_PIXELS_RGB, KN_PIXELS_BGR},
                                                 {KN_PIXELS_RGBA, KN_PIXELS_BGRA}};
    kn_axis all[KN_MAX_RANK] = {[2] = {1, 0}};
    KN_TRY(kn_array_settings_take(&p->settings, settings, error));
    KN_TRY(kn_array_describe(array, &p->type, all, error));
    if (array->rank < 2 || array->rank > 3 || !all[2].length || all[2].length > KN_COUNT(formats))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "a picture has the shape (height, width), or 1 to 4 channels last, not %s",
                       kn_shape_text_of(array).text);
    p->elements = array->elements;
    p->axes = (kn_axes){.down = all[0], .across = all[1], .colours = all[2]};
    p->format = formats[all[2].length - 1][p->settings.bgr != 0];
    if (p->settings.transpose == KN_TRANSPOSE_YES)
        kn_axes_transpose(&p->axes);
    return KN_OK;
}

kn_status kn_array_to_picture(const kn_ndarray *array, const kn_array_settings *settings,
                              kn_picture *picture, kn_error *error) {
    picture_array p;
    kn_canvas canvas = {.picture = picture, .name = "the picture"};
    kn_status status = plan(&p, array, settings, error);
    return kn_canvas_end(&canvas, status == KN_OK ? paint(&p, &canvas, error) : status, error);
}
