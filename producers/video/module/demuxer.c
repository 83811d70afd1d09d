#include "producers/video/module/demuxer.h"

#include <libavutil/avstring.h>
#include <libavutil/opt.h>

#include "producers/video/module/camera.h"
#include "producers/video/module/fault.h"
#include "producers/video/module/tls.h"

#define BUFFER_BYTES 65536
#define HEAD_BYTES 16

/* No playlist is among them, so a file cannot have another file or a host opened. */
#define FORMATS                                                                                    \
    "mov,matroska,avi,flv,live_flv,ogg,asf,gif,ivf,yuv4mpegpipe,nut,mpegts,mpeg,mpegvideo,h264,"   \
    "hevc,mjpeg,jpeg_pipe,png_pipe,image2,rtsp,video4linux2"
#define PROTOCOLS "http,https,httpproxy,rtsp,rtsps,rtp,srtp,tcp,tls,udp"

static int is_interrupted(void *opaque) {
    kn_demuxer *self = opaque;
    const char *url = self->only_url ? self->format->url : NULL;
    self->was_redirected |= url && strcmp(url, self->only_url) != 0;
    return self->was_redirected || self->input->should_stop(self->input->context);
}

/* --- Files --- */

static int read_bytes(void *opaque, uint8_t *bytes, int most) {
    kn_demuxer *self = opaque;
    int got = self->input->read(self->input->context, self->offset, bytes, most);
    self->offset += got > 0 ? (uint64_t)got : 0;
    return got > 0 ? got : got ? AVERROR(EIO) : AVERROR_EOF;
}

static int64_t seek_bytes(void *opaque, int64_t offset, int whence) {
    kn_demuxer *self = opaque;
    if (whence & AVSEEK_SIZE)
        return self->input->size;
    /* FFmpeg turns a seek from the current place into one from the start. */
    int64_t place = (whence & ~AVSEEK_FORCE) == SEEK_END ? self->input->size + offset : offset;
    if (place < 0)
        return AVERROR(EINVAL);
    self->offset = (uint64_t)place;
    return place;
}

static int open_file(kn_demuxer *self, AVDictionary **options) {
    uint8_t *buffer = av_malloc(BUFFER_BYTES);
    if (buffer)
        self->file = avio_alloc_context(buffer, BUFFER_BYTES, 0, self, read_bytes, NULL,
                                        self->input->size < 0 ? NULL : seek_bytes);
    if (!self->file) {
        av_free(buffer);
        return AVERROR(ENOMEM);
    }
    self->format->pb = self->file;
    self->extent = KN_EXTENT_FINITE;
    const AVInputFormat *kind =
        self->input->is_transport_stream ? av_find_input_format("mpegts") : NULL;
    return avformat_open_input(&self->format, "", kind, options);
}

/* --- URLs --- */

static bool is_verified(const kn_decoder_input *input) {
    return input->settings->verifies_tls && kn_tls_is_used_by(input->address);
}

static int request_body(kn_demuxer *self, const AVDictionary *options, kn_decoder_fault *fault) {
    const kn_decoder_input *input = self->input;
    AVDictionary *copy = NULL;
    int code = av_dict_copy(&copy, options, 0);
    if (code >= 0)
        code = avio_open2(&self->body, input->address, AVIO_FLAG_READ,
                          &self->format->interrupt_callback, &copy);
    av_dict_free(&copy);
    if (!is_verified(input))
        return code;
    return code < 0 ? kn_tls_explain(code, input->settings, fault)
                    : kn_tls_check_redirect(self->body, fault);
}

static bool is_multipart(AVIOContext *body) {
    uint8_t *type = NULL;
    av_opt_get(body, "mime_type", AV_OPT_SEARCH_CHILDREN, &type);
    bool says_so = type && av_stristart((char *)type, "multipart/", NULL);
    av_free(type);
    return says_so;
}

