/* PNG through libpng. Gamma and colour profiles are ignored. */
#include <png.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "producers/pictures/canvas.h"

typedef struct decoding {
    png_structp png;
    png_infop info;
    kn_canvas *canvas;
    const uint8_t *next;
    size_t left;
    bool has_pixels; /* all of them: a fault in what follows does not matter */
    kn_error fault;
} decoding;

static void fail(png_structp png, png_const_charp message) {
    decoding *self = png_get_error_ptr(png);
    kn_error_write(&self->fault, KN_ERR_FORMAT, 0, "%s: is a damaged PNG file (%s)",
                   self->canvas->name, message);
    png_longjmp(png, 1);
}

static void ignore_warning(png_structp png, png_const_charp message) {
    (void)png;
    (void)message;
}

static void give_bytes(png_structp png, png_bytep bytes, size_t size) {
    decoding *self = png_get_io_ptr(png);
    if (size > self->left)
        png_error(png, "it is cut off");
    memcpy(bytes, self->next, size);
    self->next += size;
    self->left -= size;
}

static void read_header(decoding *self) {
    png_set_read_fn(self->png, self, give_bytes);
    png_set_user_limits(self->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours are tighter */
    /* Compressed text and profiles are never unpacked. */
    png_set_keep_unknown_chunks(self->png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_keep_unknown_chunks(self->png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf",
                                1);
    png_read_info(self->png, self->info);
}

static void note_orientation(decoding *self) {
    png_bytep exif;
    png_uint_32 size;
    if (png_get_eXIf_1(self->png, self->info, &size, &exif))
        self->canvas->orientation = kn_exif_orientation(exif, size);
}

static void read_pass(decoding *self, uint32_t left, uint32_t top, uint32_t across, uint32_t down) {
    static const kn_pixel_format by_channels[] = {KN_PIXELS_GREY, KN_PIXELS_GREY_ALPHA,
                                                  KN_PIXELS_RGB, KN_PIXELS_RGBA};
    kn_canvas *canvas = self->canvas;
    kn_pixel_format format = by_channels[png_get_channels(self->png, self->info) - 1];
    for (uint32_t y = top; left < canvas->picture->width && y < canvas->picture->height;
         y += down) {
        png_read_row(self->png, canvas->row, NULL);
        if (canvas->deep)
            kn_canvas_put_deep(canvas, y, left, across, canvas->row, format, true);
        else
            kn_canvas_put(canvas, y, left, across, canvas->row, format);
    }
}

static kn_status read_picture(decoding *self) {
    png_structp png = self->png;
    png_infop info = self->info;
    read_header(self);
    note_orientation(self);
    bool has_alpha = (png_get_color_type(png, info) & PNG_COLOR_MASK_ALPHA) ||
                     png_get_valid(png, info, PNG_INFO_tRNS);
    KN_TRY(kn_canvas_begin(self->canvas, png_get_image_width(png, info),
                           png_get_image_height(png, info), has_alpha, &self->fault));
    if (png_get_bit_depth(png, info) == 16)
        KN_TRY(kn_canvas_deepen(self->canvas, &self->fault));
    png_set_expand(png);
    png_read_update_info(png, info);
    if (png_get_interlace_type(png, info) == PNG_INTERLACE_NONE)
        read_pass(self, 0, 0, 1, 1);
    else
        for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++)
            read_pass(self, PNG_PASS_START_COL(pass), PNG_PASS_START_ROW(pass),
                      PNG_PASS_COL_OFFSET(pass), PNG_PASS_ROW_OFFSET(pass));
    self->has_pixels = true;
    png_read_end(png, info);
    note_orientation(self);
    return KN_OK;
}

static kn_status read_guarded(decoding *self) {
    if (setjmp(png_jmpbuf(self->png)))
        return self->has_pixels ? KN_OK : KN_ERR_FORMAT;
    return read_picture(self);
}

kn_status kn_png_decode(kn_canvas *canvas, const uint8_t *bytes, size_t size, kn_error *error) {
    decoding self = {.canvas = canvas, .next = bytes, .left = size};
    self.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &self, fail, ignore_warning);
    self.info = self.png ? png_create_info_struct(self.png) : NULL;
    kn_status status = self.info ? read_guarded(&self) : KN_FAIL_MEMORY(&self.fault, canvas->name);
    png_destroy_read_struct(&self.png, &self.info, NULL);
    return status == KN_OK ? KN_OK : kn_error_copy(error, &self.fault);
}

uint8_t *kn_png_encode(const uint8_t *pixels, uint32_t width, uint32_t height, bool is_rgb,
                       size_t *size) {
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = width,
                       .height = height,
                       .format = is_rgb ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY,
                       .flags = PNG_IMAGE_FLAG_FAST};
    uint8_t *bytes = malloc(*size = PNG_IMAGE_PNG_SIZE_MAX(image));
    if (bytes && png_image_write_to_memory(&image, bytes, size, 0, pixels, 0, NULL))
        return bytes;
    free(bytes);
    return NULL;
}
