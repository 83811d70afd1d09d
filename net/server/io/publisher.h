/* The socket on which a server publishes its answers. A slow subscriber misses some. */
#ifndef KN_NET_SERVER_IO_PUBLISHER_H
#define KN_NET_SERVER_IO_PUBLISHER_H

#include <stdatomic.h>

#include "net/server/io/log.h"
#include "net/wire/endpoint.h"
#include "net/wire/keys.h"
#include "net/wire/socket.h"

/* Zeroed, it has no subscribers. */
typedef struct kn_publisher {
    void *socket;
    kn_endpoint endpoint;
    kn_log *log;
    bool has_had_subscriber;
    uint64_t queue_bytes;
    _Atomic uint64_t unread; /* bytes that libzmq still holds */
} kn_publisher;

/* Close it after a failure too. */
kn_status kn_publisher_open(kn_publisher *publisher, void *context, const kn_guard *guard,
                            const kn_server_settings *settings, kn_log *log, kn_error *error);
void kn_publisher_close(kn_publisher *publisher);

/* Takes in the subscriptions that have come. */
void kn_publisher_watch(kn_publisher *publisher);

/* Until this is true, nothing need be written. */
bool kn_publisher_is_wanted(kn_publisher *publisher);
void kn_publisher_send(kn_publisher *publisher, const kn_bytes *text);

#endif
