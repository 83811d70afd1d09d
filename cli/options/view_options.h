/* The options of `kenyon view`, for options.h and option_table.c. */
#ifndef KN_CLI_OPTIONS_VIEW_OPTIONS_H
#define KN_CLI_OPTIONS_VIEW_OPTIONS_H

#include <stdint.h>

typedef struct view_options {
    const char *connect;
    uint32_t port; /* or NOT_GIVEN */
} view_options;

// clang-format off
#define VIEW_OPTION_ROWS                                                                           \
    {"port", "N", GROUP_VIEW, NUMBER(view.port, 0, UINT16_MAX),                                    \
     "the page's port on 127.0.0.1; 0 is any free one (default: 8555 if that is free)"},           \
    {"model", "FILE", GROUP_VIEW, TEXT(model),                                                     \
     "go on with this model, or create it from the bundled one (default: a new file named "        \
     "taught-*.kenyon, once there is something to save)"},                                         \
    {"from", "MODEL", GROUP_VIEW, TEXT(from), "start from a copy of this model instead"},          \
    {"checkpoint", "SECONDS", GROUP_VIEW, NUMBER(serve.checkpoint, 0, MAX_SECONDS),                \
     "save new lessons this often; 0 is only on request and at the end (default 10)"},             \
    {"connect", "ENDPOINT", GROUP_VIEW, TEXT(view.connect),                                        \
     "attach to a running 'serve' or 'learn --listen', which keeps its own model"},                \
    {"key", "FILE", GROUP_VIEW, TEXT(serve.client.key), "with --connect: our NAME.key_secret"},    \
    {"server-key", "FILE", GROUP_VIEW, TEXT(serve.client.server_key), "the server's NAME.key"}
// clang-format on

#endif
