/* Video files, network streams and cameras as feeds of pictures. */
#ifndef KN_PRODUCERS_VIDEO_VIDEO_H
#define KN_PRODUCERS_VIDEO_VIDEO_H

#include "base/address.h"
#include "producers/source/reader.h"
#include "producers/video/decoder.h"

/* By the first bytes alone, so that no other file makes FFmpeg load. */
bool kn_is_video(kn_input *input);
bool kn_is_transport_stream(kn_input *input);

/* Loads the module from the library's own folder, and leaves it loaded. `name` is what needs it. */
kn_status kn_video_module_load(const char *name, const kn_video_module **module, kn_error *error);

/* On success the reader owns `input`. */
kn_status kn_video_file_open(kn_input *input, kn_context *context, kn_reader **reader,
                             kn_error *error);

/* A URL or a camera. A NULL `module` is loaded. */
kn_status kn_video_address_open(const char *address, const kn_video_module *module,
                                kn_context *context, kn_reader **reader, kn_error *error);

/* A V4L2 device, or a missing path where one would be. */
bool kn_is_camera(const char *name);

#endif
