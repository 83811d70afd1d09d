#include "net/server/cameras/operations.h"

#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "net/server/cameras/events.h"

/* --- Describing --- */

static json_t *list_corners(const kn_field *field) {
    json_t *numbers = json_array();
    for (const kn_point *corner = field->corners; corner < field->corners + 4; corner++) {
        json_array_append_new(numbers, json_real(corner->x));
        json_array_append_new(numbers, json_real(corner->y));
    }
    return numbers;
}

static json_t *latest_of(const kn_watched_field *watched) {
    return json_array_get(watched->history, json_array_size(watched->history) - 1);
}

static json_t *describe_field(const kn_field *field, const kn_watched_field *watched) {
    json_t *latest = json_copy(latest_of(watched));
    json_object_del(latest, "crop");
    return json_pack("{ss ss? so sI sI sI so? so?}", "name", field->name, "pattern", field->pattern,
                     "corners", list_corners(field), "readings", (json_int_t)watched->readings,
                     "unsure", (json_int_t)watched->unsure, "implausible",
                     (json_int_t)watched->implausible, "value", json_real(watched->value), "latest",
                     latest);
}

static json_t *describe_camera(const kn_watched_camera *camera) {
    const kn_camera_record *record = &camera->record;
    json_t *fields = json_array();
    for (size_t i = 0; i < camera->fields->count; i++)
        json_array_append_new(fields, describe_field(&camera->fields->at[i], &camera->watched[i]));
    return json_pack("{ss ss so sI sI sI sb sb so}", "name", camera->name, "state",
                     kn_camera_state_names[record->state], "cause",
                     kn_json_string(record->fault.status == KN_OK ? NULL : record->fault.message),
                     "pictures", (json_int_t)record->pictures, "dropped",
                     (json_int_t)record->dropped, "refused", (json_int_t)record->refused,
                     "has_reference", camera->fields->reference != NULL, "unmatched",
                     record->is_unmatched, "fields", fields);
}

void kn_describe_cameras(kn_cameras *self, json_t *stats) {
    pthread_mutex_lock(&self->mutex);
    json_t *list = self->count ? json_array() : NULL;
    for (size_t i = 0; i < self->count; i++)
        json_array_append_new(list, describe_camera(&self->at[i]));
    if (json_object_set_new(stats, "cameras", list) == 0)
        json_object_set_new(stats, "review",
                            json_integer((json_int_t)json_array_size(self->review.readings)));
    pthread_mutex_unlock(&self->mutex);
}

/* --- Showing --- */

static kn_status find_camera(const kn_cameras *self, const json_t *request,
                             kn_watched_camera **camera, kn_error *error) {
    const char *name = kn_text_in(request, "camera");
    *camera = kn_camera_named(self, name);
    return *camera ? KN_OK
                   : KN_FAIL(error, KN_ERR_ARGUMENT, "this server has no camera '%.64s'", name);
}

static json_t *describe_snapshot(kn_watched_camera *camera) {
    const kn_snapshot *snapshot = &camera->record.snapshot;
    kn_homography map = camera->pose.map.m[2][2] != 0 ? camera->pose.map : kn_scaling(1, 1, 0, 0);
    json_t *numbers = json_array();
    for (size_t i = 0; i < 9; i++)
        json_array_append_new(numbers, json_real(map.m[i / 3][i % 3]));
    camera->record.watched_at = kn_seconds_now();
    return json_pack("{ss si si so so?}", "camera", camera->name, "width", (int)snapshot->width,
                     "height", (int)snapshot->height, "map", numbers, "picture",
                     snapshot->bytes ? kn_base64_string(snapshot->bytes, snapshot->size) : NULL);
}

kn_status kn_show_snapshot(kn_cameras *self, kn_requester requester, const json_t *request,
                           kn_error *error) {
    kn_watched_camera *camera;
    pthread_mutex_lock(&self->mutex);
    kn_status status = find_camera(self, request, &camera, error);
    if (status == KN_OK)
        kn_reply_json(self->rewards->replies, requester, describe_snapshot(camera));
    pthread_mutex_unlock(&self->mutex);
    return status;
}

static kn_status show_history(const kn_cameras *self, kn_requester requester, const json_t *request,
                              kn_error *error) {
    const char *name = kn_text_in(request, "field");
    kn_watched_camera *camera;
    KN_TRY(find_camera(self, request, &camera, error));
    const kn_watched_field *field = kn_field_named(camera, name);
    if (!field)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the camera '%s' has no field '%.64s'", camera->name,
                       name);
    kn_reply_json(self->rewards->replies, requester, json_pack("{sO}", "readings", field->history));
    return KN_OK;
}

