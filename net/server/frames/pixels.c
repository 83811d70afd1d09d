#include "net/server/frames/pixels.h"

#include <string.h>

#include "base/error.h"
#include "kenyon/server.h"
#include "net/wire/ndarray.h"

void kn_pixel_reader_open(kn_pixel_reader *reader, const kn_model *model, uint64_t max_pixels) {
    kn_model_network(model, &reader->network, sizeof reader->network);
    reader->picture.max_pixels = max_pixels;
}

void kn_pixel_reader_close(kn_pixel_reader *reader) {
    kn_framer_close(&reader->framer);
    kn_picture_clear(&reader->picture);
}

static size_t pixels_of(const kn_network *network) {
    return (size_t)network->width * network->height;
}

static bool is_frame_size(const kn_network *network, size_t height, size_t width) {
    return height == network->height && width == network->width;
}

static kn_status read_pixel_format(const json_t *header, size_t channels, uint32_t *format,
                                   kn_error *error) {
    const json_t *order = json_object_get(header, "channels");
    const char *name = json_is_string(order) ? json_string_value(order) : "";
    bool is_rgb = strcmp(name, "rgb") == 0;
    if (order && !is_rgb && strcmp(name, "bgr") != 0)
        return KN_FAIL(error, KN_ERR_FORMAT, "channels must be \"bgr\" or \"rgb\"");
    if (channels == 1)
        *format = KN_PIXELS_GREY;
    else if (channels == 3)
        *format = is_rgb ? KN_PIXELS_RGB : KN_PIXELS_BGR;
    else
        *format = is_rgb ? KN_PIXELS_RGBA : KN_PIXELS_BGRA;
    return KN_OK;
}

static kn_status convert_picture(kn_pixel_reader *reader, const json_t *header,
                                 const kn_ndarray *array, kn_error *error) {
    const kn_network *network = &reader->network;
    size_t channels = array->rank == 3 ? array->shape[2] : 1;
    if (array->rank == 1 || (channels != 1 && channels != 3 && channels != 4))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "the shape is neither a picture, (H, W) or (H, W, 1, 3 or 4), nor frames "
                       "for this model, (N, %u, %u)",
                       network->height, network->width);
    uint32_t format;
    KN_TRY(read_pixel_format(header, channels, &format, error));
    return kn_picture_convert(&reader->picture, array->pixels, (uint32_t)array->shape[1],
                              (uint32_t)array->shape[0], 0, format, error);
}

static kn_status decode_picture(kn_pixel_reader *reader, kn_view payload, kn_error *error) {
    if (!kn_picture_kind(payload.data, payload.size))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "the header has no shape, and the payload is no JPEG, PNG, BMP or PNM file");
    return kn_picture_decode(&reader->picture, payload.data, payload.size, "the picture", error);
}

static kn_framing framing_of(const json_t *header) {
    const json_t *single = json_object_get(header, "single");
    if (json_is_string(single) && strcmp(json_string_value(single), "auto") == 0)
        return KN_FRAMING_AUTO;
    return json_is_true(single) ? KN_FRAMING_SINGLE : KN_FRAMING_BY_SIZE;
}

static kn_status find_digits(kn_pixel_reader *reader, const json_t *header, kn_bytes *converted,
                             kn_pixels *pixels, kn_error *error) {
    kn_found found;
    KN_TRY(kn_framer_find(&reader->framer, &reader->picture, framing_of(header),
                          reader->network.width, reader->network.height, &found, error));
    pixels->is_picture = true;
    kn_bytes_free(converted);
    kn_bytes_add(converted, found.frames, found.count * pixels_of(&reader->network));
    pixels->frames = converted->data;
    pixels->count = found.count;
    pixels->boxes = found.boxes;
    return converted->failed ? KN_FAIL_MEMORY(error, "the digits") : KN_OK;
}

/* No side of a frame is as short as a picture's channels, so (N, H, W) is never (H, W, C). */
static bool holds_frames(const kn_network *network, const kn_ndarray *array, size_t *count) {
    bool is_flat = array->rank <= 2 && array->shape[array->rank - 1] == pixels_of(network);
    *count = array->rank == (is_flat ? 2 : 3) ? array->shape[0] : 1;
    if (is_flat || array->rank == 1)
        return is_flat;
    return is_frame_size(network, array->shape[array->rank - 2], array->shape[array->rank - 1]);
}

kn_status kn_pixels_read(kn_pixel_reader *reader, const json_t *header, kn_view payload,
                         kn_bytes *converted, kn_pixels *pixels, kn_error *error) {
    if (!json_object_get(header, "shape")) {
        KN_TRY(decode_picture(reader, payload, error));
        return find_digits(reader, header, converted, pixels, error);
    }
    kn_ndarray array;
    KN_TRY(kn_ndarray_read(header, payload, converted, &array, error));
    if (!holds_frames(&reader->network, &array, &pixels->count)) {
        KN_TRY(convert_picture(reader, header, &array, error));
        return find_digits(reader, header, converted, pixels, error);
    }
    if (pixels->count > KN_MAX_RECORDS)
        return KN_FAIL(error, KN_ERR_LIMIT, "a message may hold %d frames, not %zu", KN_MAX_RECORDS,
                       pixels->count);
    pixels->frames = array.pixels;
    return KN_OK;
}
