#include "net/server/io/publisher.h"

#include "net/server/io/charge.h"

enum { QUEUED_FOR_SUBSCRIBER = 256, LONGEST_TOPIC = 4096, WATCHED_AT_ONCE = 4096 };

/* Unlike a PUB socket, an XPUB tells of its subscribers. */
kn_status kn_publisher_open(kn_publisher *publisher, void *context, const kn_guard *guard,
                            const kn_server_settings *settings, kn_log *log, kn_error *error) {
    publisher->log = log;
    publisher->queue_bytes = kn_queue_bytes(settings);
    int64_t cap = LONGEST_TOPIC;
    KN_TRY(kn_endpoint_parse(settings->publish, true, &publisher->endpoint, error));
    KN_TRY(kn_socket_open(context, ZMQ_XPUB, &publisher->socket, error));
    kn_socket_set(publisher->socket, ZMQ_SNDHWM, QUEUED_FOR_SUBSCRIBER);
    kn_socket_set(publisher->socket, ZMQ_LINGER, KN_LINGER_MS);
    zmq_setsockopt(publisher->socket, ZMQ_MAXMSGSIZE, &cap, sizeof cap);
    KN_TRY(kn_guard_protect(guard, publisher->socket, error));
    return kn_endpoint_bind(&publisher->endpoint, publisher->socket, error);
}

void kn_publisher_close(kn_publisher *publisher) {
    kn_endpoint_release(&publisher->endpoint);
    kn_socket_close(&publisher->socket);
}

/* Leaving is not tracked: one subscriber could then fake it, and silence the socket for all. */
void kn_publisher_watch(kn_publisher *publisher) {
    kn_message message;
    for (int i = 0; i < WATCHED_AT_ONCE; i++) {
        if (!publisher->socket || !kn_message_receive(publisher->socket, &message))
            return;
        publisher->has_had_subscriber = true;
        kn_message_close(&message);
    }
}

bool kn_publisher_is_wanted(kn_publisher *publisher) {
    if (!publisher->has_had_subscriber)
        kn_publisher_watch(publisher);
    return publisher->has_had_subscriber;
}

/* Subscribers share a message, so it takes many that stall at different times to fill the queue. */
void kn_publisher_send(kn_publisher *publisher, const kn_bytes *text) {
    zmq_msg_t part;
    if (text->failed || publisher->unread > publisher->queue_bytes ||
        !kn_charge_message(&part, &(kn_view){text->data, text->size}, 1, &publisher->unread,
                           NULL)) {
        publisher->log->counts.dropped_replies++;
        kn_log_trouble(
            publisher->log, KN_TROUBLE_UNPUBLISHED, "answers are not published",
            "the subscribers' unread answers have reached the memory limit (--queue-memory)");
        return;
    }
    KN_BEFORE_SENDING();
    zmq_msg_send(&part, publisher->socket, ZMQ_DONTWAIT);
    zmq_msg_close(&part);
}
