#include "producers/pictures/codecs.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/module.h"
#include "producers/finder/plane.h"
#include "producers/io/bytes.h"

typedef struct format {
    const char *name;
    kn_module module;
} format;

#define FORMAT(name, stem, library)                                                                \
    {                                                                                              \
        name, {                                                                                    \
            "libkenyon-" stem ".so", KN_CODEC_SYMBOL, name, library                                \
        }                                                                                          \
    }

static const format tiff = FORMAT("TIFF", "tiff", "libtiff 4.5 or later"),
                    webp = FORMAT("WebP", "webp", "libwebp"),
                    heic = FORMAT("HEIC", "heif", "libheif 1.13 or later"),
                    avif = FORMAT("AVIF", "heif", "libheif 1.13 or later");

bool kn_is_tiff(const uint8_t *bytes, size_t size) {
    return KN_STARTS_WITH(bytes, size, "II*\0") || KN_STARTS_WITH(bytes, size, "MM\0*") ||
           KN_STARTS_WITH(bytes, size, "II+\0") || KN_STARTS_WITH(bytes, size, "MM\0+");
}

static const format *format_of(const uint8_t *bytes, size_t size) {
    if (kn_is_tiff(bytes, size))
        return &tiff;
    if (size < 12)
        return NULL;
    if (!memcmp(bytes, "RIFF", 4) && !memcmp(bytes + 8, "WEBP", 4))
        return &webp;
    if (!memcmp(bytes + 4, "ftyphei", 7) || !memcmp(bytes + 4, "ftypmif1", 8))
        return &heic;
    return memcmp(bytes + 4, "ftypavif", 8) ? NULL : &avif;
}

const char *kn_codec_kind(const uint8_t *bytes, size_t size) {
    const format *found = format_of(bytes, size);
    return found ? found->name : NULL;
}

/* --- Input --- */

static size_t read_memory(const kn_codec_input *input, uint64_t offset, void *bytes, size_t size) {
    if (offset >= input->size)
        return 0;
    size = (size_t)KN_MIN(size, input->size - offset);
    memcpy(bytes, input->bytes + offset, size);
    return size;
}

static size_t read_file(const kn_codec_input *input, uint64_t offset, void *bytes, size_t size) {
    size_t done = 0, got;
    while (done < size && offset < input->size &&
           kn_input_read(input->file, offset + done, 1, (uint8_t *)bytes + done, size - done, &got,
                         NULL) == KN_OK)
        done += got;
    return done;
}

kn_codec_input kn_codec_input_of_bytes(const uint8_t *bytes, size_t size) {
    return (kn_codec_input){bytes, size, read_memory, NULL};
}

kn_codec_input kn_codec_input_of_file(kn_input *direct) {
    return (kn_codec_input){NULL, direct->file.size, read_file, direct};
}

/* --- Output --- */

typedef struct receiver {
    const char *name;
    kn_canvas *canvas;
    kn_codec_shape shape;
    kn_pages *pages;
    kn_error refusal; /* of what the codec has found */
} receiver;

static kn_status start_canvas(kn_canvas *canvas, const kn_codec_shape *shape, kn_error *error) {
    KN_TRY(kn_canvas_begin(canvas, shape->width, shape->height, shape->format == KN_PIXELS_RGBA,
                           error));
    canvas->orientation =
        shape->exif ? kn_exif_orientation(shape->exif, shape->exif_size) : shape->orientation;
    canvas->pixel_aspect = shape->pixel_aspect;
    return shape->is_deep ? kn_canvas_deepen(canvas, error) : KN_OK;
}

static bool begin(void *context, const kn_codec_shape *shape) {
    receiver *self = context;
    self->shape = *shape;
    self->refusal.status = start_canvas(self->canvas, shape, &self->refusal);
    return self->refusal.status == KN_OK;
}

static void put_row(void *context, uint32_t y, const uint8_t *pixels) {
    receiver *self = context;
    if (self->shape.is_deep)
        kn_canvas_put_deep(self->canvas, y, 0, 1, pixels, self->shape.format, false);
    else
        kn_canvas_put(self->canvas, y, 0, 1, pixels, self->shape.format);
}

static bool add_page(void *context, uint64_t place) {
    receiver *self = context;
    kn_pages *pages = self->pages;
    kn_error *error = &self->refusal;
    error->status =
        pages->count == KN_MAX_PAGES
            ? KN_FAIL(error, KN_ERR_LIMIT, "%s: has more than %d pages", self->name, KN_MAX_PAGES)
            : kn_reserve(&pages->places, &pages->capacity, pages->count + 1, sizeof place, error);
    if (error->status == KN_OK)
        pages->places[pages->count++] = place;
    return error->status == KN_OK;
}

/* Lists the pages if the receiver has room for them, and otherwise decodes one. */
static kn_status run_codec(const format *kind, const kn_codec_input *input, uint64_t place,
                           receiver *self, kn_error *error) {
    const kn_codec *codec;
    kn_codec_output output = {begin, put_row, add_page, self, ""};
    KN_TRY(kn_module_load(&kind->module, self->name, (const void **)&codec, error));
    if (self->pages ? codec->list_pages(input, &output) : codec->decode(input, place, &output))
        return KN_OK;
    if (self->refusal.status != KN_OK)
        return kn_error_copy(error, &self->refusal);
    return KN_FAIL(error, KN_ERR_FORMAT, "%s: cannot be read as %s (%s)", self->name, kind->name,
                   *output.fault ? output.fault : "it is damaged, or there is not enough memory");
}

kn_status kn_tiff_list_pages(const kn_codec_input *input, const char *name, kn_pages *pages,
                             kn_error *error) {
    pages->count = 0;
    KN_TRY(run_codec(&tiff, input, 0, &(receiver){name, .pages = pages}, error));
    if (!pages->count)
        return KN_FAIL(error, KN_ERR_FORMAT,
                       "%s: lists only thumbnails, as a camera's raw file does; save it as JPEG",
                       name);
    return KN_OK;
}

kn_status kn_tiff_decode_page(const kn_codec_input *input, const char *name, uint64_t place,
                              kn_picture *picture, kn_error *error) {
    kn_canvas canvas = {.picture = picture, .name = name};
    kn_status status = run_codec(&tiff, input, place, &(receiver){name, .canvas = &canvas}, error);
    return kn_canvas_end(&canvas, status, error);
}

static kn_status find_only_page(const kn_codec_input *input, const char *name, uint64_t *place,
                                kn_error *error) {
    kn_pages pages = {0};
    kn_status status = kn_tiff_list_pages(input, name, &pages, error);
    if (status == KN_OK && pages.count > 1)
        status = KN_FAIL(error, KN_ERR_FORMAT,
                         "%s: has %zu pages, and only one picture is taken here; name the file "
                         "itself as a source",
                         name, pages.count);
    *place = status == KN_OK ? pages.places[0] : 0;
    free(pages.places);
    return status;
}

kn_status kn_codec_decode(kn_canvas *canvas, const uint8_t *bytes, size_t size, kn_error *error) {
    const format *kind = format_of(bytes, size);
    kn_codec_input input = kn_codec_input_of_bytes(bytes, size);
    uint64_t place = 0;
    if (kind == &tiff)
        KN_TRY(find_only_page(&input, canvas->name, &place, error));
    return run_codec(kind, &input, place, &(receiver){canvas->name, .canvas = canvas}, error);
}
