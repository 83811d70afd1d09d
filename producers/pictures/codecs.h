/* The formats that modules decode, and the pages of a TIFF file. */
#ifndef KN_PRODUCERS_PICTURES_CODECS_H
#define KN_PRODUCERS_PICTURES_CODECS_H

#include "producers/io/input.h"
#include "producers/pictures/canvas.h"
#include "producers/pictures/codec.h"

#define KN_MAX_PAGES 65535

/* "TIFF", "WebP", "HEIC" or "AVIF" if the bytes start as one does, or NULL. */
const char *kn_codec_kind(const uint8_t *bytes, size_t size);
bool kn_is_tiff(const uint8_t *bytes, size_t size);

/* A file of one of those kinds. One with several pages is refused. */
kn_status kn_codec_decode(kn_canvas *canvas, const uint8_t *bytes, size_t size, kn_error *error);

kn_codec_input kn_codec_input_of_bytes(const uint8_t *bytes, size_t size);
kn_codec_input kn_codec_input_of_file(kn_input *direct);

/* A zeroed one is empty. Free `places`. */
typedef struct kn_pages {
    uint64_t *places;
    size_t count, capacity;
} kn_pages;

/* There is at least one. */
kn_status kn_tiff_list_pages(const kn_codec_input *input, const char *name, kn_pages *pages,
                             kn_error *error);
kn_status kn_tiff_decode_page(const kn_codec_input *input, const char *name, uint64_t place,
                              kn_picture *picture, kn_error *error);

#endif