kn_status kn_show_history(kn_cameras *self, kn_requester requester, const json_t *request,
                          kn_error *error) {
    pthread_mutex_lock(&self->mutex);
    kn_status status = show_history(self, requester, request, error);
    pthread_mutex_unlock(&self->mutex);
    return status;
}

void kn_show_review(kn_cameras *self, kn_requester requester) {
    pthread_mutex_lock(&self->mutex);
    kn_reply_json(self->rewards->replies, requester,
                  json_pack("{sO}", "readings", self->review.readings));
    pthread_mutex_unlock(&self->mutex);
}

/* --- Correcting --- */

bool kn_names_a_settled_reading(const json_t *request) {
    const char *id = kn_text_in(request, "id");
    size_t digits = strspn(id, "0123456789abcdef");
    return digits == 16 &&
           strncmp(id + digits, KN_SETTLED_ID_MARK, strlen(KN_SETTLED_ID_MARK)) == 0;
}

static json_t *reading_in(const json_t *readings, const char *id) {
    return json_array_get(readings, kn_place_of_id(readings, id));
}

static json_t *find_reading(const kn_cameras *self, const char *id) {
    json_t *found = reading_in(self->review.readings, id);
    for (size_t i = 0; !found && i < self->count; i++)
        for (size_t field = 0; !found && field < self->at[i].fields->count; field++)
            found = reading_in(self->at[i].watched[field].history, id);
    return found;
}

/* "Right" teaches the reading's own text. "Wrong" alone has nothing to teach. */
kn_status kn_prepare_lesson(kn_cameras *self, const json_t *request, kn_field_lesson **lesson,
                            kn_error *error) {
    const char *text;
    uint32_t verdict;
    KN_TRY(kn_read_reading_reward(&self->rewards->verdicts, request, &text, &verdict, error));
    if (verdict != KN_LABEL && verdict != KN_RIGHT)
        return KN_OK;
    pthread_mutex_lock(&self->mutex);
    const json_t *reading = find_reading(self, kn_text_in(request, "id"));
    kn_status status =
        reading ? kn_field_lesson_create(reading, text ? text : kn_text_in(reading, "text"), lesson,
                                         error)
                : KN_OK;
    pthread_mutex_unlock(&self->mutex);
    return status;
}

/* The limits must not hold the misread value against the true one. */
static void store_true_value(kn_cameras *self, const json_t *reading, const char *text) {
    const char *camera = kn_text_in(reading, "camera"), *name = kn_text_in(reading, "field");
    const kn_watched_field *field = kn_field_named(kn_camera_named(self, camera), name);
    text += strspn(text, " ");
    while (text[0] == '0' && text[1] >= '0' && text[1] <= '9') /* which JSON does not allow */
        text++;
    json_t *number = json_loads(text, JSON_DECODE_ANY, NULL);
    if (field && latest_of(field) == reading && json_is_number(number)) {
        kn_settler_store(field->settler, json_number_value(number), kn_seconds_now());
        kn_cameras_keep_value(self, camera, name, json_number_value(number));
    }
    json_decref(number);
}

static kn_outcome conclude(kn_cameras *self, const char *id, const kn_field_lesson *lesson) {
    json_t *reading = find_reading(self, id);
    kn_outcome outcome = reading || lesson ? KN_LEARNED : KN_EXPIRED;
    if (lesson)
        kn_report_correction(self, lesson->reading, lesson->text);
    if (lesson && reading) {
        json_object_set_new(reading, "corrected", json_string(lesson->text));
        store_true_value(self, reading, lesson->text);
    }
    kn_review_remove(&self->review, id);
    return outcome;
}

kn_status kn_reward_settled(kn_cameras *self, kn_requester requester, const json_t *request,
                            const kn_field_lesson *lesson, kn_error *error) {
    kn_replies *replies = self->rewards->replies;
    const char *id = kn_text_in(request, "id");
    if (lesson)
        KN_TRY(kn_field_lesson_teach(lesson, self->rewards->pipeline, error));
    pthread_mutex_lock(&self->mutex);
    kn_outcome outcome = conclude(self, id, lesson);
    pthread_mutex_unlock(&self->mutex);
    replies->log->counts.rewards[outcome]++;
    kn_reply_json(replies, requester,
                  json_pack("{ss ss}", "status", kn_outcome_names[outcome], "id", id));
    return KN_OK;
}
