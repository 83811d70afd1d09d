/* What FFmpeg is told about certificates, and what it can be trusted to check. */
#ifndef KN_PRODUCERS_VIDEO_MODULE_TLS_H
#define KN_PRODUCERS_VIDEO_MODULE_TLS_H

#include <libavformat/avformat.h>

#include "producers/video/decoder.h"

/* These give 0 or an AVERROR. */
int kn_tls_set_options(const kn_connection_settings *settings, AVDictionary **options);

/* Refuses an https or rtsps URL whose host this FFmpeg would not compare with the certificate. */
int kn_tls_check_support(const char *url, kn_decoder_fault *fault);

/* Refuses the end of an https URL's redirects, if it was not verified. */
int kn_tls_check_redirect(AVIOContext *body, kn_decoder_fault *fault);

/* For the code of a verified connection that could not be opened. */
int kn_tls_explain(int code, const kn_connection_settings *settings, kn_decoder_fault *fault);

bool kn_tls_is_used_by(const char *url);

/* False if the RTSP demuxer drops the options, as it does up to FFmpeg 7. */
bool kn_tls_reaches_rtsp(void);

#endif
