/* What the decoders share: a picture that is filled row by row, then flattened and turned. */
#ifndef KN_PRODUCERS_PICTURES_CANVAS_H
#define KN_PRODUCERS_PICTURES_CANVAS_H

#include <stdbool.h>

#include "kenyon/picture.h"

#define KN_PICTURE_KINDS "JPEG, PNG, TIFF, WebP, HEIC, BMP or PNM"

typedef struct kn_canvas {
    kn_picture *picture;
    const char *name;
    uint8_t *alpha;       /* NULL for an opaque picture */
    uint16_t *deep;       /* the grey of a 16-bit picture, until its depth is known */
    uint8_t *row;         /* room for one row of four 16-bit channels */
    uint32_t depth;       /* the bits that `deep` uses, if the format says; or 0 */
    uint32_t orientation; /* EXIF's 1 to 8; anything else is upright */
    double pixel_aspect;  /* width over height, before it is turned; 0 if unknown */
} kn_canvas;

/* `max_pixels` may be 0, as in a kn_picture. */
kn_status kn_picture_check_size(const char *name, uint64_t width, uint64_t height,
                                uint64_t max_pixels, kn_error *error);

/* Checks the limits, then takes the memory. A second call starts again. */
kn_status kn_canvas_begin(kn_canvas *canvas, uint64_t width, uint64_t height, bool has_alpha,
                          kn_error *error);

/* Sets every step-th pixel of row `y`, from `x` to its end. */
void kn_canvas_put(kn_canvas *canvas, uint32_t y, uint32_t x, uint32_t step, const uint8_t *pixels,
                   kn_pixel_format format);

/* After kn_canvas_begin, for 16-bit samples. A camera may use only their low 10 to 14 bits, which
 * the brightest pixel tells at the end. */
kn_status kn_canvas_deepen(kn_canvas *canvas, kn_error *error);

/* As kn_canvas_put, for those. */
void kn_canvas_put_deep(kn_canvas *canvas, uint32_t y, uint32_t x, uint32_t step,
                        const uint8_t *pixels, kn_pixel_format format, bool is_big_endian);

/* Finishes the picture if `status` is KN_OK, and empties it if not. Frees the canvas either way. */
kn_status kn_canvas_end(kn_canvas *canvas, kn_status status, kn_error *error);

/* ITU-R 601 weights in 16 bits. */
static inline uint16_t kn_deep_luma(uint32_t red, uint32_t green, uint32_t blue) {
    return (uint16_t)((red * 19595 + green * 38470 + blue * 7471 + 32768) >> 16);
}

static inline uint8_t kn_luma(uint32_t red, uint32_t green, uint32_t blue) {
    return (uint8_t)kn_deep_luma(red, green, blue);
}

/* The orientation in EXIF's TIFF block, or 0. */
uint32_t kn_exif_orientation(const uint8_t *tiff, size_t size);

kn_status kn_png_decode(kn_canvas *canvas, const uint8_t *bytes, size_t size, kn_error *error);
kn_status kn_jpeg_decode(kn_canvas *canvas, const uint8_t *bytes, size_t size, kn_error *error);
kn_status kn_bmp_decode(kn_canvas *canvas, const uint8_t *bytes, size_t size, kn_error *error);
kn_status kn_pnm_decode(kn_canvas *canvas, const uint8_t *bytes, size_t size, kn_error *error);

/* Each gives a file's bytes, which the caller frees, or NULL. */
uint8_t *kn_png_encode(const uint8_t *pixels, uint32_t width, uint32_t height, bool is_rgb,
                       size_t *size);
uint8_t *kn_jpeg_encode(const uint8_t *pixels, uint32_t width, uint32_t height, bool is_rgb,
                        size_t *size);

/* The bytes in a binary PNM picture; SIZE_MAX for one of text; 0 until its header is whole. */
size_t kn_pnm_length(const uint8_t *bytes, size_t size);

#endif
