#include "net/server/cameras/events.h"

#include <inttypes.h>
#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "producers/pictures/canvas.h"

const char *const kn_camera_state_names[] = {"starting", "alive", "dead"};

void kn_camera_say(const kn_cameras *self, const kn_watched_camera *camera, const char *text,
                   const char *cause) {
    char line[2 * sizeof(kn_error)];
    snprintf(line, sizeof line, "camera '%s': %s%s%s", camera->name, text, cause ? ": " : "",
             cause ? cause : "");
    kn_log_say(self->rewards->replies->log, line);
}

/* `time` is by kn_seconds_now. Takes `rest` over. NULL when out of memory. */
static json_t *make_event(const char *kind, const char *camera, double time, json_t *rest) {
    double unix_time = round((time + kn_unix_offset()) * 1000) / 1000;
    json_t *event = json_pack("{ss ss sf ss}", "event", kind, "date", kn_date_of(unix_time).text,
                              "time", unix_time, "camera", camera);
    bool is_whole = json_object_update(event, rest) == 0;
    json_decref(rest);
    if (!is_whole)
        json_decref(event);
    return is_whole ? event : NULL;
}

static void send_event(const kn_cameras *self, json_t *event) {
    kn_bytes text = {0};
    kn_json_add(&text, json_incref(event));
    if (kn_publisher_is_wanted(self->publisher))
        kn_publisher_send(self->publisher, &text);
    kn_bytes_add(&text, "", 1);
    if (text.failed)
        kn_log_say(self->rewards->replies->log, "an event is lost: out of memory");
    else if (self->settings->on_event)
        self->settings->on_event(self->settings->context, (const char *)text.data);
    kn_bytes_free(&text);
}

void kn_report_state(kn_cameras *self, kn_watched_camera *camera, kn_camera_state state) {
    const char *cause = state == KN_DEAD ? camera->record.fault.message : NULL;
    if (camera->record.state == state)
        return;
    camera->record.state = state;
    kn_camera_say(self, camera, kn_camera_state_names[state], cause);
    json_t *event = make_event("camera", camera->name, kn_seconds_now(),
                               json_pack("{ss so}", "state", kn_camera_state_names[state], "cause",
                                         kn_json_string(cause)));
    send_event(self, event);
    json_decref(event);
}

/* Null for what is no number, or too long for one. */
static json_t *number_of(const char *text) {
    json_t *number = json_loads(text, JSON_DECODE_ANY, NULL);
    if (json_is_number(number))
        return number;
    json_decref(number);
    return json_null();
}

/* What a correction will need. Lossless, since a smoothed crop lacks the noise that misled. */
static void attach_crop(json_t *reading, const kn_field *field, const kn_flat_cutout *cutout) {
    size_t size;
    uint8_t *bytes = kn_png_encode(cutout->pixels, cutout->width, cutout->height, false, &size);
    json_object_set_new(reading, "pattern", kn_json_string(field->pattern));
    json_object_set_new(reading, "crop", bytes ? kn_base64_string(bytes, size) : NULL);
    free(bytes);
}

static void report_reading(kn_cameras *self, kn_watched_camera *camera, size_t index,
                           const kn_shown *shown) {
    const kn_field *field = &camera->fields->at[index];
    kn_watched_field *watched = &camera->watched[index];
    bool is_unsure = shown->confidence < camera->unsure_below;
    bool is_implausible = shown->plausibility != KN_PLAUSIBLE;
    json_t *reading =
        make_event("reading", camera->name, shown->time,
                   json_pack("{ss ss so sf sb ss? so}", "field", field->name, "text", shown->text,
                             "value", number_of(shown->value), "confidence",
                             round(shown->confidence * 1000.0) / 1000, "unsure", is_unsure,
                             "implausible", kn_plausibility_name(shown->plausibility), "id",
                             json_sprintf("%016" PRIx64 KN_SETTLED_ID_MARK "%" PRIu64,
                                          self->rewards->replies->run, self->settled++)));
    send_event(self, reading);
    watched->readings++;
    watched->unsure += is_unsure;
    watched->implausible += is_implausible;
    const json_t *value = json_object_get(reading, "value");
    if (!is_implausible && json_is_number(value))
        kn_cameras_keep_value(self, camera->name, field->name, json_number_value(value));
    if (!is_implausible)
        watched->value = json_is_number(value) ? json_number_value(value) : NAN;
    attach_crop(reading, field, shown->note);
    if (is_unsure || is_implausible)
        kn_review_add(&self->review, reading);
    json_array_append_new(watched->history, reading);
    if (json_array_size(watched->history) > KN_FIELD_HISTORY)
        json_array_remove(watched->history, 0);
}

void kn_report_settled(kn_cameras *self, kn_watched_camera *camera, double now) {
    kn_shown shown;
    for (size_t i = 0; i < camera->fields->count; i++)
        while (kn_settler_next(camera->watched[i].settler, now, &shown) == KN_OK)
            report_reading(self, camera, i, &shown);
}

void kn_report_correction(kn_cameras *self, const json_t *reading, const char *text) {
    json_t *event =
        make_event("correction", kn_text_in(reading, "camera"), kn_seconds_now(),
                   json_pack("{ss ss ss ss}", "field", kn_text_in(reading, "field"), "text", text,
                             "was", kn_text_in(reading, "text"), "id", kn_text_in(reading, "id")));
    send_event(self, event);
    json_decref(event);
}
