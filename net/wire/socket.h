/* ZeroMQ sockets and messages, as both ends use them. Nothing here waits, except kn_socket_wait. */
#ifndef KN_NET_WIRE_SOCKET_H
#define KN_NET_WIRE_SOCKET_H

#include <stdbool.h>
#include <zmq.h>

#include "base/error.h"
#include "kenyon/server.h"
#include "net/sanitizer/order.h"

#define KN_FAIL_ZMQ(error, what)                                                                   \
    KN_FAIL(error, KN_ERR_SYSTEM, "cannot %s: %s", what, zmq_strerror(zmq_errno()))

/* Past this libzmq drops the connection without a word, so the limit that gets a reply is lower. */
#define KN_PART_CAP (2 * (int64_t)KN_MAX_MESSAGE)

enum { KN_KEPT_PARTS = 8 };

/* How long a closing server tries to get its last messages out. */
enum { KN_LINGER_MS = 500 };

/* The first member of a kn_server, and all that a client in its process sees of it. */
typedef struct kn_inproc_host {
    void *context;
} kn_inproc_host;

typedef struct kn_message {
    zmq_msg_t parts[KN_KEPT_PARTS];
    size_t count; /* of those that are kept */
    size_t total;
} kn_message;

static inline uint64_t kn_queue_bytes(const kn_server_settings *settings) {
    return (uint64_t)settings->queue_mib << 20;
}

kn_status kn_zmq_open(void **context, kn_error *error);
void kn_zmq_close(void *context);

/* It does not linger, takes parts of up to KN_PART_CAP, and probes a silent TCP peer. */
kn_status kn_socket_open(void *context, int type, void **socket, kn_error *error);
void kn_socket_close(void **socket);
void kn_socket_set(void *socket, int option, int value);

/* False if there is none. Otherwise the caller closes it. */
bool kn_message_receive(void *socket, kn_message *message);
void kn_message_close(kn_message *message);
bool kn_part_is(zmq_msg_t *part, const char *text);

void kn_socket_wait(zmq_pollitem_t *items, size_t count, int timeout_ms);

/* A monitor reports a socket's connections. Close it before the socket. */
kn_status kn_monitor_open(void *context, void *socket, int events, void **monitor, kn_error *error);
bool kn_monitor_next(void *monitor, uint16_t *event, uint32_t *value);
void kn_monitor_close(void *socket, void **monitor);

#endif
