#include "net/server/io/subscriptions.h"

#include <stdlib.h>

#include "base/clock.h"
#include "net/wire/endpoint.h"

/* ZMQ_CONFLATE cannot keep the newest of messages with two parts, so the queue is ours. */
enum { QUEUED = 256, QUEUED_BY_ZMQ = 64, DRAINED_AT_ONCE = 4096 };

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

static kn_status subscribe(void *context, const char *text, void **socket, kn_error *error) {
    kn_endpoint endpoint;
    KN_TRY(kn_endpoint_parse(text, false, &endpoint, error));
    KN_TRY(kn_socket_open(context, ZMQ_SUB, socket, error));
    kn_socket_set(*socket, ZMQ_RCVHWM, QUEUED_BY_ZMQ);
    zmq_setsockopt(*socket, ZMQ_SUBSCRIBE, "", 0);
    return kn_endpoint_connect(&endpoint, *socket, error);
}

kn_status kn_subscriptions_open(kn_subscriptions *all, void *context,
                                const kn_server_settings *settings, kn_log *log, kn_error *error) {
    *all = (kn_subscriptions){calloc(settings->subscribe_count + 1, sizeof *all->items), 0, log};
    if (!all->items)
        return KN_FAIL_MEMORY(error, "the subscriptions");
    while (all->count < settings->subscribe_count) {
        size_t i = all->count++;
        KN_TRY(subscribe(context, settings->subscribe[i], &all->items[i].socket, error));
    }
    return KN_OK;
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
           (self->end - self->oldest == QUEUED || self->bytes > MOST_QUEUED_BYTES ||
            now > self->queue[self->oldest % QUEUED].time + STALE_AFTER)) {
        remove_oldest(self);
        log->counts.dropped_pictures++;
        kn_log_trouble(log, KN_TROUBLE_DROPS, "a publisher is too fast",
                       "its oldest pictures are dropped");
    }
}

static void drain(kn_subscription *self, kn_log *log) {
    uint64_t now = kn_now();
    for (int i = 0; i < DRAINED_AT_ONCE; i++) {
        drop_excess(self, log, now);
        arrival *newest = &self->queue[self->end % QUEUED];
        if (!kn_message_receive(self->socket, &newest->message))
            return;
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
        drain(&all->items[i], all->log);
}

bool kn_subscriptions_serve(kn_subscriptions *all,
                            void (*handle)(void *context, kn_message *message), void *context) {
    bool has_more = false;
    for (kn_subscription *self = all->items; self < all->items + all->count; self++) {
        if (self->oldest == self->end)
            continue;
        drop_excess(self, all->log, kn_now());
        handle(context, &self->queue[self->oldest % QUEUED].message);
        remove_oldest(self);
        has_more |= self->oldest < self->end;
    }
    return has_more;
}
