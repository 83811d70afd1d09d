/* Whether a subscription has its publisher. libzmq waits for one in silence, even for ever. */
#ifndef KN_NET_SERVER_IO_PRESENCE_H
#define KN_NET_SERVER_IO_PRESENCE_H

#include "net/server/io/log.h"
#include "net/wire/endpoint.h"

/* Zeroed, it tells nothing. */
typedef struct kn_presence {
    void *monitor;
    kn_endpoint endpoint;
    uint64_t tell_at; /* if no publisher has come by then */
    bool is_there, was_missed;
    bool has_met_other; /* something listens there that is no publisher */
} kn_presence;

/* Before `socket` connects. Close it before the socket, and after a failure too. */
kn_status kn_presence_open(kn_presence *self, void *context, void *socket,
                           const kn_endpoint *endpoint, kn_error *error);
void kn_presence_close(kn_presence *self, void *socket);

/* Tells the log what has changed. */
void kn_presence_watch(kn_presence *self, const kn_log *log);

#endif
