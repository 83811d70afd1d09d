#include "cli/site/config.h"

#include <errno.h>
#include <unistd.h>

#include "kenyon/picture.h"

#define MOST_SECONDS 1e6
#define KEY(type, name, kind, member, most)                                                        \
    { name, kind, offsetof(type, member), most }

enum { MQTT_PORT = 1883, MQTTS_PORT = 8883 };

typedef struct loader {
    site_config *config;
    yaml_file *file;
    const char *pattern;
    kn_settling settling;
    kn_camera camera;
} loader;

kn_status fields_open(const kn_field *list, size_t count, const char *reference, kn_fields **fields,
                      kn_error *error) {
    kn_picture picture = {0};
    kn_status status = reference ? kn_picture_read(&picture, reference, error) : KN_OK;
    kn_grey grey = {picture.pixels, picture.width, picture.height, picture.width};
    if (status == KN_OK)
        status = kn_fields_open(list, count, reference ? &grey : NULL, fields, error);
    kn_picture_clear(&picture);
    return status;
}

/* --- Fields --- */

typedef struct field_keys {
    const yaml_node_t *box, *range;
    const char *pattern;
    bool never_falls;
    sensor_config sensor;
} field_keys;

static const yaml_key keys_of_field[] = {
    KEY(field_keys, "box", YAML_NODE, box, 0),
    KEY(field_keys, "pattern", YAML_TEXT, pattern, 0),
    KEY(field_keys, "settle", YAML_NUMBER, sensor.settling.seconds, MOST_SECONDS),
    KEY(field_keys, "range", YAML_NODE, range, 0),
    KEY(field_keys, "never_falls", YAML_FLAG, never_falls, 0),
    KEY(field_keys, "max_rate", YAML_NUMBER, sensor.settling.max_rate, 1e18),
    KEY(field_keys, "recover", YAML_NUMBER, sensor.settling.recover_seconds, MOST_SECONDS),
    KEY(field_keys, "unit", YAML_TEXT, sensor.unit, 0),
    KEY(field_keys, "device_class", YAML_TEXT, sensor.device_class, 0),
    KEY(field_keys, "state_class", YAML_TEXT, sensor.state_class, 0),
    {0}};

static kn_status read_range(const yaml_file *file, const yaml_node_t *node, kn_settling *settling,
                            kn_error *error) {
    static const char form[] = "a range must be [LOW, HIGH]";
    double ends[2];
    size_t count = 2;
    KN_TRY(yaml_read_numbers(file, node, form, ends, &count, error));
    if (count != 2 || ends[0] > ends[1])
        return YAML_MISTAKE(file, node, error, "%s", form);
    settling->low = ends[0];
    settling->high = ends[1];
    return KN_OK;
}

static kn_status read_field(const loader *self, const yaml_node_pair_t *pair, kn_field *field,
                            sensor_config *sensor, kn_error *error) {
    yaml_file *file = self->file;
    const yaml_node_t *name = yaml_node(file, pair->key);
    field_keys keys = {.pattern = self->pattern,
                       .never_falls = self->settling.never_falls,
                       .sensor.settling = self->settling};
    double numbers[8];
    size_t count = 8;
    KN_TRY(yaml_read(file, yaml_node(file, pair->value), "a field", keys_of_field, &keys, error));
    if (!keys.box)
        return YAML_MISTAKE(file, name, error, "the field '%s' needs a box", yaml_text(name));
    *sensor = keys.sensor;
    sensor->settling.never_falls = keys.never_falls;
    if (keys.range)
        KN_TRY(read_range(file, keys.range, &sensor->settling, error));
    kn_field_defaults(field, sizeof *field);
    field->name = yaml_text(name);
    field->pattern = keys.pattern;
    field->settling = &sensor->settling;
    KN_TRY(yaml_read_numbers(
        file, keys.box, "a box must be [X, Y, WIDTH, HEIGHT], or X and Y for each of four corners",
        numbers, &count, error));
    KN_TRY(yaml_blame(file, keys.box, kn_field_place(field, numbers, count, error), error));
    return yaml_blame(file, name, kn_field_check(field, error), error);
}

