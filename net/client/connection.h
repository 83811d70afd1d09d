/* A client's state. Each of its sockets is one connection and never reconnects by itself, so that
 * nothing meant for one run of a server reaches the next. */
#ifndef KN_NET_CLIENT_CONNECTION_H
#define KN_NET_CLIENT_CONNECTION_H

#include <jansson.h>
#include <stdatomic.h>

#include "base/arith.h"
#include "base/system.h"
#include "net/wire/endpoint.h"
#include "net/wire/keys.h"
#include "net/wire/socket.h"
#include "net/wire/warnings.h"
#include "net/wire/wire.h"

struct kn_client {
    kn_client_settings settings;
    kn_endpoint endpoint;
    kn_client_keys keys;
    void *context, *socket, *monitor;
    int wake; /* an eventfd */
    atomic_bool is_interrupted;

    bool is_connected; /* the server has answered "hello" on this socket */
    bool is_broken;
    uint32_t refused_handshakes;
    uint64_t heard_at, pinged_at, retry_at;
    uint64_t patient_until; /* after a suspension, no wait ends sooner */

    kn_server_info info;
    bool may_ask_warnings; /* an older server would refuse the flag */
    kn_network network;
    kn_packer *packer;
    char classes[KN_MAX_CLASSES][KN_MAX_NAME + 1];
    uint32_t class_count;

    kn_message message; /* the last that came */
    json_t *json;       /* its header, unless that is binary */
    kn_wire_names names;
    char warning[KN_WARNING_BYTES];
    kn_bytes hello, request, records, compressed;
};

/* The next message, in `message` and `json`. KN_AGAIN at the deadline or when woken, KN_ENDED once
 * interrupted, and KN_ERR_UNAVAILABLE, with no text, when the connection is lost. */
kn_status kn_client_next(kn_client *client, uint64_t deadline, kn_error *error);

/* The error in the last message, if it has one. */
kn_status kn_client_refusal(const kn_client *client, kn_error *error);

/* `payload` may be NULL; otherwise it is taken over. */
void kn_client_post(kn_client *client, const void *header, size_t size, zmq_msg_t *payload);
void kn_client_keep_class(kn_client *client, uint32_t index, const char *name);

/* From any thread: makes the receive that waits, or the next, give KN_AGAIN. */
void kn_client_wake(kn_client *client);

/* Connects, calling `idle` ten times a second and telling `notice` if it takes long. */
typedef struct kn_wait_hooks {
    kn_listener notice;
    kn_observer idle;
    void *context;
} kn_wait_hooks;

kn_status kn_client_await(kn_client *client, kn_wait_hooks hooks, kn_error *error);

#endif
