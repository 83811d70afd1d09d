/* An MQTT client on a thread of its own. No call here waits for the broker, and any thread may make
 * them. */
#ifndef KN_CLI_SITE_MQTT_H
#define KN_CLI_SITE_MQTT_H

#include <jansson.h>

#include "cli/site/config.h"

#define MQTT_PREFIX "~" /* at a topic's start, it stands for the settings' `topic` */
#define MQTT_ONLINE "online"
#define MQTT_OFFLINE "offline"

typedef struct mqtt_client mqtt_client;

/* KN_OK, or why this build cannot do as the settings say. */
kn_status mqtt_check(const mqtt_config *settings, kn_error *error);

/* It connects once it is configured with a host. */
kn_status mqtt_open(mqtt_client **opened, kn_error *error);

/* Sends what is left, for a second at most, and says that it is offline. NULL is ignored. */
void mqtt_close(mqtt_client *client);

/* Reconnects if the settings have changed. It takes over `topics`, which has all that may be
 * retained from now on, each with its payload or with null. The broker forgets the others. */
void mqtt_configure(mqtt_client *client, const mqtt_config *settings, json_t *topics);

/* The latest for each topic goes again with every connection. */
void mqtt_retain(mqtt_client *client, const char *topic, const char *payload);

/* Without a connection these wait, up to a limit. */
void mqtt_send(mqtt_client *client, const char *topic, const char *payload);

#endif
