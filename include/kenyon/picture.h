/* Grey pictures, from an image file or from raw pixels. */
#ifndef KENYON_PICTURE_H
#define KENYON_PICTURE_H

#include <stddef.h>
#include <stdint.h>

#include "kenyon/status.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MAX_PICTURE_PIXELS 268435456
#define KN_MAX_PICTURE_SIDE 65535

/* Zero it before its first use. Its memory is reused from one picture to the next. */
typedef struct kn_picture {
    uint8_t *pixels; /* rows from the top, without gaps; 0 is black */
    uint32_t width, height;
    uint64_t max_pixels; /* the caller may set a lower limit here; 0 is KN_MAX_PICTURE_PIXELS */
    size_t capacity;     /* private to the library */
} kn_picture;

/* A byte a channel, in this order. Alpha is not premultiplied. */
typedef enum kn_pixel_format {
    KN_PIXELS_GREY,
    KN_PIXELS_RGB,
    KN_PIXELS_BGR,
    KN_PIXELS_RGBA,
    KN_PIXELS_BGRA,
    KN_PIXELS_GREY_ALPHA
} kn_pixel_format;

/* Bytes per pixel, or 0 if `format` is not a kn_pixel_format. */
KN_API uint32_t kn_pixel_size(uint32_t format);

/* Identifies a file from its first 16 bytes: "PNG", "JPEG", "TIFF", "WebP", "HEIC", "AVIF", "BMP",
 * "PNM", or NULL. */
KN_API const char *kn_picture_kind(const void *bytes, size_t size);

/* Decodes an image file's bytes, and applies its EXIF orientation. Transparent pixels become white,
 * or black behind light ink. `name` is the prefix for error messages. The limits are checked before
 * memory is allocated. After a failure the picture is 0x0. A multi-page TIFF file is an error. */
KN_API kn_status kn_picture_decode(kn_picture *picture, const void *bytes, size_t size,
                                   const char *name, kn_error *error);

/* The same for the first picture or page of the file at `path`. */
KN_API kn_status kn_picture_read(kn_picture *picture, const char *path, kn_error *error);

/* The same for raw pixels. `stride` is the bytes from row to row, or 0 for rows without gaps. */
KN_API kn_status kn_picture_convert(kn_picture *picture, const void *pixels, uint32_t width,
                                    uint32_t height, size_t stride, uint32_t format,
                                    kn_error *error);

/* Frees the picture's memory. The struct can be used again. */
KN_API void kn_picture_clear(kn_picture *picture);

/* Atomically writes grey or RGB pixels, in rows without gaps, to a file: JPEG if the path ends in
 * .jpg or .jpeg, and otherwise PNG. */
KN_API kn_status kn_picture_save(const char *path, const void *pixels, uint32_t width,
                                 uint32_t height, uint32_t format, kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
