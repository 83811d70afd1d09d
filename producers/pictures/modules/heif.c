/* HEIC and AVIF through libheif, which turns and crops the picture as the file says. */
#include <libheif/heif.h>

#include "producers/pictures/codec.h"

typedef struct decoding {
    kn_codec_output *output;
    struct heif_context *file;
    struct heif_image_handle *primary;
    struct heif_image *image;
} decoding;

static bool succeeds(const decoding *self, struct heif_error result) {
    return result.code == heif_error_Ok || KN_CODEC_FAIL(self->output, "%s", result.message);
}

/* `begin` is called first with the size that the file claims, to check it. */
static bool read_picture(decoding *self, const kn_codec_input *input) {
    kn_codec_output *output = self->output;
    if (!succeeds(self, heif_context_read_from_memory_without_copy(self->file, input->bytes,
                                                                   input->size, NULL)) ||
        !succeeds(self, heif_context_get_primary_image_handle(self->file, &self->primary)))
        return false;
    bool has_alpha = heif_image_handle_has_alpha_channel(self->primary);
    kn_codec_shape shape = {.width = (uint32_t)heif_image_handle_get_width(self->primary),
                            .height = (uint32_t)heif_image_handle_get_height(self->primary),
                            .format = has_alpha ? KN_PIXELS_RGBA : KN_PIXELS_RGB};
    enum heif_chroma layout =
        has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
    if (!output->begin(output->context, &shape) ||
        !succeeds(self, heif_decode_image(self->primary, &self->image, heif_colorspace_RGB, layout,
                                          NULL)))
        return false;
    int stride;
    const uint8_t *pixels =
        heif_image_get_plane_readonly(self->image, heif_channel_interleaved, &stride);
    if (!pixels)
        return KN_CODEC_FAIL(output, "it has no pixels");
    shape.width = (uint32_t)heif_image_get_width(self->image, heif_channel_interleaved);
    shape.height = (uint32_t)heif_image_get_height(self->image, heif_channel_interleaved);
    if (!output->begin(output->context, &shape))
        return false;
    for (uint32_t y = 0; y < shape.height; y++)
        output->put_row(output->context, y, pixels + (size_t)y * (size_t)stride);
    return true;
}

static bool decode(const kn_codec_input *input, uint64_t place, kn_codec_output *output) {
    (void)place;
    decoding self = {.output = output, .file = heif_context_alloc()};
    bool is_read = read_picture(&self, input);
    heif_image_release(self.image);
    heif_image_handle_release(self.primary);
    heif_context_free(self.file);
    return is_read;
}

/* It finds libheif's decoders, which may be plug-ins, and is not safe beside a decoding thread. */
__attribute__((constructor)) static void start_library(void) {
    heif_init(NULL);
}

KN_API const kn_codec kn_codec_1 = {.decode = decode};
