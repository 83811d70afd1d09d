/* What a camera makes of each picture, and of the time between them. */
#include <string.h>

#include "base/clock.h"
#include "net/server/cameras/events.h"
#include "net/server/frames/readings.h"

/* In seconds. */
#define WATCHED_FOR 2
#define WATCHED_PAUSE 0.2 /* between snapshots */
#define UNWATCHED_PAUSE 10
#define FAILURE_PATIENCE 2 /* for a source that cannot be opened again */

/* imagezmq sends its sender's name as "msg", which may also be any tag. */
static kn_status find_sender(const kn_cameras *self, const json_t *header, bool is_from_within,
                             kn_watched_camera **camera, kn_error *error) {
    const char *name = json_string_value(json_object_get(header, "camera"));
    *camera =
        kn_camera_named(self, name ? name : json_string_value(json_object_get(header, "msg")));
    if (name && !*camera && self->count)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "this server has no camera '%.64s'", name);
    if (*camera && (*camera)->feeder && !is_from_within)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the camera '%s' has a source of its own",
                       (*camera)->name);
    return KN_OK;
}

static kn_status make_shot(kn_watched_camera *camera, kn_shot **made, kn_error *error) {
    kn_camera_record *record = &camera->record;
    kn_shot *shot = *made = kn_shot_create(camera->name, camera->fields);
    if (!shot)
        return KN_FAIL_MEMORY(error, "a picture");
    double pause = shot->time < record->watched_at + WATCHED_FOR ? WATCHED_PAUSE : UNWATCHED_PAUSE;
    shot->pose = camera->pose;
    shot->wants_snapshot = !record->snapshot.bytes || shot->time >= record->snapshot_at + pause;
    if (shot->wants_snapshot)
        record->snapshot_at = shot->time;
    record->received_at = shot->time;
    return KN_OK;
}

kn_status kn_cameras_receive(kn_cameras *self, const json_t *header, bool is_from_within,
                             kn_shot **shot, kn_error *error) {
    kn_watched_camera *camera;
    pthread_mutex_lock(&self->mutex);
    kn_status status = find_sender(self, header, is_from_within, &camera, error);
    if (status == KN_OK && camera)
        status = make_shot(camera, shot, error);
    pthread_mutex_unlock(&self->mutex);
    return status;
}

/* Gives NULL if the shot's camera or its fields have been replaced meanwhile. */
static kn_watched_camera *take_back(const kn_cameras *self, kn_shot *shot) {
    kn_watched_camera *camera = kn_camera_named(self, shot->camera);
    if (!camera)
        return NULL;
    kn_camera_record *record = &camera->record;
    record->pictures++;
    record->returned_at = fmax(record->returned_at, shot->time);
    if (shot->snapshot.bytes) {
        kn_snapshot older = record->snapshot;
        record->snapshot = shot->snapshot;
        shot->snapshot = older;
    }
    if (camera->fields != shot->fields)
        return NULL;
    camera->pose = shot->pose;
    return camera;
}

static void count_refusal(const kn_cameras *self, kn_watched_camera *camera,
                          const kn_error *cause) {
    if (strcmp(camera->record.fault.message, cause->message) != 0 &&
        camera->record.state != KN_DEAD)
        kn_camera_say(self, camera, "a picture cannot be read", cause->message);
    camera->record.refused++;
    camera->record.fault = *cause;
}

void kn_cameras_refuse(kn_cameras *self, kn_shot *shot, const kn_error *cause) {
    pthread_mutex_lock(&self->mutex);
    kn_watched_camera *camera = take_back(self, shot);
    if (camera)
        count_refusal(self, camera, cause);
    pthread_mutex_unlock(&self->mutex);
}

static kn_status vote(const kn_cameras *self, const kn_watched_camera *camera, const kn_shot *shot,
                      const kn_picture_digits *picture, kn_error *error) {
    kn_answered_digit *digits = kn_recall_digits(self->rewards->writer, picture);
    kn_status status = digits ? KN_OK : KN_FAIL_MEMORY(error, "a reading");
    kn_reading reading = {0};
    for (size_t i = 0; status == KN_OK && i < camera->fields->count; i++) {
        status = kn_field_reading(camera->fields, i, digits, picture->count, &reading, error);
        kn_shown shown = {reading.text,
                          reading.value,
                          shot->time,
                          camera->record.pictures,
                          shot->cutouts[i],
                          kn_flat_cutout_size(shot->cutouts[i]),
                          .confidence = reading.confidence};
        if (status == KN_OK)
            status = kn_settler_add(camera->watched[i].settler, &shown, error);
    }
    kn_reading_clear(&reading);
    free(digits);
    return status;
}

static void take(kn_cameras *self, kn_watched_camera *camera, const kn_shot *shot,
                 const kn_picture_digits *picture) {
    kn_camera_record *record = &camera->record;
    kn_error cause;
    if (vote(self, camera, shot, picture, &cause) != KN_OK) {
        count_refusal(self, camera, &cause);
        return;
    }
    record->read_at = kn_seconds_now();
    record->fault = (kn_error){0};
    kn_report_state(self, camera, KN_ALIVE);
    if (shot->is_unmatched && !record->was_ever_unmatched)
        kn_camera_say(
            self, camera,
            "its picture does not match the reference, so the fields stay where they were", NULL);
    record->is_unmatched = shot->is_unmatched;
    record->was_ever_unmatched |= shot->is_unmatched;
    kn_report_settled(self, camera, shot->time);
}

void kn_cameras_take(void *cameras, kn_shot *shot, const kn_annotation *annotation) {
    kn_cameras *self = cameras;
    kn_picture_digits picture = kn_digits_of(annotation);
    pthread_mutex_lock(&self->mutex);
    kn_watched_camera *camera = take_back(self, shot);
    if (camera)
        take(self, camera, shot, &picture);
    pthread_mutex_unlock(&self->mutex);
}

static void bury(kn_cameras *self, kn_watched_camera *camera, const kn_feeder_news *news) {
    kn_error *fault = &camera->record.fault;
    if (news->failing_since != 0)
        *fault = news->fault;
    else if (fault->status == KN_OK)
        kn_error_write(fault, KN_ERR_DEADLINE, 0, "no picture has come for %g seconds",
                       camera->timeout);
    if (camera->record.state == KN_DEAD)
        return;
    for (size_t i = 0; i < camera->fields->count; i++)
        kn_settler_finish(camera->watched[i].settler);
    kn_report_settled(self, camera, camera->record.returned_at);
    kn_report_state(self, camera, KN_DEAD);
}

static void tend(kn_cameras *self, kn_watched_camera *camera, double now) {
    kn_camera_record *record = &camera->record;
    kn_feeder_news news = {0};
    if (camera->feeder)
        kn_feeder_look(camera->feeder, &news);
    record->dropped += news.dropped;
    if (*news.warning)
        kn_camera_say(self, camera, "warning", news.warning);
    if (now > record->read_at + camera->timeout ||
        (news.failing_since != 0 && now > news.failing_since + FAILURE_PATIENCE))
        bury(self, camera, &news);
    else if (record->returned_at >= record->received_at) /* or the next picture has a say first */
        kn_report_settled(self, camera, now);
}

void kn_cameras_tend(kn_cameras *self) {
    double now = kn_seconds_now();
    pthread_mutex_lock(&self->mutex);
    for (size_t i = 0; i < self->count; i++)
        tend(self, &self->at[i], now);
    if (now >= self->values_due)
        kn_cameras_write_values(self);
    pthread_mutex_unlock(&self->mutex);
    kn_state_store_check(&self->store, self->rewards->replies->log);
}
