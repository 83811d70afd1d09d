/* What `serve --config` runs around its server: the cameras, the outputs, the page, and reloading.
 * Call these in order, and close whatever the outcome. */
#ifndef KN_CLI_SITE_SITE_H
#define KN_CLI_SITE_SITE_H

#include "cli/options/options.h"

typedef struct site site;

/* Opens the outputs, and gives `given`, which must outlive it, the server's settings for them. */
outcome site_open(options *given, site **opened);
outcome site_start(site *self, kn_server *server);

/* NULL is ignored by both. Stop it before the server is closed, and close it afterwards. */
void site_stop(site *self);
void site_close(site *self);

#endif
