/* The model that `checkpoints`, `rollback` and `edit` act on: a file, or a running server's. */
#ifndef KN_CLI_SESSION_TARGET_H
#define KN_CLI_SESSION_TARGET_H

#include <jansson.h>

#include "cli/options/options.h"

/* Refuses none, or both. */
outcome target_check(const options *given);

/* Sends the request, which it takes over, to the server. The caller frees the reply, unless `reply`
 * is NULL. */
outcome target_ask(const options *given, json_t *request, json_t **reply);

/* Claims the file for the model that came from it, and adds the lessons that a killed server left.
 */
outcome target_claim(const options *given, kn_model *model);

/* Keeps the file as a checkpoint, and thins none out that a server was told to keep. */
outcome target_keep(const options *given);

#endif