static int open_http(kn_demuxer *self, AVDictionary **options, kn_decoder_fault *fault) {
    const kn_decoder_input *input = self->input;
    int code = request_body(self, *options, fault);
    if (code < 0)
        return code;
    uint8_t head[HEAD_BYTES];
    int size = avio_read(self->body, head, sizeof head);
    if (size < 0 || (code = (int)avio_seek(self->body, 0, SEEK_SET)) < 0)
        return FFMIN(size, code);
    self->extent = avio_size(self->body) > 0 ? KN_EXTENT_FINITE : KN_EXTENT_UNKNOWN;
    if (input->claims_body(input->context, head, (size_t)size, is_multipart(self->body))) {
        avformat_free_context(self->format);
        self->format = NULL;
        return 0;
    }
    self->format->pb = self->body;
    return avformat_open_input(&self->format, input->address, NULL, options);
}

/* FFmpeg would take the password along on a redirect, to a server that it may not verify. */
static int open_verified_rtsp(kn_demuxer *self, AVDictionary **options, kn_decoder_fault *fault) {
    const kn_decoder_input *input = self->input;
    int code = kn_tls_reaches_rtsp() ? 0 : kn_tunnel_open(input, &self->tunnel);
    if (code < 0)
        return kn_tls_explain(code, input->settings, fault);
    self->only_url = self->tunnel ? kn_tunnel_url(self->tunnel) : input->address;
    if ((code = av_dict_set(options, "rtsp_transport", "tcp", 0)) >= 0)
        code = avformat_open_input(&self->format, self->only_url, NULL, options);
    self->only_url = NULL;
    if (self->was_redirected)
        return KN_REFUSE(fault, KN_ERR_DEVICE,
                         "redirects to another address, which is not followed while certificates "
                         "are verified; name that address instead");
    return self->tunnel ? code : kn_tls_explain(code, input->settings, fault);
}

static int open_url(kn_demuxer *self, AVDictionary **options, kn_decoder_fault *fault) {
    const kn_decoder_input *input = self->input;
    av_dict_set(options, "rtsp_flags", "prefer_tcp", 0);
    /* The search for a stream's kind would otherwise hold its first seconds back. */
    av_dict_set(options, "analyzeduration", "200000", 0);
    av_dict_set(options, "fpsprobesize", "0", 0);
    int code = kn_tls_set_options(input->settings, options);
    if (code < 0 ||
        (is_verified(input) && (code = kn_tls_check_support(input->address, fault)) < 0))
        return code;
    if (av_stristart(input->address, "http", NULL))
        return open_http(self, options, fault);
    return is_verified(input) ? open_verified_rtsp(self, options, fault)
                              : avformat_open_input(&self->format, input->address, NULL, options);
}

/* --- Any of them --- */

int kn_demuxer_open(kn_demuxer *self, kn_decoder_fault *fault) {
    const kn_decoder_input *input = self->input;
    if (!(self->format = avformat_alloc_context()))
        return AVERROR(ENOMEM);
    self->format->interrupt_callback = (AVIOInterruptCB){is_interrupted, self};
    AVDictionary *options = NULL;
    av_dict_set(&options, "format_whitelist", FORMATS, 0);
    av_dict_set(&options, "protocol_whitelist", input->address ? PROTOCOLS : "none", 0);
    int code = input->is_camera ? kn_camera_open(&self->format, input, &options, fault)
               : input->address ? open_url(self, &options, fault)
                                : open_file(self, &options);
    av_dict_free(&options);
    if (code < 0 || input->is_camera || !self->format)
        return code;
    code = avformat_find_stream_info(self->format, NULL);
    if (self->format->duration > 0)
        self->extent = KN_EXTENT_FINITE;
    return code;
}

/* A server may end a body by closing the connection, which FFmpeg reports as EIO. */
bool kn_demuxer_has_ended(const kn_demuxer *self, int code) {
    return code == AVERROR_EOF ||
           (code == AVERROR(EIO) && self->body && avio_size(self->body) <= 0);
}

void kn_demuxer_close(kn_demuxer *self) {
    avformat_close_input(&self->format);
    kn_tunnel_close(self->tunnel);
    avio_closep(&self->body);
    if (self->file)
        av_freep((void *)&self->file->buffer);
    avio_context_free(&self->file);
}