/* `reference` may be NULL. */
static kn_status read_fields(const loader *self, const yaml_node_t *node,
                             const yaml_node_t *reference, camera_config *camera, kn_error *error) {
    kn_field list[KN_MAX_FIELDS];
    yaml_pairs pairs;
    KN_TRY(yaml_pairs_of(self->file, node, "'fields'", &pairs, error));
    size_t count = camera->field_count = (size_t)(pairs.end - pairs.first);
    if (count > KN_MAX_FIELDS)
        return YAML_MISTAKE(self->file, node, error, "a picture has at most %d fields",
                            KN_MAX_FIELDS);
    if (!(camera->sensors = calloc(count + 1, sizeof *camera->sensors)))
        return KN_FAIL_MEMORY(error, "the fields");
    for (size_t i = 0; i < count; i++)
        KN_TRY(read_field(self, &pairs.first[i], &list[i], &camera->sensors[i], error));
    if (reference && (yaml_is_null(reference) || !yaml_text(reference)))
        return YAML_MISTAKE(self->file, reference, error, "'reference' is a picture's path");
    if (reference)
        KN_TRY(yaml_path(self->file, yaml_text(reference), &camera->reference, error));
    return yaml_blame(self->file, reference,
                      fields_open(list, count, camera->reference, &camera->camera.fields, error),
                      error);
}

/* --- Cameras --- */

typedef struct camera_keys {
    camera_config config;
    const yaml_node_t *fields, *reference, *verify;
} camera_keys;

static const yaml_key keys_of_camera[] = {
    KEY(camera_keys, "source", YAML_TEXT, config.camera.source, 0),
    KEY(camera_keys, "fields", YAML_NODE, fields, 0),
    KEY(camera_keys, "reference", YAML_NODE, reference, 0),
    KEY(camera_keys, "interval", YAML_NUMBER, config.camera.interval, MOST_SECONDS),
    KEY(camera_keys, "timeout", YAML_NUMBER, config.camera.timeout, MOST_SECONDS),
    KEY(camera_keys, "unsure_below", YAML_NUMBER, config.camera.unsure_below, 1),
    KEY(camera_keys, "width", YAML_WHOLE, config.source.camera_width, KN_MAX_PICTURE_SIDE),
    KEY(camera_keys, "height", YAML_WHOLE, config.source.camera_height, KN_MAX_PICTURE_SIDE),
    KEY(camera_keys, "format", YAML_TEXT, config.source.camera_format, 0),
    KEY(camera_keys, "rate", YAML_TEXT, config.source.camera_rate, 0),
    KEY(camera_keys, "tls_verify", YAML_NODE, verify, 0),
    KEY(camera_keys, "tls_ca", YAML_PATH, config.source.tls_ca, 0),
    {0}};

static kn_status read_source(yaml_file *file, const yaml_node_t *name, const yaml_node_t *verify,
                             camera_config *camera, kn_error *error) {
    const char **source = &camera->camera.source;
    bool verifies = false;
    if (!*source)
        return YAML_MISTAKE(file, name, error,
                            "the camera '%s' needs a source: a device, a URL, or 'sender'",
                            yaml_text(name));
    if (verify)
        KN_TRY(yaml_read_flag(file, verify, "tls_verify", &verifies, error));
    camera->source.tls_check = !verify ? KN_TLS_WARN : verifies ? KN_TLS_VERIFY : KN_TLS_NO_VERIFY;
    camera->camera.source_settings = &camera->source;
    if (strcmp(*source, "sender") != 0)
        return yaml_path(file, *source, source, error);
    *source = NULL;
    return KN_OK;
}

static kn_status read_camera(const loader *self, const yaml_node_pair_t *pair,
                             camera_config *camera, kn_error *error) {
    yaml_file *file = self->file;
    const yaml_node_t *name = yaml_node(file, pair->key);
    camera_keys keys = {.config.camera = self->camera};
    kn_source_defaults(&keys.config.source, sizeof keys.config.source);
    KN_TRY(yaml_read(file, yaml_node(file, pair->value), "a camera", keys_of_camera, &keys, error));
    *camera = keys.config;
    camera->camera.name = yaml_text(name);
    KN_TRY(read_source(file, name, keys.verify, camera, error));
    KN_TRY(read_fields(self, keys.fields, keys.reference, camera, error));
    return yaml_blame(file, name, kn_camera_check(&camera->camera, error), error);
}

