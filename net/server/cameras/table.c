/* Which cameras a server has, and what they keep when that changes or the server restarts. */
#include <string.h>

#include "base/clock.h"
#include "net/server/cameras/cameras.h"

#define VALUES_FILE "values"
#define VALUES_WAIT 10 /* seconds, which spare a memory card */

static kn_watched_camera *find(kn_watched_camera *cameras, size_t count, const char *name) {
    for (size_t i = 0; name && i < count; i++)
        if (strcmp(cameras[i].name, name) == 0)
            return &cameras[i];
    return NULL;
}

kn_watched_camera *kn_camera_named(const kn_cameras *self, const char *name) {
    return find(self->at, self->count, name);
}

kn_watched_field *kn_field_named(const kn_watched_camera *camera, const char *name) {
    for (size_t i = 0; camera && name && i < camera->fields->count; i++)
        if (strcmp(camera->fields->at[i].name, name) == 0)
            return &camera->watched[i];
    return NULL;
}

/* --- Stored values --- */

void kn_cameras_keep_value(kn_cameras *self, const char *camera, const char *field, double value) {
    if (!json_is_object(json_object_get(self->values, camera)))
        json_object_set_new(self->values, camera, json_object());
    json_object_set_new(
        json_object_get(self->values, camera), field,
        json_pack("{sf sf}", "value", value, "time", kn_seconds_now() + kn_unix_offset()));
    if (self->values_due == 0)
        self->values_due = kn_seconds_now() + VALUES_WAIT;
}

void kn_cameras_write_values(kn_cameras *self) {
    if (self->values_due != 0)
        kn_state_store_put(&self->store, VALUES_FILE, self->values);
    self->values_due = 0;
}

static void restore_value(const kn_cameras *self, const kn_watched_camera *camera, size_t index) {
    json_t *stored = json_object_get(json_object_get(self->values, camera->name),
                                     camera->fields->at[index].name);
    double value, time;
    if (stored && json_unpack(stored, "{sF sF}", "value", &value, "time", &time) == 0)
        kn_settler_store(camera->watched[index].settler, value, time - kn_unix_offset());
}

/* --- Opening and closing --- */

kn_status kn_cameras_open(kn_cameras *self, kn_error *error) {
    json_t *found;
    self->review = (kn_review){&self->store, .most = self->settings->review};
    kn_status status = kn_state_store_open(&self->store, self->settings->state,
                                           self->rewards->replies->log, &found, error);
    if (status == KN_OK)
        status = kn_review_open(&self->review, found, error);
    json_t *values = json_object_get(found, VALUES_FILE);
    self->values = json_is_object(values) ? json_incref(values) : json_object();
    json_decref(found);
    return status;
}

static void close_camera(const kn_watched_camera *camera) {
    kn_feeder_close(camera->feeder);
    for (size_t i = 0; camera->watched && i < camera->fields->count; i++) {
        kn_settler_close(camera->watched[i].settler);
        json_decref(camera->watched[i].history);
    }
    free(camera->watched);
    kn_fields_close(camera->fields);
    free(camera->record.snapshot.bytes);
}

static void close_all(kn_watched_camera *cameras, size_t count) {
    for (size_t i = 0; i < count; i++)
        kn_feeder_interrupt(cameras[i].feeder);
    for (size_t i = 0; i < count; i++)
        close_camera(&cameras[i]);
    free(cameras);
}

void kn_cameras_close(kn_cameras *self) {
    close_all(self->at, self->count);
    kn_cameras_write_values(self);
    kn_state_store_close(&self->store);
    json_decref(self->review.readings);
    json_decref(self->values);
}

/* --- Replacing. Only this thread changes the table, so it reads names and feeders freely. --- */

static kn_status open_fields(kn_watched_camera *camera, kn_error *error) {
    const kn_fields *fields = camera->fields;
    if (!(camera->watched = calloc(fields->count + 1, sizeof *camera->watched)))
        return KN_FAIL_MEMORY(error, "a camera");
    for (size_t i = 0; i < fields->count; i++) {
        camera->watched[i].value = NAN;
        KN_TRY(kn_settler_open(fields->at[i].settling, &camera->watched[i].settler, error));
        if (!(camera->watched[i].history = json_array()))
            return KN_FAIL_MEMORY(error, "a camera");
    }
    return KN_OK;
}

