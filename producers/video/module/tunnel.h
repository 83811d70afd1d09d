/* Carries RTSP over a verified TLS connection, for an FFmpeg whose RTSP demuxer cannot make one.
 * The demuxer connects to a port on loopback, and a thread passes the bytes both ways. */
#ifndef KN_PRODUCERS_VIDEO_MODULE_TUNNEL_H
#define KN_PRODUCERS_VIDEO_MODULE_TUNNEL_H

#include "producers/video/decoder.h"

typedef struct kn_tunnel kn_tunnel;

/* Connects to the input's rtsps address, or gives an AVERROR. Close `*tunnel` after that too. */
int kn_tunnel_open(const kn_decoder_input *input, kn_tunnel **tunnel);

/* The rtsp URL to open in its place. It serves one connection. */
const char *kn_tunnel_url(const kn_tunnel *tunnel);

/* NULL is ignored. */
void kn_tunnel_close(kn_tunnel *self);

#endif
