#ifndef KN_PRODUCERS_VIDEO_MODULE_FAULT_H
#define KN_PRODUCERS_VIDEO_MODULE_FAULT_H

#include <libavutil/error.h>
#include <stdio.h>

#include "producers/video/decoder.h"

/* Writes a cause that FFmpeg's codes cannot tell, and gives an AVERROR. */
#define KN_REFUSE(fault, status, ...)                                                              \
    (snprintf((fault)->text, sizeof(fault)->text, __VA_ARGS__), (fault)->refusal = (status),       \
     AVERROR(EINVAL))

#endif
