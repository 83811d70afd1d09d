/* The operation `save`. One write serves all who asked before it began. */
#ifndef KN_NET_SERVER_SAVERS_H
#define KN_NET_SERVER_SAVERS_H

#include <stdbool.h>

#include "kenyon/server.h"

void kn_server_start_save(kn_server *server);

/* Replies to them once the file is whole. */
void kn_server_collect_save(kn_server *server, bool may_wait);

/* Waits until nothing is being written, for a request or as a checkpoint. */
void kn_server_finish_saves(kn_server *server);

#endif
