/* A thread that fetches one camera's pictures, and sends them to the server as any client would. It
 * opens its source again whenever that fails or ends. */
#ifndef KN_NET_SERVER_CAMERAS_FEEDER_H
#define KN_NET_SERVER_CAMERAS_FEEDER_H

#include "net/server/cameras/settings.h"

typedef struct kn_feeder kn_feeder;

/* What has happened since the last look. */
typedef struct kn_feeder_news {
    uint64_t dropped;
    double failing_since; /* by kn_seconds_now; 0 while the source works */
    kn_error fault;
    char warning[sizeof(kn_error)]; /* or "" */
} kn_feeder_news;

/* `camera` has been taken, and has a source. It waits for kn_feeder_start. */
kn_status kn_feeder_open(const kn_camera *camera, kn_server *server, kn_feeder **feeder,
                         kn_error *error);
void kn_feeder_start(kn_feeder *self);

/* NULL is ignored by these two. The first does not wait. */
void kn_feeder_interrupt(kn_feeder *self);
void kn_feeder_close(kn_feeder *self);

/* Whether it fetches just what this camera's would. */
bool kn_feeder_suits(const kn_feeder *self, const kn_camera *camera);

void kn_feeder_look(kn_feeder *self, kn_feeder_news *news);

#endif
