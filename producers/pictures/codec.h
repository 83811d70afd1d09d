/* What the library asks of the modules that decode TIFF, WebP and HEIC. */
#ifndef KN_PRODUCERS_PICTURES_CODEC_H
#define KN_PRODUCERS_PICTURES_CODEC_H

#include <stdbool.h>
#include <stdio.h>

#include "kenyon/picture.h"

#define KN_CODEC_SYMBOL "kn_codec_1" /* the number changes with this header */

/* A file. Only a codec that has pages may be given one that is not in memory. */
typedef struct kn_codec_input {
    const uint8_t *bytes; /* or NULL */
    uint64_t size;
    /* Gives how many bytes it has read, which is fewer only at the end or after a fault. */
    size_t (*read)(const struct kn_codec_input *input, uint64_t offset, void *bytes, size_t size);
    void *file;
} kn_codec_input;

typedef struct kn_codec_shape {
    uint32_t width, height;
    kn_pixel_format format;
    bool is_deep;         /* 16 bits a sample, in this machine's order */
    uint32_t orientation; /* as in EXIF; or else */
    const uint8_t *exif;
    size_t exif_size;
    double pixel_aspect; /* width over height; 0 if unknown */
} kn_codec_shape;

/* The codec gives up, without a fault of its own, when a call returns false. */
typedef struct kn_codec_output {
    bool (*begin)(void *context, const kn_codec_shape *shape);
    void (*put_row)(void *context, uint32_t y, const uint8_t *pixels);
    bool (*add_page)(void *context, uint64_t place);
    void *context;
    char fault[256];
} kn_codec_output;

#define KN_CODEC_FAIL(output, ...)                                                                 \
    (snprintf((output)->fault, sizeof(output)->fault, __VA_ARGS__), false)

typedef struct kn_codec {
    /* Tells where each page is. NULL for a format without pages. */
    bool (*list_pages)(const kn_codec_input *input, kn_codec_output *output);
    /* `place` is a page's, if the format has pages. */
    bool (*decode)(const kn_codec_input *input, uint64_t place, kn_codec_output *output);
} kn_codec;

#endif
