/* What a site says over MQTT, and Home Assistant's discovery of it. docs/reference/site.md lists
 * the topics.
 */
#ifndef KN_CLI_SITE_TOPICS_H
#define KN_CLI_SITE_TOPICS_H

#include "cli/site/mqtt.h"

typedef struct escaped_name {
    char text[3 * 256 + 1];
} escaped_name;

/* Letters and digits stay, and each other byte becomes _XX. So no two names give the same. */
escaped_name as_identifier(const char *name);

/* For mqtt_configure. NULL when out of memory. */
json_t *topics_of_site(const site_config *config);

/* `line` is a server's event. */
void topics_publish(mqtt_client *client, const char *line);

#endif
