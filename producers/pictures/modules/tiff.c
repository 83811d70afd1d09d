/* TIFF through libtiff. A page's place is the offset of its directory. */
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

#include "base/arith.h"
#include "producers/pictures/codec.h"

/* libtiff may take this much at once for the compressed or the plain pixels of a strip. */
#define MOST_STRIP_BYTES ((tmsize_t)1 << 30)

typedef struct reading {
    const kn_codec_input *input;
    kn_codec_output *output;
    uint64_t offset;
    bool is_decoding;
} reading;

/* --- The file --- */

static tmsize_t read_bytes(thandle_t handle, void *bytes, tmsize_t size) {
    reading *self = handle;
    size_t got = self->input->read(self->input, self->offset, bytes, (size_t)size);
    self->offset += got;
    return (tmsize_t)got;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence) {
    reading *self = handle;
    uint64_t origin = whence == SEEK_CUR   ? self->offset
                      : whence == SEEK_END ? self->input->size
                                           : 0;
    return self->offset = origin + offset;
}

static toff_t size_of(thandle_t handle) {
    return ((reading *)handle)->input->size;
}

static int close_nothing(thandle_t handle) {
    (void)handle;
    return 0;
}

__attribute__((format(printf, 4, 0))) static int
note_error(TIFF *file, void *handle, const char *part, const char *format, va_list values) {
    (void)file, (void)part;
    kn_codec_output *output = ((reading *)handle)->output;
    if (!*output->fault)
        vsnprintf(output->fault, sizeof output->fault, format, values);
    return 1;
}

/* The decoders of fax and JPEG only warn where pixels are lost. */
__attribute__((format(printf, 4, 0))) static int
note_warning(TIFF *file, void *handle, const char *part, const char *format, va_list values) {
    bool may_lose_pixels = part && (strncmp(part, "Fax", 3) == 0 || strcmp(part, "JPEGLib") == 0);
    return ((reading *)handle)->is_decoding && may_lose_pixels
               ? note_error(file, handle, part, format, values)
               : 1;
}

/* Reads the first directory. */
static TIFF *open_file(reading *self) {
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return NULL;
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, MOST_STRIP_BYTES);
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, self);
    TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, self);
    TIFF *file = TIFFClientOpenExt("", "rm", self, read_bytes, read_bytes, seek, close_nothing,
                                   size_of, NULL, NULL, options);
    TIFFOpenOptionsFree(options);
    return file;
}

static uint16_t short_tag(TIFF *file, uint32_t tag) {
    uint16_t value = 0;
    TIFFGetFieldDefaulted(file, tag, &value);
    return value;
}

static uint32_t long_tag(TIFF *file, uint32_t tag) {
    uint32_t value = 0;
    TIFFGetFieldDefaulted(file, tag, &value);
    return value;
}

/* --- Pages --- */

/* Thumbnails and masks are no pages. Where the list breaks off, one more page is given, which
 * cannot be read, so that the pages before it are read and the loss is reported. */
static bool list_pages(const kn_codec_input *input, kn_codec_output *output) {
    reading self = {.input = input, .output = output};
    TIFF *file = open_file(&self);
    bool goes_on = file;
    for (bool is_there = goes_on; goes_on && is_there;) {
        if (!(long_tag(file, TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)))
            goes_on = output->add_page(output->context, TIFFCurrentDirOffset(file));
        bool is_last = TIFFLastDirectory(file);
        is_there = !is_last && TIFFReadDirectory(file);
        if (goes_on && !is_there && !is_last)
            goes_on = output->add_page(output->context, input->size);
    }
    if (file)
        TIFFClose(file);
    return goes_on;
}

/* --- Pixels --- */

static kn_codec_shape shape_of(TIFF *file, kn_pixel_format format, bool is_deep) {
    float across = 0, down = 0;
    TIFFGetField(file, TIFFTAG_XRESOLUTION, &across);
    TIFFGetField(file, TIFFTAG_YRESOLUTION, &down);
    return (kn_codec_shape){long_tag(file, TIFFTAG_IMAGEWIDTH),
                            long_tag(file, TIFFTAG_IMAGELENGTH),
                            format,
                            is_deep,
                            short_tag(file, TIFFTAG_ORIENTATION),
                            .pixel_aspect = across > 0 ? (double)down / across : 0};
}

/* libtiff's own conversion keeps the high byte, which is nearly black from a 10-bit camera. */
static bool is_deep_grey(TIFF *file) {
    return short_tag(file, TIFFTAG_BITSPERSAMPLE) == 16 &&
           short_tag(file, TIFFTAG_SAMPLESPERPIXEL) == 1 &&
           short_tag(file, TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_UINT &&
           short_tag(file, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_MINISBLACK && !TIFFIsTiled(file);
}

static bool read_deep_grey(TIFF *file, kn_codec_output *output) {
    kn_codec_shape shape = shape_of(file, KN_PIXELS_GREY, true);
    if (!output->begin(output->context, &shape))
        return false;
    uint8_t *row = calloc(2 * (size_t)shape.width, 1);
    uint32_t y = 0;
    for (; row && y < shape.height && TIFFReadScanline(file, row, y, 0) > 0; y++)
        output->put_row(output->context, y, row);
    free(row);
    return y == shape.height;
}

/* A strip or a row of tiles at a time, as it is stored. */
static bool read_bands(TIFF *file, TIFFRGBAImage *image, kn_codec_output *output) {
    kn_codec_shape shape = shape_of(file, KN_PIXELS_RGBA, false);
    if (!output->begin(output->context, &shape))
        return false;
    uint32_t band = long_tag(file, TIFFIsTiled(file) ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
    band = KN_MIN(KN_MAX(band, 1), shape.height);
    uint32_t *pixels = calloc((size_t)band * shape.width, sizeof *pixels);
    bool is_read = pixels;
    image->req_orientation = image->orientation;
    for (uint32_t top = 0; is_read && top < shape.height; top += band) {
        uint32_t rows = KN_MIN(band, shape.height - top);
        image->row_offset = (int)top;
        is_read = TIFFRGBAImageGet(image, pixels, shape.width, rows);
        for (uint32_t y = 0; is_read && y < rows; y++)
            output->put_row(output->context, top + y,
                            (const uint8_t *)(pixels + (size_t)y * shape.width));
    }
    free(pixels);
    return is_read;
}

static bool read_colours(TIFF *file, kn_codec_output *output) {
    TIFFRGBAImage image;
    char cause[1024];
    if (!TIFFRGBAImageOK(file, cause) || !TIFFRGBAImageBegin(&image, file, 1, cause))
        return KN_CODEC_FAIL(output, "%.200s", cause);
    bool is_read = read_bands(file, &image, output);
    TIFFRGBAImageEnd(&image);
    return is_read;
}

static bool decode(const kn_codec_input *input, uint64_t place, kn_codec_output *output) {
    reading self = {.input = input, .output = output};
    if (place >= input->size)
        return KN_CODEC_FAIL(output, "it is cut off or damaged from here on");
    TIFF *file = open_file(&self);
    if (!file)
        return false;
    bool is_read = TIFFSetSubDirectory(file, place);
    if (is_read) {
        *output->fault = '\0'; /* a bad tag that the pixels do not need */
        self.is_decoding = true;
        is_read = (is_deep_grey(file) ? read_deep_grey : read_colours)(file, output);
    }
    TIFFClose(file);
    return is_read && !*output->fault;
}

KN_API const kn_codec kn_codec_1 = {list_pages, decode};
