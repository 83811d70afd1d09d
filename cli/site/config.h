/* The file of --config: a site's cameras and outputs, or a form's fields. docs/reference/site.md
 * has its keys. */
#ifndef KN_CLI_SITE_CONFIG_H
#define KN_CLI_SITE_CONFIG_H

#include "cli/site/yaml_file.h"
#include "kenyon/cameras.h"

/* What a field has besides its kn_field. The texts are Home Assistant's, and may be NULL. */
typedef struct sensor_config {
    const char *unit, *device_class, *state_class;
    kn_settling settling;
} sensor_config;

typedef struct camera_config {
    kn_camera camera;
    kn_source_settings source;
    const char *reference;
    size_t field_count;
    sensor_config *sensors;
} camera_config;

typedef struct mqtt_config {
    const char *host; /* NULL for no MQTT */
    const char *username, *password, *client_id;
    const char *tls_ca, *tls_certificate, *tls_key;
    const char *topic, *discovery_topic;
    uint32_t port;
    bool tls, discovery;
} mqtt_config;

typedef struct site_config {
    yaml_file file;
    const char *model, *listen, *publish, *log, *metrics;
    uint32_t port; /* of the page, or UINT32_MAX */
    uint32_t review;
    mqtt_config mqtt;
    camera_config form; /* the fields that stand outside any camera */
    camera_config *cameras;
    size_t camera_count;
    char default_model[4096];
} site_config;

/* `text` is as for yaml_open. `defaults` gives the pattern and the settling of a field that has
 * none, and may be NULL. After a failure `*config` is NULL. */
kn_status config_load(const char *path, const char *text, const kn_field *defaults,
                      site_config **config, kn_error *error);
void config_free(site_config *config);

/* Refuses a file that is only a form's. */
kn_status config_check_site(const site_config *config, kn_error *error);

/* NULL if there is none. */
const camera_config *config_camera(const site_config *config, const char *name);

/* As kn_fields_open, with the path of the reference picture, or NULL. */
kn_status fields_open(const kn_field *list, size_t count, const char *reference, kn_fields **fields,
                      kn_error *error);

#endif
