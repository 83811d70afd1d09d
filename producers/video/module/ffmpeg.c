/* The video module: FFmpeg's demuxers, devices and decoders behind kn_video_module. */
#include <errno.h>
#include <libavcodec/avcodec.h>
#include <libavdevice/avdevice.h>
#include <libavformat/avformat.h>
#include <libavutil/time.h>
#include <stdio.h>

#include "kenyon/picture.h"
#include "producers/video/module/grey.h"

#define BUFFER_BYTES 65536
#define CAMERA_NAP_MICROSECONDS 2000

/* No playlist is among them, so a file cannot have another file or a host opened. */
#define FORMATS                                                                                    \
    "mov,matroska,avi,flv,live_flv,ogg,asf,gif,ivf,yuv4mpegpipe,nut,mpegts,mpeg,mpegvideo,h264,"   \
    "hevc,mjpeg,mpjpeg,jpeg_pipe,png_pipe,image2,rtsp,video4linux2"
#define PROTOCOLS "http,https,httpproxy,rtsp,rtsps,rtp,srtp,tcp,tls,udp"

struct kn_decoder {
    const kn_decoder_input *input;
    uint64_t offset;
    AVIOContext *bytes;
    AVFormatContext *format;
    AVStream *stream;
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *frame;
    kn_greying greying;
    int64_t packets;
    double seconds;
    int last_fault; /* what ended the reading, if not its end */
    bool met_damage;
};

static int read_bytes(void *opaque, uint8_t *bytes, int most) {
    kn_decoder *self = opaque;
    int got = self->input->read(self->input->context, self->offset, bytes, most);
    self->offset += got > 0 ? (uint64_t)got : 0;
    return got > 0 ? got : got ? AVERROR(EIO) : AVERROR_EOF;
}

static int64_t seek_bytes(void *opaque, int64_t offset, int whence) {
    kn_decoder *self = opaque;
    if (whence & AVSEEK_SIZE)
        return self->input->size;
    /* FFmpeg turns a seek from the current place into one from the start. */
    int64_t place = (whence & ~AVSEEK_FORCE) == SEEK_END ? self->input->size + offset : offset;
    if (place < 0)
        return AVERROR(EINVAL);
    self->offset = (uint64_t)place;
    return place;
}

static int is_interrupted(void *opaque) {
    const kn_decoder_input *input = ((kn_decoder *)opaque)->input;
    return input->should_stop(input->context);
}

static int attach_bytes(kn_decoder *self) {
    uint8_t *buffer = av_malloc(BUFFER_BYTES);
    if (buffer)
        self->bytes = avio_alloc_context(buffer, BUFFER_BYTES, 0, self, read_bytes, NULL,
                                         self->input->size < 0 ? NULL : seek_bytes);
    if (!self->bytes)
        av_free(buffer);
    self->format->pb = self->bytes;
    return self->bytes ? 0 : AVERROR(ENOMEM);
}

static int open_format(kn_decoder *self) {
    const kn_decoder_input *input = self->input;
    const AVInputFormat *kind = NULL;
    if (input->is_camera) {
        avdevice_register_all();
        if (!(kind = av_find_input_format("video4linux2")))
            return AVERROR_DEMUXER_NOT_FOUND;
        self->format->flags |= AVFMT_FLAG_NONBLOCK; /* its wait could not be interrupted */
    }
    if (!input->address && attach_bytes(self) < 0)
        return AVERROR(ENOMEM);
    self->format->interrupt_callback = (AVIOInterruptCB){is_interrupted, self};
    AVDictionary *options = NULL;
    av_dict_set(&options, "format_whitelist", FORMATS, 0);
    av_dict_set(&options, "protocol_whitelist", input->address ? PROTOCOLS : "none", 0);
    av_dict_set(&options, "rtsp_flags", "prefer_tcp", 0);
    if (input->address) {
        /* The search for a stream's kind would otherwise hold its first seconds back. */
        av_dict_set(&options, "analyzeduration", "200000", 0);
        av_dict_set(&options, "fpsprobesize", "0", 0);
    }
    int code =
        avformat_open_input(&self->format, input->address ? input->address : "", kind, &options);
    av_dict_free(&options);
    return code < 0 || input->is_camera ? code : avformat_find_stream_info(self->format, NULL);
}

static int open_codec(kn_decoder *self) {
    const AVCodec *kind;
    int index = av_find_best_stream(self->format, AVMEDIA_TYPE_VIDEO, -1, -1, &kind, 0);
    if (index < 0)
        return index;
    self->stream = self->format->streams[index];
    for (unsigned i = 0; i < self->format->nb_streams; i++)
        self->format->streams[i]->discard = (int)i == index ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
    if (!(self->codec = avcodec_alloc_context3(kind)))
        return AVERROR(ENOMEM);
    int code = avcodec_parameters_to_context(self->codec, self->stream->codecpar);
    self->codec->max_pixels = KN_MAX_PICTURE_PIXELS;
    return code < 0 ? code : avcodec_open2(self->codec, kind, NULL);
}

