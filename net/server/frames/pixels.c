#include "net/server/frames/pixels.h"

#include <string.h>

#include "base/error.h"
#include "kenyon/bundled.h"
#include "kenyon/server.h"
#include "net/wire/ndarray.h"
#include "producers/arrays/convert.h"
#include "producers/pictures/canvas.h"
#include "queue/workers.h"

/* The most for the server's own thread: bytes of frames that must be converted. */
enum { QUICK_FRAMES = 1 << 20 };

kn_status kn_pixel_reader_open(kn_pixel_reader *reader, const kn_model *model, uint64_t max_pixels,
                               kn_workers *workers, kn_error *error) {
    kn_network network;
    kn_model_network(model, &network, sizeof network);
    kn_array_settings *settings = &reader->settings;
    kn_array_defaults(settings, sizeof *settings);
    settings->spelling = KN_SPELL_JSON;
    settings->width = network.width;
    settings->height = network.height;
    settings->threshold = network.threshold;
    settings->workers = reader->clock = workers;
    reader->picture.max_pixels = max_pixels;
    kn_search_defaults(&reader->search_settings, sizeof reader->search_settings);
    return kn_model_ink(model, &settings->model_ink, error);
}

void kn_pixel_reader_close(kn_pixel_reader *reader) {
    kn_search_close(reader->search);
    kn_picture_clear(&reader->picture);
}

kn_status kn_pixel_reader_open_search(kn_pixel_reader *reader, kn_error *error) {
    const kn_array_settings *frames = &reader->settings;
    return reader->search ? KN_OK
                          : kn_search_open(frames->width, frames->height, &reader->search, error);
}

static size_t pixels_of(const kn_pixel_reader *reader) {
    return (size_t)reader->settings.width * reader->settings.height;
}

/* --- Pictures --- */

/* No side of a frame is as short as a picture's channels, so (N, H, W) is never (H, W, C). */
static bool has_channels(const kn_ndarray *array) {
    return array->rank == 3 && array->shape[2] >= 1 && array->shape[2] <= 4;
}

static kn_status convert_picture(kn_pixel_reader *reader, const json_t *header,
                                 const kn_ndarray *array, kn_error *error) {
    kn_array_settings settings = reader->settings;
    if (array->rank != 2 && !has_channels(array))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "the shape %s is neither a picture, (H, W) or (H, W, 1 to 4), nor frames "
                       "for this model, (N, %u, %u)",
                       kn_shape_text_of(array).text, settings.height, settings.width);
    settings.bgr = 1; /* as OpenCV has them */
    KN_TRY(kn_ndarray_read_settings(header, &settings, error));
    return kn_array_to_picture(array, &settings, &reader->picture, error);
}

static kn_status decode_picture(kn_pixel_reader *reader, kn_view payload, kn_error *error) {
    if (!kn_picture_kind(payload.data, payload.size))
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "the header has no shape, and the payload is not a " KN_PICTURE_KINDS
                       " file");
    uint64_t entered_at = kn_workers_enter(reader->clock, KN_WORK_DECODE);
    kn_status status =
        kn_picture_decode(&reader->picture, payload.data, payload.size, "the picture", error);
    kn_workers_leave(reader->clock, KN_WORK_DECODE, reader->worker, entered_at);
    return status;
}

static kn_framing framing_of(const json_t *header) {
    const json_t *single = json_object_get(header, "single");
    if (json_is_string(single) && strcmp(json_string_value(single), "auto") == 0)
        return KN_FRAMING_AUTO;
    return json_is_true(single) ? KN_FRAMING_SINGLE : KN_FRAMING_BY_SIZE;
}

static kn_status search_picture(kn_pixel_reader *reader, const json_t *header, kn_pixels *pixels,
                                kn_error *error) {
    const kn_picture *picture = &reader->picture;
    const json_t *pattern = json_object_get(header, "pattern");
    kn_search_settings settings = reader->search_settings;
    if (pattern && !json_is_null(pattern) && !json_is_string(pattern))
        return KN_FAIL(error, KN_ERR_FORMAT, "a pattern must be a string, such as \"###.#\"");
    settings.pattern = pixels->pattern = json_string_value(pattern);
    settings.framing = framing_of(header);
    settings.keep_upright |= json_is_true(json_object_get(header, "upright"));
    KN_TRY(kn_pixel_reader_open_search(reader, error));
    kn_grey grey = {picture->pixels, picture->width, picture->height, picture->width};
    if (reader->shot)
        return kn_shot_search(reader->shot, reader->search, &grey, settings, &pixels->searched,
                              error);
    return kn_search_picture(reader->search, &grey, &settings, &pixels->searched, error);
}