static kn_status read_cameras(const loader *self, const yaml_node_t *node, kn_error *error) {
    site_config *config = self->config;
    yaml_pairs pairs;
    KN_TRY(yaml_pairs_of(self->file, node, "'cameras'", &pairs, error));
    size_t count = (size_t)(pairs.end - pairs.first);
    if (count > KN_MAX_CAMERAS)
        return YAML_MISTAKE(self->file, node, error, "a server has at most %d cameras",
                            KN_MAX_CAMERAS);
    if (!(config->cameras = calloc(count + 1, sizeof *config->cameras)))
        return KN_FAIL_MEMORY(error, "the cameras");
    for (const yaml_node_pair_t *pair = pairs.first; pair < pairs.end; pair++)
        KN_TRY(read_camera(self, pair, &config->cameras[config->camera_count++], error));
    return KN_OK;
}

/* --- MQTT --- */

static const yaml_key keys_of_mqtt[] = {
    KEY(mqtt_config, "host", YAML_TEXT, host, 0),
    KEY(mqtt_config, "port", YAML_WHOLE, port, UINT16_MAX),
    KEY(mqtt_config, "username", YAML_TEXT, username, 0),
    KEY(mqtt_config, "password", YAML_TEXT, password, 0),
    KEY(mqtt_config, "client_id", YAML_TEXT, client_id, 0),
    KEY(mqtt_config, "tls", YAML_FLAG, tls, 0),
    KEY(mqtt_config, "tls_ca", YAML_PATH, tls_ca, 0),
    KEY(mqtt_config, "tls_certificate", YAML_PATH, tls_certificate, 0),
    KEY(mqtt_config, "tls_key", YAML_PATH, tls_key, 0),
    KEY(mqtt_config, "topic", YAML_TEXT, topic, 0),
    KEY(mqtt_config, "discovery", YAML_FLAG, discovery, 0),
    KEY(mqtt_config, "discovery_topic", YAML_TEXT, discovery_topic, 0),
    {0}};

static bool is_plain_topic(const char *topic) {
    size_t length = strlen(topic);
    for (size_t i = 0; i < length; i++)
        if (topic[i] < ' ' || topic[i] > '~' || strchr("+#$~", topic[i]))
            return false;
    return length <= 200 && topic[length - 1] != '/';
}

static kn_status read_mqtt(yaml_file *file, const yaml_node_t *node, mqtt_config *mqtt,
                           kn_error *error) {
    *mqtt = (mqtt_config){.topic = "kenyon", .discovery_topic = "homeassistant", .discovery = true};
    KN_TRY(yaml_read(file, node, "'mqtt'", keys_of_mqtt, mqtt, error));
    const char *files[] = {mqtt->tls_ca, mqtt->tls_certificate, mqtt->tls_key};
    if (!mqtt->host || strstr(mqtt->host, "://"))
        return YAML_MISTAKE(file, node, error, "'mqtt' needs a host: a name or an address alone");
    if (!mqtt->tls_certificate != !mqtt->tls_key || (mqtt->password && !mqtt->username))
        return YAML_MISTAKE(
            file, node, error,
            "a password needs a username, and a certificate and its key must be given together");
    if (!is_plain_topic(mqtt->topic) || !is_plain_topic(mqtt->discovery_topic))
        return YAML_MISTAKE(
            file, node, error,
            "a topic is up to 200 ASCII characters, without +, #, $, ~ or a / at its end");
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        if (files[i] && access(files[i], R_OK) != 0)
            return YAML_MISTAKE(file, node, error, "cannot read %s: %s", files[i], strerror(errno));
    mqtt->tls |= mqtt->tls_ca || mqtt->tls_key;
    mqtt->port = mqtt->port ? mqtt->port : mqtt->tls ? MQTTS_PORT : MQTT_PORT;
    mqtt->client_id = mqtt->client_id ? mqtt->client_id : mqtt->topic;
    return KN_OK;
}

/* --- The whole file --- */

typedef struct top_keys {
    const yaml_node_t *cameras, *fields, *reference, *mqtt;
    const char *model, *listen, *publish, *log, *metrics;
    uint32_t port, review;
    double settle, unsure_below;
} top_keys;

