#include "producers/video/module/grey.h"

#include <libavcodec/version.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>

/* Video's luma runs from 16 to 235, unless it says otherwise. */
static void widen_range(uint8_t *restrict to, const uint8_t *restrict from, int width) {
    for (int x = 0; x < width; x++)
        to[x] = (uint8_t)((uint16_t)((FFMIN(FFMAX(from[x], 16), 235) - 16) * 298 + 128) >> 8);
}

static bool has_luma_plane(const AVFrame *frame) {
    const AVPixFmtDescriptor *format = av_pix_fmt_desc_get(frame->format);
    return format && (format->flags & AV_PIX_FMT_FLAG_PLANAR) &&
           !(format->flags & AV_PIX_FMT_FLAG_RGB) && format->comp[0].depth == 8;
}

int kn_make_grey(kn_greying *greying, const AVFrame *frame, kn_decoded *picture) {
    int width = frame->width, height = frame->height, stride = FFALIGN(width, 64);
    av_fast_malloc((void *)&greying->pixels, &greying->capacity, (size_t)stride * (height + 1));
    if (!greying->pixels)
        return AVERROR(ENOMEM);
    *picture =
        (kn_decoded){.pixels = greying->pixels, .width = width, .height = height, .stride = stride};
    if (has_luma_plane(frame)) {
        for (ptrdiff_t y = 0; y < height; y++) {
            const uint8_t *row = frame->data[0] + y * frame->linesize[0];
            if (frame->color_range == AVCOL_RANGE_JPEG)
                memcpy(greying->pixels + y * stride, row, width);
            else
                widen_range(greying->pixels + y * stride, row, width);
        }
        return 0;
    }
    greying->scaler = sws_getCachedContext(greying->scaler, width, height, frame->format, width,
                                           height, AV_PIX_FMT_GRAY8, SWS_POINT, NULL, NULL, NULL);
    if (!greying->scaler)
        return AVERROR(ENOTSUP);
    return sws_scale(greying->scaler, (const uint8_t *const *)frame->data, frame->linesize, 0,
                     height, (uint8_t *[4]){greying->pixels}, (int[4]){stride});
}

void kn_greying_clear(kn_greying *greying) {
    sws_freeContext(greying->scaler);
    av_free(greying->pixels);
}

static const int32_t *display_matrix(const AVStream *stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
    const AVPacketSideData *data =
        av_packet_side_data_get(stream->codecpar->coded_side_data,
                                stream->codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
    return data ? (const int32_t *)data->data : NULL;
#else
    return (const int32_t *)av_stream_get_side_data(stream, AV_PKT_DATA_DISPLAYMATRIX, NULL);
#endif
}

/* The matrix takes (x, y) to (a x + c y, b x + d y). */
uint32_t kn_stream_orientation(const AVStream *stream) {
    const int32_t *matrix = display_matrix(stream);
    if (!matrix)
        return 0;
    int64_t a = matrix[0], b = matrix[1], c = matrix[3], d = matrix[4];
    if (llabs(a) >= llabs(b))
        return a > 0 ? (d > 0 ? 1 : 4) : (d > 0 ? 2 : 3);
    return b > 0 ? (c > 0 ? 5 : 6) : (c > 0 ? 8 : 7);
}
