#include "net/server/io/subscriptions.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/descriptors.h"
#include "net/server/io/presence.h"

/* ZMQ_CONFLATE cannot keep the newest of messages with two parts, so the queue is ours. */
enum { QUEUED = 256, QUEUED_BY_ZMQ = 64, DRAINED_AT_ONCE = 4096 };

/* A watched subscription takes four descriptors, and all may have half of those there are. */
enum { DESCRIPTORS_TO_WATCH = 8 };

#define STALE_AFTER (100 * KN_MILLISECOND)

typedef struct arrival {
    kn_message message;
    size_t bytes;
    uint64_t time;
} arrival;

struct kn_subscription {
    void *socket;
    kn_presence presence;
    uint64_t oldest, end;
    size_t bytes, most_bytes;
    arrival queue[QUEUED];
};

static kn_status subscribe(kn_subscription *self, void *context, const char *text, bool is_watched,
                           kn_error *error) {
    kn_endpoint endpoint;
    KN_TRY(kn_endpoint_parse(text, false, &endpoint, error));
    KN_TRY(kn_socket_open(context, ZMQ_SUB, &self->socket, error));
    kn_socket_set(self->socket, ZMQ_RCVHWM, QUEUED_BY_ZMQ);
    zmq_setsockopt(self->socket, ZMQ_SUBSCRIBE, "", 0);
    if (is_watched)
        KN_TRY(kn_presence_open(&self->presence, context, self->socket, &endpoint, error));
    return kn_endpoint_connect(&endpoint, self->socket, error);
}

kn_status kn_subscriptions_open(kn_subscriptions *all, void *context,
                                const kn_server_settings *settings, kn_throttle *throttle,
                                kn_log *log, kn_error *error) {
    size_t count = settings->subscribe_count;
    *all = (kn_subscriptions){calloc(count + 1, sizeof *all->items), 0, throttle, log};
    if (!all->items)
        return KN_FAIL_MEMORY(error, "the subscriptions");
    bool are_watched = count * DESCRIPTORS_TO_WATCH <= (size_t)kn_descriptor_limit();
    if (!are_watched)
        kn_log_say(log, "the limit on open files (ulimit -n) is too low to tell which of so many "
                        "publishers are there");
    while (all->count < count) {
        size_t i = all->count++;
        all->items[i].most_bytes = KN_MIN(kn_queue_bytes(settings) / count, KN_MAX_MESSAGE);
        KN_TRY(subscribe(&all->items[i], context, settings->subscribe[i], are_watched, error));
    }
    return KN_OK;
}

void kn_subscriptions_watch(kn_subscriptions *all) {
    for (size_t i = 0; i < all->count; i++)
        kn_presence_watch(&all->items[i].presence, all->log);
}

size_t kn_subscriptions_connected(const kn_subscriptions *all) {
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++)
        count += all->items[i].presence.is_there;
    return count;
}

static void remove_oldest(kn_subscription *self) {
    arrival *oldest = &self->queue[self->oldest++ % QUEUED];
    self->bytes -= oldest->bytes;
    kn_message_close(&oldest->message);
}

void kn_subscriptions_close(kn_subscriptions *all) {
    for (size_t i = 0; i < all->count; i++) {
        while (all->items[i].oldest < all->items[i].end)
            remove_oldest(&all->items[i]);
        kn_presence_close(&all->items[i].presence, all->items[i].socket);
        kn_socket_close(&all->items[i].socket);
    }
    free(all->items);
}

size_t kn_subscriptions_poll_items(const kn_subscriptions *all, zmq_pollitem_t *items) {
    for (size_t i = 0; i < all->count; i++)
        items[i] = (zmq_pollitem_t){all->items[i].socket, 0, ZMQ_POLLIN, 0};
    return all->count;
}

/* The newest picture always stays. */
static void drop_excess(kn_subscription *self, kn_log *log, uint64_t now) {
    while (self->end - self->oldest > 1 &&
           (self->end - self->oldest == QUEUED || self->bytes > self->most_bytes ||
            now > self->queue[self->oldest % QUEUED].time + STALE_AFTER)) {
        remove_oldest(self);
        log->counts.dropped_pictures++;
        kn_log_trouble(log, KN_TROUBLE_DROPS, "a publisher is too fast",
                       "its oldest pictures are dropped");
    }
}

static void drain(kn_subscription *self, kn_throttle *throttle, kn_log *log) {
    uint64_t now = kn_now();
    for (int i = 0; i < DRAINED_AT_ONCE; i++) {
        drop_excess(self, log, now);
        arrival *newest = &self->queue[self->end % QUEUED];
        if (!kn_message_receive(self->socket, &newest->message))
            return;
        kn_throttle_release(throttle, &newest->message);
        newest->time = now;
        newest->bytes = 0;
        for (size_t part = 0; part < newest->message.count; part++)
            newest->bytes += zmq_msg_size(&newest->message.parts[part]);
        self->bytes += newest->bytes;
        self->end++;
    }
}

void kn_subscriptions_drain(kn_subscriptions *all) {
    for (size_t i = 0; i < all->count; i++)
        drain(&all->items[i], all->throttle, all->log);
}

bool kn_subscriptions_serve(kn_subscriptions *all,
                            void (*handle)(void *context, kn_message *message), void *context) {
    bool has_more = false;
    for (kn_subscription *self = all->items; self < KN_END(all->items, all->count); self++) {
        if (self->oldest == self->end)
            continue;
        drop_excess(self, all->log, kn_now());
        handle(context, &self->queue[self->oldest % QUEUED].message);
        remove_oldest(self);
        has_more |= self->oldest < self->end;
    }
    return has_more;
}
