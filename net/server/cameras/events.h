/* What a server tells of its cameras, to its subscribers and its listener. Call these under the
 * cameras' mutex. */
#ifndef KN_NET_SERVER_CAMERAS_EVENTS_H
#define KN_NET_SERVER_CAMERAS_EVENTS_H

#include "net/server/cameras/cameras.h"

/* A settled reading's id is the run's, this, and a count. */
#define KN_SETTLED_ID_MARK "-s"

extern const char *const kn_camera_state_names[KN_DEAD + 1];

/* A line of the server's log, which starts with the camera's name. */
void kn_camera_say(const kn_cameras *self, const kn_watched_camera *camera, const char *text,
                   const char *cause);

void kn_report_state(kn_cameras *self, kn_watched_camera *camera, kn_camera_state state);

/* All that has settled by the time `now`. */
void kn_report_settled(kn_cameras *self, kn_watched_camera *camera, double now);

void kn_report_correction(kn_cameras *self, const json_t *reading, const char *text);

#endif
