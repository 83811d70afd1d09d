/* Carries out pending requests as their turns come. */
#ifndef KN_NET_SERVER_TURNS_H
#define KN_NET_SERVER_TURNS_H

#include <stdbool.h>

#include "kenyon/server.h"

/* Gives each client one turn. `*has_more` says that one of them could go on at once. */
kn_status kn_server_take_turns(kn_server *server, bool *has_more, kn_error *error);

/* Refuses all that still wait. */
void kn_server_abandon_pending(kn_server *server);

#endif
