#include "net/server/io/router.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "net/server/io/charge.h"

enum { CONNECTION_SLOTS = 1 << 17, QUEUED_REQUESTS = 32, BACKLOG = 1024 };

/* A client's unread replies may take this much memory, while there is enough for all. */
#define MOST_UNREAD (UINT64_C(32) << 20)

kn_status kn_router_open(kn_router *router, void *context, const kn_guard *guard,
                         const kn_server_settings *settings, kn_error *error) {
    router->most_served = settings->clients;
    router->queue_bytes = kn_queue_bytes(settings);
    if (!(router->connections = calloc(CONNECTION_SLOTS, sizeof *router->connections)))
        return KN_FAIL_MEMORY(error, "the connections");
    KN_TRY(kn_socket_open(context, ZMQ_ROUTER, &router->socket, error));
    kn_socket_set(router->socket, ZMQ_ROUTER_MANDATORY, 1);
    kn_socket_set(router->socket, ZMQ_ROUTER_HANDOVER, 1);
    kn_socket_set(router->socket, ZMQ_SNDHWM, 0);
    kn_socket_set(router->socket, ZMQ_RCVHWM, QUEUED_REQUESTS);
    kn_socket_set(router->socket, ZMQ_BACKLOG, BACKLOG);
    kn_socket_set(router->socket, ZMQ_LINGER, KN_LINGER_MS);
    KN_TRY(kn_guard_protect(guard, router->socket, error));
    if (zmq_bind(router->socket, KN_INPROC_ENDPOINT) != 0)
        return KN_FAIL_ZMQ(error, "bind " KN_INPROC_ENDPOINT);
    if (!settings->listen)
        return KN_OK;
    KN_TRY(kn_monitor_open(context, router->socket, ZMQ_EVENT_ACCEPTED | ZMQ_EVENT_DISCONNECTED,
                           &router->monitor, error));
    KN_TRY(kn_endpoint_parse(settings->listen, true, &router->endpoint, error));
    return kn_endpoint_bind(&router->endpoint, router->socket, error);
}

void kn_router_close(kn_router *router) {
    kn_endpoint_release(&router->endpoint);
    kn_monitor_close(router->socket, &router->monitor);
    kn_socket_close(&router->socket);
}

void kn_router_free(kn_router *router) {
    free(router->connections);
}

static kn_connection *connection_at(kn_router *router, int descriptor) {
    return &router->connections[(unsigned)(descriptor + 1) % CONNECTION_SLOTS];
}

kn_connection *kn_router_connection(kn_router *router, const kn_route *route) {
    return connection_at(router, route->connection);
}

void kn_router_watch(kn_router *router) {
    uint16_t event;
    uint32_t descriptor;
    while (kn_monitor_next(router->monitor, &event, &descriptor)) {
        kn_connection *connection = connection_at(router, (int)descriptor);
        router->served -= connection->is_served;
        connection->is_served = connection->was_warned = false;
        connection->is_open = event == ZMQ_EVENT_ACCEPTED;
        if (connection->is_open) /* not at its end, when its last rewards may still be unread */
            connection->judge = 0;
    }
}

bool kn_router_is_idle(kn_router *router) {
    return zmq_poll(&(zmq_pollitem_t){router->socket, 0, ZMQ_POLLIN, 0}, 1, 0) == 0;
}

/* A REQ socket or a proxy ends the envelope with an empty part. A DEALER need not. A request's
 * first two parts must be among those that were kept. */
static size_t envelope_parts(kn_message *message, size_t room) {
    size_t size = 0, own_parts = message->total > message->count ? 2 : 1;
    for (size_t i = 0; i + own_parts < message->count; i++) {
        size_t length = zmq_msg_size(&message->parts[i]);
        size += 1 + length;
        if (length > UINT8_MAX || size > room)
            break;
        if (length == 0)
            return i + 1;
    }
    return 1;
}

bool kn_router_receive(kn_router *router, kn_request *request) {
    kn_message *message = &request->message;
    if (!kn_message_receive(router->socket, message))
        return false;
    kn_throttle_release(router->throttle, message);
    kn_route *route = &request->route;
    size_t hops = envelope_parts(message, sizeof route->envelope);
    route->size = 0;
    for (size_t i = 0; i < hops; i++) {
        kn_view hop = kn_view_of(&message->parts[i]);
        route->envelope[route->size] = (uint8_t)hop.size;
        memcpy(route->envelope + route->size + 1, hop.data, hop.size);
        route->size += 1 + hop.size;
    }
    route->connection = zmq_msg_get(&message->parts[1], ZMQ_SRCFD);
    request->parts = message->parts + hops;
    request->count = message->total - hops;
    return true;
}

/* A client that has left already takes no place. */
bool kn_router_admit(kn_router *router, const kn_route *route) {
    kn_connection *connection = kn_router_connection(router, route);
    if (connection->is_served || route->connection < 0)
        return true;
    kn_router_watch(router);
    if (!connection->is_open)
        return true;
    connection->is_served = router->served < router->most_served;
    router->served += connection->is_served;
    return connection->is_served;
}

/* Half of the memory goes to whoever takes it first, and the other half in equal shares. */
bool kn_router_is_backed_up(kn_router *router, const kn_route *route) {
    uint64_t half = router->queue_bytes / 2;
    uint64_t most = router->unread > half ? half / KN_MAX(router->served, 1) : half;
    return route->connection >= 0 &&
           kn_router_connection(router, route)->unread > KN_MIN(most, MOST_UNREAD);
}

static bool send_more(void *socket, const void *data, size_t size) {
    while (zmq_send(socket, data, size, ZMQ_SNDMORE | ZMQ_DONTWAIT) < 0)
        if (zmq_errno() != EINTR)
            return false;
    return true;
}

static bool send_reply(kn_router *router, const kn_route *route, const kn_view *before,
                       size_t count, zmq_msg_t *last) {
    KN_BEFORE_SENDING();
    bool sent = true;
    for (size_t at = 0; sent && at < route->size; at += 1u + route->envelope[at])
        sent = send_more(router->socket, route->envelope + at + 1, route->envelope[at]);
    for (size_t i = 0; sent && i < count; i++)
        sent = send_more(router->socket, before[i].data, before[i].size);
    while (sent && zmq_msg_send(last, router->socket, ZMQ_DONTWAIT) < 0)
        sent = zmq_errno() == EINTR;
    zmq_msg_close(last);
    return sent;
}

/* Short enough for libzmq to hold without memory. */
bool kn_router_send_out_of_memory(kn_router *router, const kn_route *route) {
    static const char text[] = "{\"error\":\"out of memory\"}";
    zmq_msg_t part;
    zmq_msg_init_size(&part, sizeof text - 1);
    memcpy(zmq_msg_data(&part), text, sizeof text - 1);
    return send_reply(router, route, NULL, 0, &part);
}

bool kn_router_send(kn_router *router, const kn_route *route, const kn_view *parts, size_t count) {
    zmq_msg_t last;
    if (!kn_charge_message(&last, parts, count, &router->unread,
                           &kn_router_connection(router, route)->unread))
        return kn_router_send_out_of_memory(router, route);
    return send_reply(router, route, parts, count - 1, &last);
}

bool kn_route_equals(const kn_route *a, const kn_route *b) {
    return a->size == b->size && memcmp(a->envelope, b->envelope, a->size) == 0;
}
