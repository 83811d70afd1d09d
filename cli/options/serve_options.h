/* The options for ZeroMQ, checkpoints and recording, as they stand in `options`. */
#ifndef KN_CLI_OPTIONS_SERVE_OPTIONS_H
#define KN_CLI_OPTIONS_SERVE_OPTIONS_H

#include "cli/message.h"
#include "cli/options/words.h"
#include "kenyon/client.h"

typedef struct serve_options {
    kn_server_settings server;
    kn_client_settings client;
    words subscribe, allow;
    uint32_t exact, read_only;
    uint32_t checkpoint, reward_deadline; /* seconds */
    bool is_linked;                       /* the stages of `learn` or `read` speak ZeroMQ */
} serve_options;

struct options;

void serve_options_default(serve_options *given);

/* After parsing: completes the library's settings, and refuses what they or it would. */
outcome serve_options_settle(struct options *given, unsigned groups);

#endif
