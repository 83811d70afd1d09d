/* The video module: FFmpeg's demuxers, devices and decoders behind kn_video_module. */
#include <errno.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/avstring.h>
#include <libavutil/time.h>
#include <stdatomic.h>
#include <stdio.h>

#include "kenyon/picture.h"
#include "producers/video/module/demuxer.h"
#include "producers/video/module/grey.h"

#define CAMERA_NAP_MICROSECONDS 2000

enum { MOST_THREADS = 16 }; /* FFmpeg advises no more */
enum { LEAST_THREADED_PIXELS = 320 * 240, MOST_THREADED_PIXELS = 1 << 27 };

struct kn_decoder {
    kn_demuxer demuxer;
    AVStream *stream;
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *frame;
    kn_greying greying;
    int64_t packets;
    double seconds;
    int last_fault; /* what ended the reading, if not its end */
    bool met_damage;
    unsigned complaints_before;
};

/* A picture that one thread has patched up and another gives out may lose its decode_error_flags,
 * and then only FFmpeg's log tells of the damage. The log is the whole process's, but another
 * decoder's complaint costs this one no more than its threads. */
static atomic_uint complaints;

static void count_complaint(void *context, int level, const char *format, va_list arguments) {
    if (level <= AV_LOG_ERROR || av_strstart(format, "concealing", NULL))
        complaints++;
    av_log_default_callback(context, level, format, arguments);
}

/* So that damage is told before any picture that depends on it comes out. */
static void watch_for_damage(kn_decoder *self) {
    self->codec->err_recognition |= AV_EF_EXPLODE;
    self->complaints_before = complaints;
    av_log_set_callback(count_complaint);
}

/* Each thread holds pictures of its own. */
static int threads_for(const kn_decoder *self) {
    const AVCodecParameters *video = self->stream->codecpar;
    int64_t pixels = (int64_t)video->width * video->height;
    if (pixels < LEAST_THREADED_PIXELS)
        return 1;
    int64_t most = FFMIN(MOST_THREADS, MOST_THREADED_PIXELS / pixels);
    return (int)FFMAX(FFMIN(self->demuxer.input->threads, most), 1);
}

static int open_codec(kn_decoder *self) {
    const AVCodec *kind;
    int index = av_find_best_stream(self->demuxer.format, AVMEDIA_TYPE_VIDEO, -1, -1, &kind, 0);
    if (index < 0)
        return index;
    self->stream = self->demuxer.format->streams[index];
    for (unsigned i = 0; i < self->demuxer.format->nb_streams; i++)
        self->demuxer.format->streams[i]->discard =
            (int)i == index ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
    if (!(self->codec = avcodec_alloc_context3(kind)))
        return AVERROR(ENOMEM);
    int code = avcodec_parameters_to_context(self->codec, self->stream->codecpar);
    self->codec->max_pixels = KN_MAX_PICTURE_PIXELS;
    self->codec->thread_count = threads_for(self);
    if (self->codec->thread_count > 1)
        watch_for_damage(self);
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
    kn_demuxer_close(&self->demuxer);
    av_free(self);
}

static int start(kn_decoder *self, kn_decoder_fault *fault) {
    int code = kn_demuxer_open(&self->demuxer, fault);
    if (code < 0 || !self->demuxer.format)
        return code;
    self->packet = av_packet_alloc();
    self->frame = av_frame_alloc();
    return self->packet && self->frame ? open_codec(self) : AVERROR(ENOMEM);
}

static kn_decoder *open_decoder(const kn_decoder_input *input, kn_decoder_fault *fault) {
    av_log_set_level(AV_LOG_QUIET); /* the library never prints, and FFmpeg has only this switch */
    kn_decoder *self = av_mallocz(sizeof *self);
    if (self)
        self->demuxer.input = input;
    int code = self ? start(self, fault) : AVERROR(ENOMEM);
    if (code >= 0)
        return self;
    if (fault->refusal == KN_OK)
        describe(code, fault);
    if (self)
        close_decoder(self);
    return NULL;
}

/* Where the container counts its pictures or its time, that tells whether some are missing. */
static bool ends_early(const kn_decoder *self) {
    const AVFormatContext *format = self->demuxer.format;
    if (strstr(format->iformat->name, "mov"))
        return self->packets < avformat_index_get_entries_count(self->stream);
    return format->nb_streams == 1 &&
           format->duration_estimation_method == AVFMT_DURATION_FROM_STREAM &&
           self->seconds + 1 < 0.75 * (double)format->duration / AV_TIME_BASE;
}

/* Gives the codec one more packet, or else tells it that there are no more. */
static void send_packet(kn_decoder *self) {
    const kn_decoder_input *input = self->demuxer.input;
    int code = input->should_stop(input->context)
                   ? AVERROR_EXIT
                   : av_read_frame(self->demuxer.format, self->packet);
    if (code == AVERROR(EAGAIN)) {
        av_usleep(CAMERA_NAP_MICROSECONDS);
    } else if (code < 0) {
        self->last_fault = kn_demuxer_has_ended(&self->demuxer, code) ? 0 : code;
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
    double rate = av_q2d(av_guess_frame_rate(self->demuxer.format, self->stream, NULL));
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
    self->met_damage |= code >= 0 && self->frame->decode_error_flags != 0;
    if (self->codec->thread_count > 1 &&
        (self->met_damage || complaints != self->complaints_before))
        return KN_AGAIN;
    if (code == AVERROR_EOF && !self->last_fault)
        return KN_ENDED;
    code = code < 0 ? self->last_fault : kn_make_grey(&self->greying, self->frame, picture);
    if (code < 0) {
        describe(code, fault);
        return KN_ERR_FORMAT;
    }
    keep_time(self);
    picture->seconds = self->seconds;
    picture->pixel_aspect =
        av_q2d(av_guess_sample_aspect_ratio(self->demuxer.format, self->stream, self->frame));
    picture->orientation = kn_stream_orientation(self->stream);
    return KN_OK;
}

static int fetch(kn_decoder *self, uint8_t *bytes, int most, kn_decoder_fault *fault) {
    int size = avio_read_partial(self->demuxer.body, bytes, most);
    if (size >= 0 || kn_demuxer_has_ended(&self->demuxer, size))
        return FFMAX(size, 0);
    describe(size, fault);
    return -1;
}

static kn_extent extent(const kn_decoder *self) {
    return self->demuxer.extent;
}

static bool met_damage(const kn_decoder *self) {
    return self->met_damage;
}

KN_API const kn_video_module kn_video_module_3 = {open_decoder, next_picture, fetch,
                                                  extent,       met_damage,   close_decoder};
