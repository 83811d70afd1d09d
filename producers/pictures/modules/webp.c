/* WebP through libwebp. */
#include <stdlib.h>
#include <string.h>
#include <webp/decode.h>
#include <webp/demux.h>

#include "producers/pictures/codec.h"

static bool refuse(VP8StatusCode code, kn_codec_output *output) {
    return KN_CODEC_FAIL(output, "%s",
                         code == VP8_STATUS_NOT_ENOUGH_DATA ? "it is cut off"
                         : code == VP8_STATUS_OUT_OF_MEMORY ? "out of memory"
                                                            : "it is damaged");
}

/* The chunk lies in the file's own bytes. Some writers start it as a JPEG's segment starts. */
static void find_exif(const kn_codec_input *input, kn_codec_shape *shape) {
    static const char prefix[6] = "Exif";
    WebPDemuxer *chunks = WebPDemux(&(WebPData){input->bytes, input->size});
    WebPChunkIterator found;
    if (chunks && WebPDemuxGetChunk(chunks, "EXIF", 1, &found)) {
        bool has_prefix =
            found.chunk.size > sizeof prefix && !memcmp(found.chunk.bytes, prefix, sizeof prefix);
        shape->exif = found.chunk.bytes + has_prefix * sizeof prefix;
        shape->exif_size = found.chunk.size - has_prefix * sizeof prefix;
        WebPDemuxReleaseChunkIterator(&found);
    }
    WebPDemuxDelete(chunks);
}

static bool decode(const kn_codec_input *input, uint64_t place, kn_codec_output *output) {
    (void)place;
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return KN_CODEC_FAIL(output, "libwebp is of another version");
    VP8StatusCode code = WebPGetFeatures(input->bytes, input->size, &config.input);
    if (code != VP8_STATUS_OK)
        return refuse(code, output);
    if (config.input.has_animation)
        return KN_CODEC_FAIL(output, "it is an animation; save it as a video");
    kn_codec_shape shape = {.width = (uint32_t)config.input.width,
                            .height = (uint32_t)config.input.height,
                            .format = config.input.has_alpha ? KN_PIXELS_RGBA : KN_PIXELS_RGB};
    find_exif(input, &shape);
    if (!output->begin(output->context, &shape))
        return false;
    config.output.colorspace = config.input.has_alpha ? MODE_RGBA : MODE_RGB;
    code = WebPDecode(input->bytes, input->size, &config);
    const WebPRGBABuffer *pixels = &config.output.u.RGBA;
    for (uint32_t y = 0; code == VP8_STATUS_OK && y < shape.height; y++)
        output->put_row(output->context, y, pixels->rgba + (size_t)y * (size_t)pixels->stride);
    WebPFreeDecBuffer(&config.output);
    return code == VP8_STATUS_OK || refuse(code, output);
}

KN_API const kn_codec kn_codec_1 = {.decode = decode};
