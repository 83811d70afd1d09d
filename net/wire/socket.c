#include "net/wire/socket.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/arith.h"
#include "base/system.h"

enum { CORES_AN_IO_THREAD = 4, MOST_IO_THREADS = 4 };
enum { PROBE_AFTER_S = 5, PROBE_EVERY_S = 1, PROBES = 5 };

kn_status kn_zmq_open(void **context, kn_error *error) {
    if (!(*context = zmq_ctx_new()))
        return KN_FAIL_ZMQ(error, "start ZeroMQ");
    int threads = kn_clamp((int32_t)kn_cores() / CORES_AN_IO_THREAD, 1, MOST_IO_THREADS);
    zmq_ctx_set(*context, ZMQ_IO_THREADS, threads);
    return KN_OK;
}

void kn_zmq_close(void *context) {
    while (context && zmq_ctx_term(context) != 0 && zmq_errno() == EINTR)
        continue;
}

void kn_socket_set(void *socket, int option, int value) {
    zmq_setsockopt(socket, option, &value, sizeof value);
}

/* ZMQ_HEARTBEAT_IVL stays off. It drops a healthy peer whose queue is full, and libzmq 4.3.4 aborts
 * if its timer fires after such a peer has died. The protocol has heartbeats of its own. */
kn_status kn_socket_open(void *context, int type, void **socket, kn_error *error) {
    if (!(*socket = zmq_socket(context, type)))
        return KN_FAIL_ZMQ(error, "open a socket");
    int64_t cap = KN_PART_CAP;
    zmq_setsockopt(*socket, ZMQ_MAXMSGSIZE, &cap, sizeof cap);
    kn_socket_set(*socket, ZMQ_LINGER, 0);
    kn_socket_set(*socket, ZMQ_TCP_KEEPALIVE, 1);
    kn_socket_set(*socket, ZMQ_TCP_KEEPALIVE_IDLE, PROBE_AFTER_S);
    kn_socket_set(*socket, ZMQ_TCP_KEEPALIVE_INTVL, PROBE_EVERY_S);
    kn_socket_set(*socket, ZMQ_TCP_KEEPALIVE_CNT, PROBES);
    return KN_OK;
}

void kn_socket_close(void **socket) {
    if (*socket)
        zmq_close(*socket);
    *socket = NULL;
}

static bool receive_part(void *socket, zmq_msg_t *part) {
    zmq_msg_init(part);
    while (zmq_msg_recv(part, socket, ZMQ_DONTWAIT) < 0)
        if (zmq_errno() != EINTR)
            return false;
    return true;
}

bool kn_message_receive(void *socket, kn_message *message) {
    message->count = message->total = 0;
    for (bool more = true; more; message->total++) {
        zmq_msg_t extra;
        bool is_kept = message->count < KN_KEPT_PARTS;
        zmq_msg_t *part = is_kept ? &message->parts[message->count] : &extra;
        if (!receive_part(socket, part))
            break;
        more = zmq_msg_more(part);
        if (is_kept)
            message->count++;
        else
            zmq_msg_close(part);
    }
    KN_AFTER_RECEIVING();
    return message->count > 0;
}

void kn_message_close(kn_message *message) {
    while (message->count > 0)
        zmq_msg_close(&message->parts[--message->count]);
}

bool kn_part_is(zmq_msg_t *part, const char *text) {
    size_t length = strlen(text);
    return zmq_msg_size(part) == length && memcmp(zmq_msg_data(part), text, length) == 0;
}

/* A signal may cut it short, which is as good as a timeout. */
void kn_socket_wait(zmq_pollitem_t *items, size_t count, int timeout_ms) {
    zmq_poll(items, (int)count, timeout_ms);
}

/* With a high-water mark, libzmq's own thread would stop once the events pile up. */
kn_status kn_monitor_open(void *context, void *socket, int events, void **monitor,
                          kn_error *error) {
    char name[64];
    snprintf(name, sizeof name, "inproc://monitor-%" PRIx64, kn_unique_number());
    if (zmq_socket_monitor(socket, name, events) != 0)
        return KN_FAIL_ZMQ(error, "watch a socket");
    KN_TRY(kn_socket_open(context, ZMQ_PAIR, monitor, error));
    kn_socket_set(*monitor, ZMQ_RCVHWM, 0);
    return zmq_connect(*monitor, name) == 0 ? KN_OK : KN_FAIL_ZMQ(error, "watch a socket");
}

bool kn_monitor_next(void *monitor, uint16_t *event, uint32_t *value) {
    kn_message message;
    if (!monitor || !kn_message_receive(monitor, &message))
        return false;
    const uint8_t *bytes = zmq_msg_data(&message.parts[0]);
    memcpy(event, bytes, sizeof *event);
    memcpy(value, bytes + sizeof *event, sizeof *value);
    kn_message_close(&message);
    return true;
}

void kn_monitor_close(void *socket, void **monitor) {
    if (socket)
        zmq_socket_monitor(socket, NULL, 0);
    kn_socket_close(monitor);
}
