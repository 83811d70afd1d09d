/* What kind of request a message is, whether it may be made, and which part takes it. A refusal is
 * a reply. Only a failed pipeline ends the server, at its next use. */
#ifndef KN_NET_SERVER_REQUESTS_H
#define KN_NET_SERVER_REQUESTS_H

#include "net/server/pending.h"

void kn_server_handle(kn_server *server, kn_request *received);

/* `server` is a kn_server. */
void kn_server_handle_published(void *server, kn_message *message);

/* True, and counted, if too many of that client's replies are unread. */
bool kn_server_drops_request(kn_server *server, kn_requester requester);

/* For a request whose turn has come. The caller tells the client of an error. */
kn_status kn_server_execute(kn_server *server, kn_parsed *self, kn_error *error);

/* On success the server owns the job. */
kn_status kn_server_add_job(kn_server *server, kn_job *job, kn_error *error);

#endif
