/* Opens a file, a URL or a camera as a source of packets. */
#ifndef KN_PRODUCERS_VIDEO_MODULE_DEMUXER_H
#define KN_PRODUCERS_VIDEO_MODULE_DEMUXER_H

#include <libavformat/avformat.h>

#include "producers/video/module/tunnel.h"

/* Zero it, and set `input`. It must not move. */
typedef struct kn_demuxer {
    const kn_decoder_input *input;
    AVFormatContext *format; /* NULL if the input has claimed the body */
    AVIOContext *file;       /* what the input's `read` gives, */
    uint64_t offset;         /* and how far that has come */
    AVIOContext *body;       /* of an HTTP response */
    kn_tunnel *tunnel;
    const char *only_url; /* while it is set, a redirect interrupts the opening */
    bool was_redirected;
    kn_extent extent;
} kn_demuxer;

/* Gives an AVERROR for a fault. Close it after that too. */
int kn_demuxer_open(kn_demuxer *self, kn_decoder_fault *fault);
void kn_demuxer_close(kn_demuxer *self);

/* True if the code of a read means the end, and no fault. */
bool kn_demuxer_has_ended(const kn_demuxer *self, int code);

#endif
