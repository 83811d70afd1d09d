/* Changes one value in a YAML text, and leaves the rest as it was written, comments too. */
#ifndef KN_CLI_SITE_YAML_EDIT_H
#define KN_CLI_SITE_YAML_EDIT_H

#include "cli/site/yaml_file.h"

/* `keys` lead from the top to the value, and end with NULL. Mappings that are missing on the way
 * are made. `value` is YAML on one line, or NULL to remove the last key. On success `*text` has
 * been freed and replaced. An edit that would change any other value is an error. `path` is for
 * messages. No alias in the text may lie within its own anchor. */
kn_status yaml_set(const char *path, char **text, const char *const *keys, const char *value,
                   kn_error *error);

/* Any UTF-8 text as a value. The caller frees it; NULL when out of memory. */
char *yaml_quoted(const char *text);

#endif
