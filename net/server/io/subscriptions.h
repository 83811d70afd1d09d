/* The publishers that a server takes frames from. Of one that is too fast, the oldest are dropped.
 */
#ifndef KN_NET_SERVER_IO_SUBSCRIPTIONS_H
#define KN_NET_SERVER_IO_SUBSCRIPTIONS_H

#include "net/server/io/throttle.h"

typedef struct kn_subscription kn_subscription;

typedef struct kn_subscriptions {
    kn_subscription *items;
    size_t count;
    kn_throttle *throttle;
    kn_log *log;
} kn_subscriptions;

/* Close them after a failure too. */
kn_status kn_subscriptions_open(kn_subscriptions *all, void *context,
                                const kn_server_settings *settings, kn_throttle *throttle,
                                kn_log *log, kn_error *error);
void kn_subscriptions_close(kn_subscriptions *all);

/* Reports the publishers that are missing, have come or have gone. */
void kn_subscriptions_watch(kn_subscriptions *all);
size_t kn_subscriptions_connected(const kn_subscriptions *all);

/* Fills one item for each, and says how many. */
size_t kn_subscriptions_poll_items(const kn_subscriptions *all, zmq_pollitem_t *items);

/* Takes in all that the publishers have sent. */
void kn_subscriptions_drain(kn_subscriptions *all);

/* Hands on one message of each publisher's. True if any has more. */
bool kn_subscriptions_serve(kn_subscriptions *all,
                            void (*handle)(void *context, kn_message *message), void *context);

#endif
