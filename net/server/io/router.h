/* The ROUTER socket: who sent a message, whether they may, and replies that never wait. */
#ifndef KN_NET_SERVER_IO_ROUTER_H
#define KN_NET_SERVER_IO_ROUTER_H

#include <stdatomic.h>

#include "net/server/io/throttle.h"
#include "net/wire/endpoint.h"
#include "net/wire/keys.h"
#include "net/wire/socket.h"
#include "net/wire/wire.h"

/* The way back: the parts before a request's own, each as a length byte and its bytes. */
typedef struct kn_route {
    int connection; /* its file descriptor; -1 within this process */
    uint16_t size;
    uint8_t envelope[400];
} kn_route;

typedef struct kn_request {
    kn_message message;
    kn_route route;
    zmq_msg_t *parts; /* the request's own, within `message` */
    size_t count;
} kn_request;

typedef struct kn_connection {
    _Atomic uint64_t unread; /* bytes of replies that libzmq still holds */
    uint64_t held_bytes;     /* of its requests that are pending, */
    uint32_t held;           /* and their count */
    uint32_t judge; /* whose name it has given, by the number that the pipeline has for it */
    bool is_open, is_served, was_warned;
} kn_connection;

typedef struct kn_router {
    kn_throttle *throttle; /* set before it is opened */
    void *socket, *monitor;
    kn_endpoint endpoint;
    kn_connection *connections;
    uint32_t served, most_served;
    uint64_t queue_bytes;
    _Atomic uint64_t unread; /* of all connections */
} kn_router;

kn_status kn_router_open(kn_router *router, void *context, const kn_guard *guard,
                         const kn_server_settings *settings, kn_error *error);

/* Closing comes before the context's end, and freeing after it. */
void kn_router_close(kn_router *router);
void kn_router_free(kn_router *router);

/* Catches up with who has connected and left. */
void kn_router_watch(kn_router *router);

/* Whether no request waits to be received. */
bool kn_router_is_idle(kn_router *router);

/* False if there is none. Otherwise the caller closes its message. */
bool kn_router_receive(kn_router *router, kn_request *request);

kn_connection *kn_router_connection(kn_router *router, const kn_route *route);

/* False if as many others are served as may be. */
bool kn_router_admit(kn_router *router, const kn_route *route);

/* Whether the client's unread replies take more memory than it may have. */
bool kn_router_is_backed_up(kn_router *router, const kn_route *route);

/* False if the client has gone. */
bool kn_router_send(kn_router *router, const kn_route *route, const kn_view *parts, size_t count);

/* In place of a reply that could not be made: none at all would leave the client waiting. */
bool kn_router_send_out_of_memory(kn_router *router, const kn_route *route);

bool kn_route_equals(const kn_route *a, const kn_route *b);

#endif
