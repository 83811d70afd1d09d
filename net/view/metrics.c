#include "net/view/metrics.h"

#include <jansson.h>
#include <microhttpd.h>
#include <string.h>

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

typedef enum scope { OF_SERVER, BY_OUTCOME, BY_CAMERA, BY_FIELD } scope;

/* The value is the member `key` of what `scope` names, or that member's `inner` one. */
static const struct metric {
    const char *name;
    scope scope;
    const char *key, *inner, *help;
} metrics[] = {
    {"uptime_seconds", OF_SERVER, "seconds", NULL, "Time since the server started."},
    {"frames_total", OF_SERVER, "frames", NULL, "Digits that entered the pipeline."},
    {"answers_total", OF_SERVER, "answers", NULL, "Digits that were answered."},
    {"errors_total", OF_SERVER, "errors", NULL, "Messages that were refused."},
    {"checkpoints_total", OF_SERVER, "checkpoints", NULL, "Checkpoints that were written."},
    {"review_readings", OF_SERVER, "review", NULL, "Readings that wait for review."},
    {"rewards_total", BY_OUTCOME, NULL, NULL, "Rewards, by their outcome."},
    {"camera_up", BY_CAMERA, "state", NULL, "1 if the camera is alive."},
    {"camera_unmatched", BY_CAMERA, "unmatched", NULL,
     "1 if the camera's picture does not match the reference."},
    {"camera_pictures_total", BY_CAMERA, "pictures", NULL, "Pictures that were searched."},
    {"camera_dropped_pictures_total", BY_CAMERA, "dropped", NULL, "Pictures that were dropped."},
    {"camera_refused_pictures_total", BY_CAMERA, "refused", NULL,
     "Pictures that could not be read."},
    {"field_value", BY_FIELD, "value", NULL, "The latest plausible reading, if it is a number."},
    {"field_confidence", BY_FIELD, "latest", "confidence", "The latest reading's confidence."},
    {"field_changed_timestamp_seconds", BY_FIELD, "latest", "time",
     "When the latest reading was first shown."},
    {"field_readings_total", BY_FIELD, "readings", NULL, "Settled readings."},
    {"field_unsure_readings_total", BY_FIELD, "unsure", NULL, "Readings that were unsure."},
    {"field_implausible_readings_total", BY_FIELD, "implausible", NULL,
     "Readings that were implausible."},
};

bool page_is_monitoring(const char *path) {
    return strcmp(path, "/metrics") == 0 || strcmp(path, "/health") == 0;
}

static bool is_word(const json_t *value, const char *word) {
    return json_is_string(value) && strcmp(json_string_value(value), word) == 0;
}

/* Names hold no line break. */
static void write_label(FILE *out, const char *before, const json_t *named) {
    fputs(before, out);
    for (const char *at = json_string_value(json_object_get(named, "name")); at && *at; at++)
        fprintf(out, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    fputc('"', out);
}

/* `camera` and `field` may be NULL. */
static void write_sample(FILE *out, const struct metric *metric, const json_t *stats,
                         const json_t *camera, const json_t *field) {
    const json_t *value = json_object_get(field ? field : camera ? camera : stats, metric->key);
    value = metric->inner ? json_object_get(value, metric->inner) : value;
    if (!value || json_is_null(value))
        return;
    fprintf(out, "kenyon_%s", metric->name);
    if (camera)
        write_label(out, "{camera=\"", camera);
    if (field)
        write_label(out, ",field=\"", field);
    fprintf(out, "%s %.15g\n", camera ? "}" : "",
            json_is_true(value) || is_word(value, "alive") ? 1 : json_number_value(value));
}

static void write_outcomes(FILE *out, const struct metric *metric, const json_t *stats) {
    const char *outcome;
    const json_t *count;
    json_object_foreach(json_object_get(stats, "rewards"), outcome, count) {
        if (strcmp(outcome, "received") != 0) /* the sum of the others */
            fprintf(out, "kenyon_%s{outcome=\"%s\"} %.15g\n", metric->name, outcome,
                    json_number_value(count));
    }
}

static void write_metric(FILE *out, const struct metric *metric, const json_t *stats) {
    const json_t *cameras = metric->scope >= BY_CAMERA ? json_object_get(stats, "cameras") : NULL;
    fprintf(out, "# HELP kenyon_%s %s\n# TYPE kenyon_%s %s\n", metric->name, metric->help,
            metric->name, strstr(metric->name, "_total") ? "counter" : "gauge");
    if (metric->scope == OF_SERVER)
        write_sample(out, metric, stats, NULL, NULL);
    if (metric->scope == BY_OUTCOME)
        write_outcomes(out, metric, stats);
    for (size_t i = 0; i < json_array_size(cameras); i++) {
        const json_t *camera = json_array_get(cameras, i),
                     *fields = json_object_get(camera, "fields");
        if (metric->scope == BY_CAMERA)
            write_sample(out, metric, stats, camera, NULL);
        for (size_t field = 0; metric->scope == BY_FIELD && field < json_array_size(fields);
             field++)
            write_sample(out, metric, stats, camera, json_array_get(fields, field));
    }
}

static page_reply list_metrics(const json_t *stats) {
    page_reply reply = {MHD_HTTP_OK, .type = METRICS_TYPE};
    size_t size;
    FILE *out = open_memstream(&reply.text, &size);
    for (size_t i = 0; out && i < sizeof metrics / sizeof *metrics; i++)
        write_metric(out, &metrics[i], stats);
    if (out && fclose(out) == 0)
        return reply;
    free(reply.text);
    return (page_reply){0};
}

static page_reply report_health(const json_t *stats) {
    const json_t *cameras = json_object_get(stats, "cameras");
    json_t *states = json_object();
    bool is_well = true;
    for (size_t i = 0; i < json_array_size(cameras); i++) {
        const json_t *camera = json_array_get(cameras, i);
        json_t *state = json_object_get(camera, "state");
        json_object_set(states, json_string_value(json_object_get(camera, "name")), state);
        is_well &= !is_word(state, "dead");
    }
    return page_reply_of(
        is_well ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE,
        json_pack("{ss so}", "status", is_well ? "ok" : "degraded", "cameras", states));
}

page_reply page_monitor(const page_settings *settings, const char *path) {
    page_reply reply = page_call(settings, 0, "/api/stats", NULL, 0);
    json_t *stats =
        reply.status == MHD_HTTP_OK && reply.text ? json_loads(reply.text, 0, NULL) : NULL;
    if (!stats)
        return reply;
    free(reply.text);
    reply = strcmp(path, "/health") == 0 ? report_health(stats) : list_metrics(stats);
    json_decref(stats);
    return reply;
}
