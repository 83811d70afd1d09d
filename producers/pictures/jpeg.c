/* JPEG through libjpeg. Of a colour picture only the luma is decoded. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include <jerror.h>

#include "base/error.h"
#include "producers/io/bytes.h"
#include "producers/pictures/canvas.h"

#define MAX_SCANS 256 /* encoders write about ten; each costs a pass over the picture */
#define QUALITY 90
#define EXIF_MARKER (JPEG_APP0 + 1)
#define EXIF_MAGIC "Exif\0\0"

typedef struct decoding {
    struct jpeg_decompress_struct jpeg; /* first, so that libjpeg's pointer is ours */
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    kn_canvas *canvas;
    bool ran_out;
    kn_error fault;
} decoding;

static void fail(j_common_ptr jpeg) {
    decoding *self = (decoding *)jpeg;
    char text[JMSG_LENGTH_MAX] = "it is cut off";
    int code = jpeg->err->msg_code;
    if (!self->ran_out)
        jpeg->err->format_message(jpeg, text);
    if (code == JERR_OUT_OF_MEMORY)
        (void)KN_FAIL_MEMORY(&self->fault, self->canvas->name);
    else
        kn_error_write(&self->fault, code == JERR_IMAGE_TOO_BIG ? KN_ERR_LIMIT : KN_ERR_FORMAT, 0,
                       "%s: is a JPEG file that cannot be read (%s)", self->canvas->name, text);
    longjmp(self->escape, 1);
}

/* libjpeg only warns where pixels are lost, and paints them grey. A file that lacks nothing but its
 * end marker is whole, unless more scans might have followed. */
static void weigh_warning(j_common_ptr jpeg, int level) {
    decoding *self = (decoding *)jpeg;
    int code = jpeg->err->msg_code;
    if (level >= 0)
        return;
    self->ran_out |= code == JWRN_JPEG_EOF;
    if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC ||
        (self->ran_out && (self->jpeg.progressive_mode || self->jpeg.arith_code)))
        fail(jpeg);
}

static void count_scans(j_common_ptr jpeg) {
    decoding *self = (decoding *)jpeg;
    if (self->jpeg.input_scan_number <= MAX_SCANS)
        return;
    kn_error_write(&self->fault, KN_ERR_LIMIT, 0, "%s: has more than %d JPEG scans",
                   self->canvas->name, MAX_SCANS);
    longjmp(self->escape, 1);
}

static uint32_t find_orientation(const struct jpeg_decompress_struct *jpeg) {
    const size_t magic = sizeof EXIF_MAGIC - 1;
    for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next)
        if (KN_STARTS_WITH(marker->data, marker->data_length, EXIF_MAGIC))
            return kn_exif_orientation(marker->data + magic, marker->data_length - magic);
    return 0;
}

/* In CMYK files 255 is no ink, as Adobe's programs wrote them. */
static void inks_to_grey(uint8_t *grey, const uint8_t *inks, size_t width) {
    for (size_t x = 0; x < width; x++, inks += 4)
        grey[x] = (uint8_t)((kn_luma(inks[0], inks[1], inks[2]) * inks[3] + 127) / 255);
}

static kn_status read_picture(decoding *self, const uint8_t *bytes, size_t size) {
    struct jpeg_decompress_struct *jpeg = &self->jpeg;
    kn_canvas *canvas = self->canvas;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &self->progress;
    jpeg_mem_src(jpeg, bytes, size);
    jpeg_save_markers(jpeg, EXIF_MARKER, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);
    KN_TRY(kn_canvas_begin(canvas, jpeg->image_width, jpeg->image_height, false, &self->fault));
    canvas->orientation = find_orientation(jpeg);
    bool has_inks = jpeg->num_components == 4;
    jpeg->out_color_space = has_inks ? JCS_CMYK : JCS_GRAYSCALE;
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < jpeg->output_height) {
        uint8_t *grey = canvas->picture->pixels + (size_t)jpeg->output_scanline * jpeg->image_width;
        jpeg_read_scanlines(jpeg, has_inks ? &canvas->row : &grey, 1);
        if (has_inks)
            inks_to_grey(grey, canvas->row, jpeg->image_width);
    }
    return KN_OK;
}

static kn_status read_guarded(decoding *self, const uint8_t *bytes, size_t size) {
    if (setjmp(self->escape))
        return self->fault.status;
    return read_picture(self, bytes, size);
}

kn_status kn_jpeg_decode(kn_canvas *canvas, const uint8_t *bytes, size_t size, kn_error *error) {
    decoding self = {.canvas = canvas, .progress.progress_monitor = count_scans};
    self.jpeg.err = jpeg_std_error(&self.errors);
    self.errors.error_exit = fail;
    self.errors.emit_message = weigh_warning;
    kn_status status = read_guarded(&self, bytes, size);
    jpeg_destroy_decompress(&self.jpeg);
    return status == KN_OK ? KN_OK : kn_error_copy(error, &self.fault);
}

typedef struct encoding {
    struct jpeg_compress_struct jpeg; /* first, as above */
    struct jpeg_error_mgr errors;
    jmp_buf escape;
} encoding;

static void fail_encoding(j_common_ptr jpeg) {
    longjmp(((encoding *)jpeg)->escape, 1);
}

static void write_picture(struct jpeg_compress_struct *jpeg, const uint8_t *pixels, uint32_t width,
                          uint32_t height, bool is_rgb, FILE *out) {
    jpeg_create_compress(jpeg);
    jpeg_stdio_dest(jpeg, out);
    jpeg->image_width = width;
    jpeg->image_height = height;
    jpeg->input_components = is_rgb ? 3 : 1;
    jpeg->in_color_space = is_rgb ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, QUALITY, TRUE);
    jpeg_start_compress(jpeg, TRUE);
    for (size_t y = 0; y < height; y++)
        jpeg_write_scanlines(jpeg, &(JSAMPROW){(JSAMPROW)pixels + y * width * (is_rgb ? 3 : 1)}, 1);
    jpeg_finish_compress(jpeg);
}

static bool write_guarded(encoding *self, const uint8_t *pixels, uint32_t width, uint32_t height,
                          bool is_rgb, FILE *out) {
    if (setjmp(self->escape))
        return false;
    write_picture(&self->jpeg, pixels, width, height, is_rgb, out);
    return true;
}

uint8_t *kn_jpeg_encode(const uint8_t *pixels, uint32_t width, uint32_t height, bool is_rgb,
                        size_t *size) {
    encoding self = {0};
    char *bytes = NULL;
    FILE *out = open_memstream(&bytes, size);
    self.jpeg.err = jpeg_std_error(&self.errors);
    self.errors.error_exit = fail_encoding;
    bool is_whole = out && write_guarded(&self, pixels, width, height, is_rgb, out);
    jpeg_destroy_compress(&self.jpeg);
    if (out && fclose(out) == 0 && is_whole)
        return (uint8_t *)bytes;
    free(bytes);
    return NULL;
}
