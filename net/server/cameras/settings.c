#include "net/server/cameras/settings.h"

#include <string.h>

#include "base/sized.h"
#include "net/wire/endpoint.h"
#include "producers/fields/fields.h"
#include "producers/video/video.h"

#define USUAL_TIMEOUT 10
#define MOST_SECONDS 1e6

void kn_camera_defaults(kn_camera *camera, size_t size) {
    kn_camera defaults = {.interval = 1, .unsure_below = 0.9};
    kn_settings_give(camera, size, &defaults, sizeof defaults);
}

bool kn_is_publisher(const char *source) {
    return strncmp(source, "tcp://", 6) == 0 || strncmp(source, "ipc://", 6) == 0;
}

static kn_status check_source(const char *source, kn_error *error) {
    kn_endpoint endpoint;
    if (kn_is_publisher(source))
        return kn_endpoint_parse(source, false, &endpoint, error);
    if (!*source || (strstr(source, "://") && !kn_is_url(source)))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "a camera's source is a device, a file, or an address that starts with "
                       "rtsp://, rtsps://, http://, https://, tcp:// or ipc://");
    return KN_OK;
}

kn_status kn_camera_take(const kn_camera *given, kn_camera *taken, kn_source_settings *source,
                         kn_error *error) {
    kn_camera_defaults(taken, sizeof *taken);
    kn_source_defaults(source, sizeof *source);
    KN_TRY(kn_settings_take(taken, sizeof *taken, given, error));
    KN_TRY(kn_settings_take(source, sizeof *source, taken->source_settings, error));
    taken->source_settings = source;
    KN_TRY(kn_check_name(taken->name, "camera", error));
    if (!taken->fields)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the camera '%s' needs a set of fields",
                       taken->name);
    if (!(taken->interval >= 0 && taken->interval <= MOST_SECONDS && taken->timeout >= 0 &&
          taken->timeout <= MOST_SECONDS && taken->unsure_below >= 0 && taken->unsure_below <= 1))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "a camera's interval and timeout are from 0 to %.0f seconds, and its "
                       "unsure_below is from 0 to 1",
                       MOST_SECONDS);
    if (taken->timeout == 0)
        taken->timeout = fmax(USUAL_TIMEOUT, 3 * taken->interval);
    return taken->source ? check_source(taken->source, error) : KN_OK;
}

kn_status kn_camera_check(const kn_camera *camera, kn_error *error) {
    return kn_camera_take(camera, &(kn_camera){0}, &(kn_source_settings){0}, error);
}
