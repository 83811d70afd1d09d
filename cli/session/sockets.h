/* A stream's server: for `serve`, and for `learn` and `read` when their link is ZeroMQ. Also the
 * client of `send`, `judge` and `view`. */
#ifndef KN_CLI_SESSION_SOCKETS_H
#define KN_CLI_SESSION_SOCKETS_H

#include "cli/session/stream.h"

/* Binds, and says where. From then on a signal stops the server. */
outcome serve_open(stream *s);
void serve_close(stream *s);

/* For a run that a judge or a recording let down: says why, and saves what was learned. */
outcome serve_salvage(const stream *s, const kn_error *cause);

void serve_print_rewards(const uint64_t rewards[4]);

/* A kn_listener that writes to stderr. */
void serve_tell(void *context, const char *text);

/* Opens the client that the options describe. A signal interrupts it until it is closed. */
outcome client_open(const options *given, kn_client **client);
void client_close(kn_client *client);

#endif
