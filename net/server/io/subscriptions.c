/* The lossy ends: publishers that the server subscribes to, and the feed for onlookers. */
#include <stdlib.h>

#include "net/server/server.h"

/* ZMQ_CONFLATE cannot keep the newest of messages with two parts, so the queue is ours. */
enum { QUEUED = 256, QUEUED_BY_ZMQ = 64, DRAINED_AT_ONCE = 4096 };
enum { PUBLISHED_AT_ONCE = 256, QUEUED_FOR_ONLOOKER = 256, LONGEST_TOPIC = 4096 };

#define MOST_QUEUED_BYTES ((size_t)KN_MAX_MESSAGE)
#define STALE_AFTER (100 * KN_MILLISECOND)

typedef struct arrival {
    kn_message message;
    size_t bytes;
    uint64_t time;
} arrival;

struct kn_subscription {
    void *socket;
    uint64_t oldest, end;
    size_t bytes;
    arrival queue[QUEUED];
};

static kn_status subscribe(kn_server *server, const char *text, void **socket, kn_error *error) {
    kn_endpoint endpoint;
    KN_TRY(kn_endpoint_parse(text, false, &endpoint, error));
    KN_TRY(kn_socket_open(server->context, ZMQ_SUB, socket, error));
    kn_socket_set(*socket, ZMQ_RCVHWM, QUEUED_BY_ZMQ);
    zmq_setsockopt(*socket, ZMQ_SUBSCRIBE, "", 0);
    return kn_endpoint_connect(&endpoint, *socket, error);
}

/* An XPUB tells of the first subscriber, and until then no answers need be written. */
static kn_status open_onlookers(kn_server *server, kn_error *error) {
    kn_onlookers *onlookers = &server->onlookers;
    int64_t cap = LONGEST_TOPIC;
    KN_TRY(kn_endpoint_parse(server->settings.publish, true, &onlookers->endpoint, error));
    KN_TRY(kn_socket_open(server->context, ZMQ_XPUB, &onlookers->socket, error));
    kn_socket_set(onlookers->socket, ZMQ_SNDHWM, QUEUED_FOR_ONLOOKER);
    kn_socket_set(onlookers->socket, ZMQ_LINGER, KN_LINGER_MS);
    zmq_setsockopt(onlookers->socket, ZMQ_MAXMSGSIZE, &cap, sizeof cap);
    KN_TRY(kn_guard_protect(&server->guard, onlookers->socket, error));
    return kn_endpoint_bind(&onlookers->endpoint, onlookers->socket, error);
}

kn_status kn_feeds_open(kn_server *server, kn_error *error) {
    const kn_server_settings *settings = &server->settings;
    if (settings->publish)
        KN_TRY(open_onlookers(server, error));
    server->subscriptions = calloc(settings->subscribe_count + 1, sizeof *server->subscriptions);
    if (!server->subscriptions)
        return KN_FAIL_MEMORY(error, "the subscriptions");
    for (size_t i = 0; i < settings->subscribe_count; i++)
        KN_TRY(subscribe(server, settings->subscribe[i], &server->subscriptions[i].socket, error));
    return KN_OK;
}

static void remove_oldest(kn_subscription *feed) {
    arrival *oldest = &feed->queue[feed->oldest++ % QUEUED];
    feed->bytes -= oldest->bytes;
    kn_message_close(&oldest->message);
}

void kn_feeds_close(kn_server *server) {
    for (kn_subscription *feed = server->subscriptions; feed && feed->socket; feed++) {
        while (feed->oldest < feed->end)
            remove_oldest(feed);
        kn_socket_close(&feed->socket);
    }
    free(server->subscriptions);
    kn_endpoint_release(&server->onlookers.endpoint);
    kn_socket_close(&server->onlookers.socket);
}

size_t kn_feeds_poll_items(const kn_server *server, zmq_pollitem_t *items) {
    size_t count = 0;
    for (; server->subscriptions[count].socket; count++)
        items[count] = (zmq_pollitem_t){server->subscriptions[count].socket, 0, ZMQ_POLLIN, 0};
    return count;
}

/* The newest picture always stays. */
static void drop_excess(kn_server *server, kn_subscription *feed, uint64_t now) {
    while (feed->end - feed->oldest > 1 &&
           (feed->end - feed->oldest == QUEUED || feed->bytes > MOST_QUEUED_BYTES ||
            now > feed->queue[feed->oldest % QUEUED].time + STALE_AFTER)) {
        remove_oldest(feed);
        server->counts.dropped_pictures++;
        kn_server_tell(server, KN_TROUBLE_DROPS, "a publisher is too fast",
                       "its oldest pictures are dropped");
    }
}

static void drain(kn_server *server, kn_subscription *feed) {
    uint64_t now = kn_now();
    for (int i = 0; i < DRAINED_AT_ONCE; i++) {
        drop_excess(server, feed, now);
        arrival *newest = &feed->queue[feed->end % QUEUED];
        if (!kn_message_receive(feed->socket, &newest->message))
            return;
        newest->time = now;
        newest->bytes = 0;
        for (size_t part = 0; part < newest->message.count; part++)
            newest->bytes += zmq_msg_size(&newest->message.parts[part]);
        feed->bytes += newest->bytes;
        feed->end++;
    }
}

void kn_feeds_drain(kn_server *server) {
    for (kn_subscription *feed = server->subscriptions; feed->socket; feed++)
        drain(server, feed);
}

bool kn_feeds_serve(kn_server *server) {
    bool has_more = false;
    for (kn_subscription *feed = server->subscriptions; feed->socket; feed++) {
        if (feed->oldest == feed->end)
            continue;
        drop_excess(server, feed, kn_now());
        kn_server_handle_published(server, &feed->queue[feed->oldest % QUEUED].message);
        remove_oldest(feed);
        has_more |= feed->oldest < feed->end;
    }
    return has_more;
}

/* Leaving is not tracked: one onlooker could then fake it, and silence the feed for all. */
void kn_feeds_watch_onlookers(kn_server *server) {
    kn_onlookers *onlookers = &server->onlookers;
    kn_message message;
    for (int i = 0; i < DRAINED_AT_ONCE; i++) {
        if (!onlookers->socket || !kn_message_receive(onlookers->socket, &message))
            return;
        onlookers->has_had_any = true;
        kn_message_close(&message);
    }
}

void kn_feeds_publish(kn_server *server, const kn_answer *answers, size_t count) {
    if (!server->onlookers.has_had_any)
        kn_feeds_watch_onlookers(server);
    for (size_t done = 0; server->onlookers.has_had_any && done < count;
         done += PUBLISHED_AT_ONCE) {
        kn_bytes *text = kn_bytes_reset(&server->text);
        kn_write_answers(server, text, answers + done, KN_MIN(count - done, PUBLISHED_AT_ONCE));
        kn_bytes_add_text(text, "}");
        if (!text->failed)
            zmq_send(server->onlookers.socket, text->data, text->size, ZMQ_DONTWAIT);
    }
}
