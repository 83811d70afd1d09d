/* The changes that the page makes to a site's file. docs/reference/live-page.md has the calls. */
#ifndef KN_CLI_SITE_CONFIG_EDIT_H
#define KN_CLI_SITE_CONFIG_EDIT_H

#include "cli/site/config.h"

/* `body` is a JSON object, and for a reference the picture's bytes behind it. The file is replaced
 * only if it is then valid. */
kn_status config_edit(const char *path, const char *body, size_t size, kn_error *error);

#endif
