/* A server's cameras. Their pictures come as any client's do, and their settled readings leave as
 * events.
 *
 *   feeder or sender -> receive -> worker -> pipeline -> take -> settlers -> events, review */
#ifndef KN_NET_SERVER_CAMERAS_CAMERAS_H
#define KN_NET_SERVER_CAMERAS_CAMERAS_H

#include "net/server/cameras/feeder.h"
#include "net/server/cameras/review.h"
#include "net/server/io/publisher.h"
#include "net/server/rewards.h"

enum { KN_FIELD_HISTORY = 20 };

typedef struct kn_watched_field {
    kn_settler *settler;
    json_t *history; /* its latest readings with their crops, oldest first */
    uint64_t readings, unsure, implausible;
    double value; /* of the latest plausible reading, or NaN */
} kn_watched_field;

typedef enum kn_camera_state { KN_STARTING, KN_ALIVE, KN_DEAD } kn_camera_state;

/* What a camera keeps when its settings change. Times are by kn_seconds_now. */
typedef struct kn_camera_record {
    kn_camera_state state;
    kn_error fault; /* why the latest picture was refused, or why it is dead */
    uint64_t pictures, dropped, refused;
    double received_at, returned_at; /* of the latest picture, and of the latest that is back */
    double read_at;                  /* of the latest that could be read, or the camera's start */
    bool is_unmatched, was_ever_unmatched;
    kn_snapshot snapshot;
    double snapshot_at, watched_at;
} kn_camera_record;

typedef struct kn_watched_camera {
    char name[KN_MAX_NAME + 1];
    double timeout, unsure_below;
    kn_feeder *feeder; /* NULL if a client sends the pictures */
    bool keeps_feeder; /* of the camera that it is to replace */
    kn_fields *fields;
    kn_watched_field *watched; /* by field */
    kn_pose pose;
    kn_camera_record record;
} kn_watched_camera;

typedef struct kn_cameras {
    const kn_server_settings *settings;
    kn_rewards *rewards; /* whose pipeline, writer and replies it uses too */
    kn_publisher *publisher;
    bool has_detector;

    pthread_mutex_t mutex; /* guards the rest, since another thread may replace the cameras */
    kn_watched_camera *at;
    size_t count;
    kn_state_store store;
    kn_review review;
    json_t *values;    /* by camera and field: each one's last plausible value, and its time */
    double values_due; /* when they are next written; 0 if they have not changed */
    uint64_t settled;  /* readings */
} kn_cameras;

/* --- table.c --- */

/* The members up to `mutex` are set. Close it after a failure too, or if only zeroed. */
kn_status kn_cameras_open(kn_cameras *self, kn_error *error);
void kn_cameras_close(kn_cameras *self);

kn_status kn_cameras_replace(kn_cameras *self, kn_server *server, const kn_camera *cameras,
                             size_t count, kn_error *error);

/* Under the mutex. NULL if there is none, or for a name that is NULL. */
kn_watched_camera *kn_camera_named(const kn_cameras *self, const char *name);
kn_watched_field *kn_field_named(const kn_watched_camera *camera, const char *name);

/* Under the mutex. The value that the field's limits compare with, also after a restart. */
void kn_cameras_keep_value(kn_cameras *self, const char *camera, const char *field, double value);
void kn_cameras_write_values(kn_cameras *self);

/* --- pictures.c --- */

/* Gives a shot if a message's header names a camera. Only a client in this process may send for one
 * that has a source. */
kn_status kn_cameras_receive(kn_cameras *self, const json_t *header, bool is_from_within,
                             kn_shot **shot, kn_error *error);

/* For a shot that has been answered, and for one that could not be read. `cameras` is a kn_cameras.
 */
void kn_cameras_take(void *cameras, kn_shot *shot, const kn_annotation *annotation);
void kn_cameras_refuse(kn_cameras *self, kn_shot *shot, const kn_error *cause);

/* Reports what has settled between pictures, and which cameras have died. */
void kn_cameras_tend(kn_cameras *self);

#endif
