/* Cameras that a server watches: it reads their fields, and reports each settled reading.
 * docs/reference/site.md has the events, and docs/reference/protocol.md the operations. */
#ifndef KENYON_CAMERAS_H
#define KENYON_CAMERAS_H

#include "kenyon/fields.h"
#include "kenyon/server.h"

#ifdef __cplusplus
extern "C" {
#endif

#define KN_MAX_CAMERAS 256
#define KN_MAX_REVIEW 1000 /* readings that wait for a person */

typedef struct kn_camera {
    size_t size;
    const char *name; /* as a field's */
    /* A device, a URL or a file, which is opened again when it ends; tcp:// or ipc:// for a ZeroMQ
     * publisher; or NULL, if a client sends the pictures. */
    const char *source;
    const kn_source_settings *source_settings; /* or NULL; those of cameras and of TLS count */
    kn_fields *fields;                         /* the server keeps a reference */
    double interval; /* seconds from one opening of a source that ends to the next; default 1 */
    double timeout;  /* seconds without a picture until it is dead; 0 for 10, or three intervals */
    double unsure_below; /* a reading of less confidence waits for review; default 0.9 */
} kn_camera;

KN_API void kn_camera_defaults(kn_camera *camera, size_t size);

/* KN_ERR_ARGUMENT says what is wrong with it. */
KN_API kn_status kn_camera_check(const kn_camera *camera, kn_error *error);

/* Replaces the cameras of a server that is not in exact mode, before or while it runs, from one
 * thread at a time. It copies what it needs. A camera that keeps its name keeps its counts and its
 * history, and its connection if the source is the same. After a failure nothing has changed. */
KN_API kn_status kn_server_set_cameras(kn_server *server, const kn_camera *cameras, size_t count,
                                       kn_error *error);

#ifdef __cplusplus
}
#endif
#endif
