/* A camera's settings, as a caller gives them. */
#ifndef KN_NET_SERVER_CAMERAS_SETTINGS_H
#define KN_NET_SERVER_CAMERAS_SETTINGS_H

#include <stdbool.h>

#include "kenyon/cameras.h"

/* Completes and checks them. `taken` then points to `source`, and has a timeout. */
kn_status kn_camera_take(const kn_camera *given, kn_camera *taken, kn_source_settings *source,
                         kn_error *error);

/* Whether a source is a ZeroMQ publisher. */
bool kn_is_publisher(const char *source);

#endif
