/* What a server says of itself. Each gives NULL when out of memory. */
#ifndef KN_NET_SERVER_STATS_H
#define KN_NET_SERVER_STATS_H

#include <jansson.h>

#include "kenyon/server.h"

json_t *kn_describe_hello(kn_server *server);
json_t *kn_describe_stats(kn_server *server);
json_t *kn_describe_pong(kn_server *server);

#endif
