#include "kenyon/picture.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "base/error.h"
#include "base/replace.h"
#include "producers/io/bytes.h"
#include "producers/pictures/codecs.h"

typedef struct decoder {
    const char *name;
    kn_status (*decode)(kn_canvas *canvas, const uint8_t *bytes, size_t size, kn_error *error);
} decoder;

/* BMP and PNM start with two letters, as a table's header might, so more is asked of them. */
static decoder find_decoder(const uint8_t *bytes, size_t size) {
    if (KN_STARTS_WITH(bytes, size, "\x89PNG"))
        return (decoder){"PNG", kn_png_decode};
    if (KN_STARTS_WITH(bytes, size, "\xFF\xD8\xFF"))
        return (decoder){"JPEG", kn_jpeg_decode};
    if (KN_STARTS_WITH(bytes, size, "BM") && size >= 16 && !bytes[13] && !bytes[15])
        return (decoder){"BMP", kn_bmp_decode};
    if (size >= 4 && bytes[0] == 'P' && bytes[1] >= '1' && bytes[1] <= '6' &&
        (isspace(bytes[2]) || bytes[2] == '#') && !isalpha(bytes[3]))
        return (decoder){"PNM", kn_pnm_decode};
    const char *kind = kn_codec_kind(bytes, size);
    return (decoder){kind, kind ? kn_codec_decode : NULL};
}

const char *kn_picture_kind(const void *bytes, size_t size) {
    return find_decoder(bytes, size).name;
}

kn_status kn_picture_decode(kn_picture *picture, const void *bytes, size_t size, const char *name,
                            kn_error *error) {
    kn_canvas canvas = {.picture = picture, .name = name ? name : "the picture"};
    decoder found = find_decoder(bytes, size);
    kn_status status = found.decode
                           ? found.decode(&canvas, bytes, size, error)
                           : KN_FAIL(error, KN_ERR_FORMAT,
                                     "%s: is not a " KN_PICTURE_KINDS " picture", canvas.name);
    return kn_canvas_end(&canvas, status, error);
}

static kn_status put_rows(kn_canvas *canvas, const uint8_t *pixels, uint32_t width, uint32_t height,
                          size_t stride, uint32_t format, kn_error *error) {
    size_t size = kn_pixel_size(format), row = size * width;
    if (!size)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "%" PRIu32 " is not a kn_pixel_format", format);
    if (stride && stride < row)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a stride of %zu bytes is less than a row of %zu",
                       stride, row);
    KN_TRY(kn_canvas_begin(canvas, width, height, size % 2 == 0, error));
    for (uint32_t y = 0; y < height; y++)
        kn_canvas_put(canvas, y, 0, 1, pixels + y * (stride ? stride : row), format);
    return KN_OK;
}

kn_status kn_picture_convert(kn_picture *picture, const void *pixels, uint32_t width,
                             uint32_t height, size_t stride, uint32_t format, kn_error *error) {
    kn_canvas canvas = {.picture = picture, .name = "the picture"};
    kn_status status = put_rows(&canvas, pixels, width, height, stride, format, error);
    return kn_canvas_end(&canvas, status, error);
}

void kn_picture_clear(kn_picture *picture) {
    free(picture->pixels);
    *picture = (kn_picture){.max_pixels = picture->max_pixels};
}

kn_status kn_picture_save(const char *path, const void *pixels, uint32_t width, uint32_t height,
                          uint32_t format, kn_error *error) {
    if (format != KN_PIXELS_GREY && format != KN_PIXELS_RGB)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "%s: only grey and RGB pixels are saved", path);
    KN_TRY(kn_picture_check_size(path, width, height, 0, error));
    const char *suffix = strrchr(path, '.');
    bool is_jpeg = suffix && (strcasecmp(suffix, ".jpg") == 0 || strcasecmp(suffix, ".jpeg") == 0);
    size_t size;
    uint8_t *bytes = (is_jpeg ? kn_jpeg_encode : kn_png_encode)(pixels, width, height,
                                                                format == KN_PIXELS_RGB, &size);
    kn_status status = bytes ? kn_replace_file(path, bytes, size, error)
                             : KN_FAIL(error, KN_ERR_MEMORY,
                                       "%s: is too large to encode in the available memory", path);
    free(bytes);
    return status;
}
