/* The ROUTER socket: who sent a message, whether they may, and replies that never wait. */
#ifndef KN_NET_SERVER_IO_ROUTER_H
#define KN_NET_SERVER_IO_ROUTER_H

#include <stdatomic.h>

#include "net/wire/endpoint.h"
#include "net/wire/keys.h"
#include "net/wire/socket.h"
#include "net/wire/wire.h"

/* A client's replies may take this much memory before it is ignored. */
#define KN_MOST_UNREAD (UINT64_C(32) << 20)

/* The way back: the parts before a request's own, each as a length byte and its bytes. */
typedef struct kn_route {
    int connection; /* its file descriptor; -1 within this process */
    uint16_t size;
    uint8_t envelope[400];
} kn_route;

typedef struct kn_letter {
    kn_message message;
    kn_route route;
    zmq_msg_t *parts; /* the request's own, within `message` */
    size_t count;
} kn_letter;

typedef struct kn_connection {
    /* Bytes of replies that libzmq still holds. Its high-water marks count messages only. */
    _Atomic uint64_t unread;
    bool is_open, is_served, was_warned;
} kn_connection;

typedef struct kn_door {
    void *socket, *monitor;
    kn_endpoint endpoint;
    kn_connection *connections;
    uint32_t served, most_served;
} kn_door;

kn_status kn_door_open(kn_door *door, void *context, const kn_guard *guard,
                       const kn_server_settings *settings, kn_error *error);

/* Closing comes before the context's end, and freeing after it. */
void kn_door_close(kn_door *door);
void kn_door_free(kn_door *door);

/* Catches up with who has connected and left. */
void kn_door_watch(kn_door *door);

/* False if there is none. Otherwise the caller closes its message. */
bool kn_door_receive(kn_door *door, kn_letter *letter);

kn_connection *kn_door_connection(kn_door *door, const kn_route *route);

/* False if as many others are served as may be. */
bool kn_door_admit(kn_door *door, const kn_route *route);
bool kn_door_is_clogged(kn_door *door, const kn_route *route);

/* False if the client has gone. `payload` may be NULL. */
bool kn_door_send(kn_door *door, const kn_route *route, kn_view header, const kn_view *payload);

bool kn_route_equals(const kn_route *a, const kn_route *b);

#endif
