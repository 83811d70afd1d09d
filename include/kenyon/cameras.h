/* Cameras for a server, which reads their fields and reports each reading once it has settled.
 * docs/reference/site.md has the events, and docs/reference/protocol.md the operations. */
#ifndef KENYON_CAMERAS_H
#define KENYON_CAMERAS_H

#include "kenyon/fields.h"
#include "kenyon/server.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MAX_CAMERAS 256
#define KN_MAX_REVIEW 1000 /* readings in the review queue */

typedef struct kn_camera {
    size_t size;
    const char *name; /* with the same rules as a field's name */
    /* A device, a URL or a file, which is opened again when it ends; tcp:// or ipc:// for a ZeroMQ
     * publisher; or NULL, if a client sends the pictures. */
    const char *source;
    /* or NULL; only its camera and TLS settings are used */
    const kn_source_settings *source_settings;
    kn_fields *fields; /* the server keeps a reference */
    double interval;   /* seconds between openings of a source that ends; default 1 */
    /* Seconds without a picture before it counts as dead. 0 means 10, or three intervals. */
    double timeout;
    double unsure_below; /* less confident readings are queued for review; default 0.9 */
} kn_camera;

KN_API void kn_camera_defaults(kn_camera *camera, size_t size);

/* Validates a camera. Returns KN_ERR_ARGUMENT with the reason. */
KN_API kn_status kn_camera_check(const kn_camera *camera, kn_error *error);

/* Replaces the server's cameras, before or while it runs. Call it from one thread at a time, and
 * not in exact mode. The arguments are copied. A camera that keeps its name keeps its counts and
 * its history, and its connection if the source is the same. A failed call changes nothing. */
KN_API kn_status kn_server_set_cameras(kn_server *server, const kn_camera *cameras, size_t count,
                                       kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