static void describe(int code, kn_decoder_fault *fault) {
    enum { LARGEST_ERRNO = 4095 };
    fault->code = code >= -LARGEST_ERRNO ? AVUNERROR(code) : 0;
    av_strerror(code, fault->text, sizeof fault->text);
}

static void close_decoder(kn_decoder *self) {
    kn_greying_clear(&self->greying);
    av_frame_free(&self->frame);
    av_packet_free(&self->packet);
    avcodec_free_context(&self->codec);
    avformat_close_input(&self->format);
    if (self->bytes)
        av_freep((void *)&self->bytes->buffer);
    avio_context_free(&self->bytes);
    av_free(self);
}

static int start(kn_decoder *self) {
    self->format = avformat_alloc_context();
    self->packet = av_packet_alloc();
    self->frame = av_frame_alloc();
    int code = self->format && self->packet && self->frame ? open_format(self) : AVERROR(ENOMEM);
    return code < 0 ? code : open_codec(self);
}

static kn_decoder *open_decoder(const kn_decoder_input *input, kn_decoder_fault *fault) {
    av_log_set_level(AV_LOG_QUIET); /* the library never prints, and FFmpeg has only this switch */
    kn_decoder *self = av_mallocz(sizeof *self);
    if (self)
        self->input = input;
    int code = self ? start(self) : AVERROR(ENOMEM);
    if (code >= 0)
        return self;
    describe(code, fault);
    if (self)
        close_decoder(self);
    return NULL;
}

/* Where the container counts its pictures or its time, that tells whether some are missing. */
static bool ends_early(const kn_decoder *self) {
    const AVFormatContext *format = self->format;
    if (strstr(format->iformat->name, "mov"))
        return self->packets < avformat_index_get_entries_count(self->stream);
    return format->nb_streams == 1 &&
           format->duration_estimation_method == AVFMT_DURATION_FROM_STREAM &&
           self->seconds + 1 < 0.75 * (double)format->duration / AV_TIME_BASE;
}

/* Gives the codec one more packet, or else tells it that there are no more. */
static void send_packet(kn_decoder *self) {
    int code = is_interrupted(self) ? AVERROR_EXIT : av_read_frame(self->format, self->packet);
    if (code == AVERROR(EAGAIN)) {
        av_usleep(CAMERA_NAP_MICROSECONDS);
    } else if (code < 0) {
        self->last_fault = code == AVERROR_EOF ? 0 : code;
        self->met_damage |= ends_early(self);
        avcodec_send_packet(self->codec, NULL);
    } else if (self->packet->stream_index == self->stream->index) {
        self->packets++;
        self->met_damage |= (self->packet->flags & AV_PKT_FLAG_CORRUPT) != 0;
        if (self->packet->size)
            self->met_damage |= avcodec_send_packet(self->codec, self->packet) < 0;
    }
    av_packet_unref(self->packet);
}

static void keep_time(kn_decoder *self) {
    const AVStream *stream = self->stream;
    int64_t stamp = self->frame->best_effort_timestamp;
    double rate = av_q2d(av_guess_frame_rate(self->format, self->stream, NULL));
    double start = stream->start_time == AV_NOPTS_VALUE ? 0 : (double)stream->start_time;
    if (stamp == AV_NOPTS_VALUE)
        self->seconds += 1 / (rate > 0 ? rate : 25);
    else
        self->seconds = ((double)stamp - start) * av_q2d(stream->time_base);
}

static kn_status next_picture(kn_decoder *self, kn_decoded *picture, kn_decoder_fault *fault) {
    int code;
    while ((code = avcodec_receive_frame(self->codec, self->frame)) < 0 && code != AVERROR_EOF) {
        self->met_damage |= code != AVERROR(EAGAIN);
        send_packet(self);
    }
    if (code == AVERROR_EOF && !self->last_fault)
        return KN_ENDED;
    code = code < 0 ? self->last_fault : kn_make_grey(&self->greying, self->frame, picture);
    if (code < 0) {
        describe(code, fault);
        return KN_ERR_FORMAT;
    }
    keep_time(self);
    self->met_damage |= self->frame->decode_error_flags != 0;
    picture->seconds = self->seconds;
    picture->orientation = kn_stream_orientation(self->stream);
    return KN_OK;
}

static bool has_duration(const kn_decoder *self) {
    bool is_file = self->format->pb && avio_size(self->format->pb) > 0 &&
                   strcmp(self->format->iformat->name, "mpjpeg") != 0;
    return !self->input->is_camera && (self->format->duration > 0 || is_file);
}

static bool met_damage(const kn_decoder *self) {
    return self->met_damage;
}

KN_API const kn_video_module kn_video_module_1 = {open_decoder, next_picture, has_duration,
                                                  met_damage, close_decoder};
