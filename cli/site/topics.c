#include "cli/site/topics.h"

#include <ctype.h>

#include "kenyon/kenyon.h"

#define NO_VALUE "None" /* Home Assistant's word for an unknown state */

typedef struct topic {
    char text[3 * sizeof(escaped_name)];
} topic;

static escaped_name escape(const char *name, char mark, bool (*stays)(const unsigned char *)) {
    escaped_name escaped = {""};
    char *out = escaped.text;
    for (const unsigned char *at = (const unsigned char *)name; *at;) {
        bool is_kept = stays(at);
        do
            out += is_kept ? sprintf(out, "%c", *at) : sprintf(out, "%c%02X", mark, *at);
        while ((*++at & 0xC0) == 0x80);
    }
    return escaped;
}

static bool is_alphanumeric(const unsigned char *character) {
    return *character < 0x80 && isalnum(*character);
}

/* Brokers refuse Unicode's non-characters, which all lie above U+F000. */
static bool suits_a_level(const unsigned char *character) {
    return *character < 0xEF && !strchr("/+#%", *character);
}

escaped_name as_identifier(const char *name) {
    return escape(name, '_', is_alphanumeric);
}

/* `field` is NULL for the camera's own. */
static topic topic_of(const char *prefix, const char *camera, const char *field, const char *leaf) {
    topic made;
    snprintf(made.text, sizeof made.text, "%s/%s/%s%s%s", prefix,
             escape(camera, '%', suits_a_level).text,
             escape(field ? field : "", '%', suits_a_level).text, field ? "/" : "", leaf);
    return made;
}

/* --- Discovery --- */

static json_t *describe_sensor(const mqtt_config *mqtt, const char *camera, const char *field,
                               const sensor_config *sensor) {
    escaped_name site = as_identifier(mqtt->topic), device = as_identifier(camera);
    json_t *availability = json_pack("[{so} {ss}]", "topic", json_sprintf("%s/status", mqtt->topic),
                                     "topic", topic_of(mqtt->topic, camera, NULL, "status").text);
    return json_pack("{ss so ss so ss s{s[o] ss ss ss} ss* ss* ss*}", "name", field, "unique_id",
                     json_sprintf("%s-%s-%s", site.text, device.text, as_identifier(field).text),
                     "state_topic", topic_of(mqtt->topic, camera, field, "value").text,
                     "availability", availability, "availability_mode", "all", "device",
                     "identifiers", json_sprintf("%s-%s", site.text, device.text), "name", camera,
                     "model", "Kenyon", "sw_version", kn_version(), "unit_of_measurement",
                     sensor->unit, "device_class", sensor->device_class, "state_class",
                     sensor->state_class);
}

static bool add_field(json_t *topics, const mqtt_config *mqtt, const camera_config *camera,
                      size_t index) {
    const char *name = camera->camera.name,
               *field = kn_fields_at(camera->camera.fields, index)->name;
    char discovery[4 * sizeof(escaped_name)];
    if (json_object_set_new(topics, topic_of(MQTT_PREFIX, name, field, "value").text,
                            json_null()) != 0)
        return false;
    if (!mqtt->host || !mqtt->discovery)
        return true;
    snprintf(discovery, sizeof discovery, "%s/sensor/%s/%s-%s/config", mqtt->discovery_topic,
             as_identifier(mqtt->topic).text, as_identifier(name).text, as_identifier(field).text);
    json_t *sensor = describe_sensor(mqtt, name, field, &camera->sensors[index]);
    char *text = json_dumps(sensor, JSON_COMPACT);
    bool is_added = json_object_set_new(topics, discovery, json_string(text)) == 0;
    json_decref(sensor);
    free(text);
    return is_added;
}

json_t *topics_of_site(const site_config *config) {
    json_t *topics = json_object();
    bool is_whole = topics;
    for (size_t i = 0; is_whole && i < config->camera_count; i++) {
        const camera_config *camera = &config->cameras[i];
        topic status = topic_of(MQTT_PREFIX, camera->camera.name, NULL, "status");
        is_whole = json_object_set_new(topics, status.text, json_null()) == 0;
        for (size_t field = 0; is_whole && field < camera->field_count; field++)
            is_whole = add_field(topics, &config->mqtt, camera, field);
    }
    if (!is_whole)
        json_decref(topics);
    return is_whole ? topics : NULL;
}

/* --- Events --- */

static void publish_value(mqtt_client *client, const char *camera, const char *field,
                          const char *text, const json_t *value) {
    char *number =
        json_is_number(value) ? json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15)) : NULL;
    mqtt_retain(client, topic_of(MQTT_PREFIX, camera, field, "value").text,
                number  ? number
                : *text ? text
                        : NO_VALUE);
    free(number);
}

void topics_publish(mqtt_client *client, const char *line) {
    json_t *event = json_loads(line, 0, NULL), *value, *implausible;
    const char *camera, *field, *text;
    if (json_unpack(event, "{ss ss}", "camera", &camera, "state", &text) == 0)
        mqtt_retain(client, topic_of(MQTT_PREFIX, camera, NULL, "status").text,
                    strcmp(text, "alive") == 0 ? MQTT_ONLINE : MQTT_OFFLINE);
    if (json_unpack(event, "{ss ss ss so so}", "camera", &camera, "field", &field, "text", &text,
                    "value", &value, "implausible", &implausible) == 0) {
        mqtt_send(client, topic_of(MQTT_PREFIX, camera, field, "reading").text, line);
        if (json_is_null(implausible))
            publish_value(client, camera, field, text, value);
    }
    json_decref(event);
}