static kn_status find_digits(kn_pixel_reader *reader, const json_t *header, kn_bytes *converted,
                             kn_pixels *pixels, kn_error *error) {
    const kn_found *found = &pixels->searched.found;
    uint64_t entered_at = kn_workers_enter(reader->clock, KN_WORK_FIND);
    kn_status status = search_picture(reader, header, pixels, error);
    kn_workers_leave(reader->clock, KN_WORK_FIND, reader->worker, entered_at);
    KN_TRY(status);
    pixels->is_picture = true;
    kn_bytes_free(converted);
    kn_bytes_add(converted, found->frames, found->count * pixels_of(reader));
    pixels->frames = converted->data;
    pixels->count = found->count;
    return converted->failed ? KN_FAIL_MEMORY(error, "the digits") : KN_OK;
}

/* --- Frames --- */

/* Room for the frames: where they lie if that is in `converted`, and otherwise its start. */
static uint8_t *make_room(kn_bytes *converted, const uint8_t *elements, size_t size) {
    return converted->size ? converted->data + (elements - converted->data)
                           : kn_bytes_extend(converted, size);
}

/* Bytes are looked at first, since most of them need no room. */
static kn_status convert_frames(kn_pixel_reader *reader, kn_conversion *conversion,
                                const uint8_t *elements, kn_bytes *converted, kn_pixels *pixels,
                                kn_error *error) {
    size_t count = pixels->count = conversion->axes.frames.length;
    if (count > KN_MAX_RECORDS)
        return KN_FAIL(error, KN_ERR_LIMIT, "a message may hold %d frames, not %zu", KN_MAX_RECORDS,
                       count);
    bool are_bytes = kn_dtype_is_byte(conversion->type);
    pixels->frames = NULL;
    if (are_bytes)
        KN_TRY(kn_convert(conversion, elements, count, NULL, true, &pixels->frames, error));
    if (count && !pixels->frames) {
        uint8_t *room = make_room(converted, elements, count * pixels_of(reader));
        if (!room)
            return KN_FAIL_MEMORY(error, "the pixels");
        KN_TRY(kn_convert(conversion, elements, count, room, !are_bytes, &pixels->frames, error));
    }
    kn_finding finding =
        kn_survey_finding_among(&conversion->survey, &reader->recent, &conversion->settings);
    pixels->warning = kn_finding_warning(finding, KN_SPELL_JSON);
    return KN_OK;
}

kn_status kn_pixels_read_bytes(kn_pixel_reader *reader, kn_bytes *converted, kn_pixels *pixels,
                               kn_error *error) {
    kn_axis axes[] = {{pixels->count, (ptrdiff_t)pixels_of(reader)}, {pixels_of(reader), 1}};
    kn_conversion conversion;
    kn_conversion_plan(&conversion, &reader->settings, KN_DTYPE_BYTE, axes, 2);
    return convert_frames(reader, &conversion, pixels->frames, converted, pixels, error);
}

static bool plan_frames(const kn_array_settings *settings, const kn_sent_array *sent,
                        kn_conversion *conversion) {
    return !has_channels(&sent->array) &&
           kn_conversion_plan(conversion, settings, sent->type, sent->axes, sent->array.rank);
}

bool kn_pixels_are_slow(const kn_pixel_reader *reader, const json_t *header, kn_view payload) {
    if (!json_object_get(header, "shape"))
        return true;
    kn_sent_array sent;
    kn_conversion conversion;
    if (kn_ndarray_read(header, payload, &sent, NULL) != KN_OK)
        return false;
    return !plan_frames(&reader->settings, &sent, &conversion) ||
           (!kn_dtype_is_byte(sent.type) && payload.size > QUICK_FRAMES);
}

kn_status kn_pixels_read(kn_pixel_reader *reader, const json_t *header, kn_view payload,
                         kn_bytes *converted, kn_pixels *pixels, kn_error *error) {
    if (!json_object_get(header, "shape")) {
        KN_TRY(decode_picture(reader, payload, error));
        return find_digits(reader, header, converted, pixels, error);
    }
    kn_sent_array sent;
    kn_array_settings settings = reader->settings;
    kn_conversion conversion;
    KN_TRY(kn_ndarray_read(header, payload, &sent, error));
    KN_TRY(kn_ndarray_read_settings(header, &settings, error));
    if (!reader->shot && plan_frames(&settings, &sent, &conversion))
        return convert_frames(reader, &conversion, payload.data, kn_bytes_reset(converted), pixels,
                              error);
    KN_TRY(convert_picture(reader, header, &sent.array, error));
    return find_digits(reader, header, converted, pixels, error);
}
