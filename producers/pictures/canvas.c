#include "producers/pictures/canvas.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/arrays/scale.h"
#include "producers/io/bytes.h"
#include "producers/pictures/stretch.h"

#define LIGHT_INK 160
#define TILE 64 /* pixels a side that are turned together, for the cache */

typedef struct layout {
    uint8_t size, red, green, blue, alpha; /* an `alpha` of 0 is none */
} layout;

static const layout layouts[] = {
    [KN_PIXELS_GREY] = {1, 0, 0, 0, 0}, [KN_PIXELS_RGB] = {3, 0, 1, 2, 0},
    [KN_PIXELS_BGR] = {3, 2, 1, 0, 0},  [KN_PIXELS_RGBA] = {4, 0, 1, 2, 3},
    [KN_PIXELS_BGRA] = {4, 2, 1, 0, 3}, [KN_PIXELS_GREY_ALPHA] = {2, 0, 0, 0, 1}};

uint32_t kn_pixel_size(uint32_t format) {
    return format < KN_COUNT(layouts) ? layouts[format].size : 0;
}

kn_status kn_picture_check_size(const char *name, uint64_t width, uint64_t height,
                                uint64_t max_pixels, kn_error *error) {
    uint64_t limit = max_pixels ? KN_MIN(max_pixels, KN_MAX_PICTURE_PIXELS) : KN_MAX_PICTURE_PIXELS;
    if (!width || !height)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s: is %" PRIu64 "x%" PRIu64 ", and so has no pixels",
                       name, width, height);
    if (KN_MAX(width, height) > KN_MAX_PICTURE_SIDE || width * height > limit)
        return KN_FAIL(error, KN_ERR_LIMIT,
                       "%s: is %" PRIu64 "x%" PRIu64 "; a picture may have %" PRIu64
                       " pixels, and %d on a side",
                       name, width, height, limit, KN_MAX_PICTURE_SIDE);
    return KN_OK;
}

kn_status kn_canvas_begin(kn_canvas *canvas, uint64_t width, uint64_t height, bool has_alpha,
                          kn_error *error) {
    kn_picture *picture = canvas->picture;
    KN_TRY(kn_picture_check_size(canvas->name, width, height, picture->max_pixels, error));
    size_t area = (size_t)(width * height);
    if (area > picture->capacity) {
        kn_picture_clear(picture);
        picture->pixels = malloc(area);
        picture->capacity = picture->pixels ? area : 0;
    }
    picture->width = (uint32_t)width;
    picture->height = (uint32_t)height;
    free(canvas->row);
    free(canvas->alpha);
    canvas->row = malloc(8 * (size_t)width);
    canvas->alpha = has_alpha ? malloc(area) : NULL;
    if (!picture->pixels || !canvas->row || (has_alpha && !canvas->alpha))
        return KN_FAIL_MEMORY(error, canvas->name);
    return KN_OK;
}

void kn_canvas_put(kn_canvas *canvas, uint32_t y, uint32_t x, uint32_t step, const uint8_t *pixels,
                   kn_pixel_format format) {
    const layout from = layouts[format];
    const size_t width = canvas->picture->width;
    uint8_t *grey = canvas->picture->pixels + y * width;
    if (format == KN_PIXELS_GREY && step == 1) {
        memcpy(grey + x, pixels, width - x);
        return;
    }
    const uint8_t *pixel = pixels;
    for (size_t i = x; i < width; i += step, pixel += from.size)
        grey[i] = kn_luma(pixel[from.red], pixel[from.green], pixel[from.blue]);
    for (size_t i = x; canvas->alpha && i < width; i += step, pixels += from.size)
        canvas->alpha[y * width + i] = pixels[from.alpha];
}

kn_status kn_canvas_deepen(kn_canvas *canvas, kn_error *error) {
    const kn_picture *picture = canvas->picture;
    canvas->deep = calloc((size_t)picture->width * picture->height, sizeof *canvas->deep);
    return canvas->deep ? KN_OK : KN_FAIL_MEMORY(error, canvas->name);
}

static uint32_t sample_at(const uint8_t *pixel, size_t channel, bool is_big_endian) {
    return (uint32_t)kn_number_at(pixel + 2 * channel, 2, is_big_endian);
}

void kn_canvas_put_deep(kn_canvas *canvas, uint32_t y, uint32_t x, uint32_t step,
                        const uint8_t *pixels, kn_pixel_format format, bool is_big_endian) {
    const layout from = layouts[format];
    const size_t width = canvas->picture->width;
    for (size_t i = y * width + x; i < (y + 1) * width;
         i += step, pixels += 2 * (size_t)from.size) {
        canvas->deep[i] = kn_deep_luma(sample_at(pixels, from.red, is_big_endian),
                                       sample_at(pixels, from.green, is_big_endian),
                                       sample_at(pixels, from.blue, is_big_endian));
        if (canvas->alpha)
            canvas->alpha[i] = kn_byte_of_sample(sample_at(pixels, from.alpha, is_big_endian), 16);
    }
}

