/* What kind of request a message is, whether it may be made, and which part takes it. A refusal is
 * a reply. Only a failed pipeline ends the server, at its next use. */
#ifndef KN_NET_SERVER_REQUESTS_H
#define KN_NET_SERVER_REQUESTS_H

#include "net/server/io/router.h"

void kn_server_handle(kn_server *server, kn_request *received);

/* `server` is a kn_server. */
void kn_server_handle_published(void *server, kn_message *message);

#endif