static const yaml_key keys_of_top[] = {KEY(top_keys, "cameras", YAML_NODE, cameras, 0),
                                       KEY(top_keys, "fields", YAML_NODE, fields, 0),
                                       KEY(top_keys, "reference", YAML_NODE, reference, 0),
                                       KEY(top_keys, "model", YAML_PATH, model, 0),
                                       KEY(top_keys, "listen", YAML_TEXT, listen, 0),
                                       KEY(top_keys, "publish", YAML_TEXT, publish, 0),
                                       KEY(top_keys, "port", YAML_WHOLE, port, UINT16_MAX),
                                       KEY(top_keys, "metrics", YAML_TEXT, metrics, 0),
                                       KEY(top_keys, "log", YAML_PATH, log, 0),
                                       KEY(top_keys, "mqtt", YAML_NODE, mqtt, 0),
                                       KEY(top_keys, "settle", YAML_NUMBER, settle, MOST_SECONDS),
                                       KEY(top_keys, "unsure_below", YAML_NUMBER, unsure_below, 1),
                                       KEY(top_keys, "review", YAML_WHOLE, review, KN_MAX_REVIEW),
                                       {0}};

/* site.yaml has site.kenyon. */
static const char *default_model(site_config *config) {
    const char *path = config->file.path, *dot = strrchr(path, '.');
    size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path);
    snprintf(config->default_model, sizeof config->default_model, "%.*s.kenyon", (int)stem, path);
    return config->default_model;
}

static kn_status read_top(loader *self, kn_error *error) {
    site_config *config = self->config;
    kn_server_settings server;
    kn_server_defaults(&server, sizeof server);
    top_keys keys = {.model = default_model(config),
                     .port = UINT32_MAX,
                     .review = (uint32_t)server.review,
                     .settle = self->settling.seconds,
                     .unsure_below = self->camera.unsure_below};
    KN_TRY(yaml_read(self->file, yaml_root(self->file), "the file", keys_of_top, &keys, error));
    config->model = keys.model;
    config->listen = keys.listen;
    config->publish = keys.publish;
    config->log = keys.log;
    config->metrics = keys.metrics;
    config->port = keys.port;
    config->review = keys.review;
    self->settling.seconds = keys.settle;
    self->camera.unsure_below = keys.unsure_below;
    if (keys.mqtt)
        KN_TRY(read_mqtt(self->file, keys.mqtt, &config->mqtt, error));
    if (keys.cameras && (keys.fields || keys.reference))
        return YAML_MISTAKE(
            self->file, keys.fields ? keys.fields : keys.reference, error,
            "in a file with 'cameras', 'fields' and 'reference' must be inside a camera");
    KN_TRY(read_fields(self, keys.fields, keys.reference, &config->form, error));
    return read_cameras(self, keys.cameras, error);
}

kn_status config_load(const char *path, const char *text, const kn_field *defaults,
                      site_config **config, kn_error *error) {
    if (!(*config = calloc(1, sizeof **config)))
        return KN_FAIL_MEMORY(error, path);
    loader self = {*config, &(*config)->file, .pattern = defaults ? defaults->pattern : NULL};
    kn_settling_defaults(&self.settling, sizeof self.settling);
    kn_camera_defaults(&self.camera, sizeof self.camera);
    if (defaults)
        self.settling = *defaults->settling;
    kn_status status = yaml_open(self.file, path, text, error);
    if (status == KN_OK)
        status = read_top(&self, error);
    if (status != KN_OK) {
        config_free(*config);
        *config = NULL;
    }
    return status;
}

static void free_camera(const camera_config *camera) {
    kn_fields_close(camera->camera.fields);
    free(camera->sensors);
}

void config_free(site_config *config) {
    if (!config)
        return;
    free_camera(&config->form);
    for (size_t i = 0; i < config->camera_count; i++)
        free_camera(&config->cameras[i]);
    free(config->cameras);
    yaml_close(&config->file);
    free(config);
}

kn_status config_check_site(const site_config *config, kn_error *error) {
    if (config->camera_count)
        return KN_OK;
    return YAML_MISTAKE(&config->file, NULL, error,
                        "a server needs at least one camera under 'cameras'");
}

const camera_config *config_camera(const site_config *config, const char *name) {
    for (size_t i = 0; name && i < config->camera_count; i++)
        if (strcmp(config->cameras[i].camera.name, name) == 0)
            return &config->cameras[i];
    return NULL;
}
