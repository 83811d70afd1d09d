/* Stands in for mqtt.c in a build without libmosquitto. */
#include "cli/site/mqtt.h"

kn_status mqtt_check(const mqtt_config *settings, kn_error *error) {
    if (!settings->host)
        return KN_OK;
    return KN_FAIL(error, KN_ERR_UNAVAILABLE,
                   "this build has no MQTT: install libmosquitto (Debian's libmosquitto-dev), and "
                   "build with -DKENYON_MQTT=ON");
}

kn_status mqtt_open(mqtt_client **opened, kn_error *error) {
    (void)error;
    *opened = NULL;
    return KN_OK;
}

void mqtt_close(mqtt_client *client) {
    (void)client;
}

void mqtt_configure(mqtt_client *client, const mqtt_config *settings, json_t *topics) {
    (void)client, (void)settings;
    json_decref(topics);
}

void mqtt_retain(mqtt_client *client, const char *topic, const char *payload) {
    (void)client, (void)topic, (void)payload;
}

void mqtt_send(mqtt_client *client, const char *topic, const char *payload) {
    (void)client, (void)topic, (void)payload;
}