static kn_status open_camera(const kn_cameras *self, kn_server *server, const kn_camera *given,
                             kn_watched_camera *made, size_t place, kn_error *error) {
    kn_watched_camera *camera = &made[place];
    kn_camera taken;
    kn_source_settings source;
    KN_TRY(kn_camera_take(given, &taken, &source, error));
    if (find(made, place, taken.name))
        return KN_FAIL(error, KN_ERR_ARGUMENT, "two cameras are named '%s'", taken.name);
    memcpy(camera->name, taken.name, strlen(taken.name) + 1);
    camera->timeout = taken.timeout;
    camera->unsure_below = taken.unsure_below;
    camera->record.read_at = kn_seconds_now();
    camera->fields = kn_fields_share(taken.fields);
    KN_TRY(kn_fields_check_model(taken.fields, self->has_detector, error));
    KN_TRY(open_fields(camera, error));
    const kn_watched_camera *old = kn_camera_named(self, taken.name);
    if (!taken.source)
        return KN_OK;
    camera->keeps_feeder = old && old->feeder && kn_feeder_suits(old->feeder, &taken);
    return camera->keeps_feeder ? KN_OK : kn_feeder_open(&taken, server, &camera->feeder, error);
}

static bool settle_alike(const kn_field *one, const kn_field *other) {
    const kn_settling *a = one->settling, *b = other->settling;
    return a->seconds == b->seconds && a->low == b->low && a->high == b->high &&
           a->max_rate == b->max_rate && a->recover_seconds == b->recover_seconds &&
           a->never_falls == b->never_falls;
}

/* A field that keeps its settler does not report its standing reading again. */
static void inherit_field(kn_watched_camera *camera, size_t index, const kn_watched_camera *old) {
    kn_watched_field *own = &camera->watched[index], fresh = *own;
    kn_watched_field *before = kn_field_named(old, camera->fields->at[index].name);
    if (!before)
        return;
    *own = *before;
    *before = fresh;
    if (settle_alike(&camera->fields->at[index], &old->fields->at[before - old->watched]))
        return;
    before->settler = own->settler;
    own->settler = fresh.settler;
}

static void inherit(const kn_cameras *self, kn_watched_camera *camera) {
    kn_watched_camera *old = kn_camera_named(self, camera->name);
    for (size_t i = 0; i < camera->fields->count; i++) {
        restore_value(self, camera, i);
        inherit_field(camera, i, old);
    }
    if (!old)
        return;
    camera->record = old->record;
    old->record.snapshot.bytes = NULL;
    if (camera->keeps_feeder) {
        camera->feeder = old->feeder;
        old->feeder = NULL;
    }
}

kn_status kn_cameras_replace(kn_cameras *self, kn_server *server, const kn_camera *cameras,
                             size_t count, kn_error *error) {
    if (count > KN_MAX_CAMERAS)
        return KN_FAIL(error, KN_ERR_LIMIT, "a server has at most %d cameras", KN_MAX_CAMERAS);
    kn_watched_camera *made = calloc(count + 1, sizeof *made), *old = self->at;
    kn_status status = made ? KN_OK : KN_FAIL_MEMORY(error, "the cameras");
    size_t opened = 0, old_count = self->count;
    for (; status == KN_OK && opened < count; opened++) {
        const char *given = (const char *)cameras + opened * cameras->size;
        status = open_camera(self, server, (const kn_camera *)given, made, opened, error);
    }
    if (status != KN_OK) {
        close_all(made, opened);
        return status;
    }
    pthread_mutex_lock(&self->mutex);
    for (size_t i = 0; i < count; i++)
        inherit(self, &made[i]);
    self->at = made;
    self->count = count;
    pthread_mutex_unlock(&self->mutex);
    close_all(old, old_count); /* first, since a device has one user at a time */
    for (size_t i = 0; i < count; i++)
        if (made[i].feeder)
            kn_feeder_start(made[i].feeder);
    return KN_OK;
}
