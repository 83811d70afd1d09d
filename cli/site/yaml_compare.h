/* Compares the values of two YAML files, however each is written. */
#ifndef KN_CLI_SITE_YAML_COMPARE_H
#define KN_CLI_SITE_YAML_COMPARE_H

#include "cli/site/yaml_file.h"

/* True if `after` has `value` where `keys` lead, or nothing for a NULL `value`, and otherwise
 * equals `before`. `keys` end with NULL. */
bool yaml_is_edit_of(const yaml_file *after, const yaml_file *before, const char *const *keys,
                     const yaml_file *value);

#endif
