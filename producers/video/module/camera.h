/* Opens a V4L2 camera in the mode that it is set to, but for what the settings ask. */
#ifndef KN_PRODUCERS_VIDEO_MODULE_CAMERA_H
#define KN_PRODUCERS_VIDEO_MODULE_CAMERA_H

#include <libavformat/avformat.h>

#include "producers/video/decoder.h"

/* As avformat_open_input. A camera that cannot do what is asked is set back as it was. */
int kn_camera_open(AVFormatContext **format, const kn_decoder_input *input, AVDictionary **options,
                   kn_decoder_fault *fault);

#endif