static void narrow(const kn_canvas *canvas, size_t area) {
    uint16_t highest = 0;
    for (size_t i = 0; !canvas->depth && i < area; i++)
        highest = KN_MAX(highest, canvas->deep[i]);
    uint32_t depth = canvas->depth ? canvas->depth : kn_depth_of(highest);
    for (size_t i = 0; i < area; i++)
        canvas->picture->pixels[i] = kn_byte_of_sample(canvas->deep[i], depth);
}

/* Light strokes on a clear ground would vanish on white. */
static void flatten(uint8_t *grey, const uint8_t *alpha, size_t area) {
    uint64_t cover = 0, light = 0;
    for (size_t i = 0; i < area; i++) {
        cover += alpha[i];
        light += (uint32_t)alpha[i] * grey[i];
    }
    bool is_light_ink = 2 * cover < 255 * (uint64_t)area && light > LIGHT_INK * cover;
    uint32_t ground = is_light_ink ? 0 : 255;
    for (size_t i = 0; i < area; i++)
        grey[i] = (uint8_t)((grey[i] * alpha[i] + ground * (255u - alpha[i]) + 127) / 255);
}

/* Upright pixel (x, y) is from[x * across + y * down]. */
static void copy_turned(kn_picture *to, const uint8_t *from, ptrdiff_t across, ptrdiff_t down) {
    const ptrdiff_t width = to->width, height = to->height;
    uint8_t *pixels = to->pixels;
    for (ptrdiff_t top = 0; top < height; top += TILE)
        for (ptrdiff_t left = 0; left < width; left += TILE)
            for (ptrdiff_t y = top; y < KN_MIN(top + TILE, height); y++)
                for (ptrdiff_t x = left; x < KN_MIN(left + TILE, width); x++)
                    pixels[y * width + x] = from[x * across + y * down];
}

static kn_status turn(kn_canvas *canvas, kn_error *error) {
    kn_picture *picture = canvas->picture, stored = *picture;
    uint32_t code = canvas->orientation;
    bool transposed = code >= 5, from_right = code == 2 || code == 3 || code >= 7;
    bool from_bottom = code == 3 || code == 4 || code == 6 || code == 7;
    ptrdiff_t width = stored.width, area = width * stored.height;
    uint8_t *upright = malloc((size_t)area);
    if (!upright)
        return KN_FAIL_MEMORY(error, canvas->name);
    *picture =
        (kn_picture){upright, transposed ? stored.height : stored.width,
                     transposed ? stored.width : stored.height, stored.max_pixels, (size_t)area};
    ptrdiff_t column = from_right ? -1 : 1, row = from_bottom ? -width : width;
    ptrdiff_t corner = (from_right ? width - 1 : 0) + (from_bottom ? area - width : 0);
    copy_turned(picture, stored.pixels + corner, transposed ? row : column,
                transposed ? column : row);
    free(stored.pixels);
    return KN_OK;
}

kn_status kn_canvas_end(kn_canvas *canvas, kn_status status, kn_error *error) {
    kn_picture *picture = canvas->picture;
    if (status == KN_OK && canvas->deep)
        narrow(canvas, (size_t)picture->width * picture->height);
    free(canvas->deep);
    if (status == KN_OK && canvas->alpha)
        flatten(picture->pixels, canvas->alpha, (size_t)picture->width * picture->height);
    free(canvas->alpha);
    free(canvas->row);
    if (status == KN_OK)
        status = kn_picture_stretch(picture, canvas->pixel_aspect, canvas->name, error);
    if (status == KN_OK && canvas->orientation >= 2 && canvas->orientation <= 8)
        status = turn(canvas, error);
    if (status != KN_OK)
        picture->width = picture->height = 0;
    return status;
}

uint32_t kn_exif_orientation(const uint8_t *tiff, size_t size) {
    enum { ENTRY = 12, ORIENTATION = 0x112, LONG = 4 };
    bool big = KN_STARTS_WITH(tiff, size, "MM\0*");
    if (size < 8 || !(big || KN_STARTS_WITH(tiff, size, "II*\0")))
        return 0;
    uint64_t at = kn_number_at(tiff + 4, 4, big);
    uint64_t entries = at + 2 <= size ? kn_number_at(tiff + at, 2, big) : 0;
    for (at += 2; entries && at + ENTRY <= size; entries--, at += ENTRY) {
        size_t bytes = kn_number_at(tiff + at + 2, 2, big) == LONG ? 4 : 2;
        if (kn_number_at(tiff + at, 2, big) == ORIENTATION)
            return (uint32_t)kn_number_at(tiff + at + 8, bytes, big);
    }
    return 0;
}
