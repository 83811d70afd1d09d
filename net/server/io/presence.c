#include "net/server/io/presence.h"

#include "base/system.h"
#include "net/wire/socket.h"

#define WORTH_TELLING KN_SECOND

kn_status kn_presence_open(kn_presence *self, void *context, void *socket,
                           const kn_endpoint *endpoint, kn_error *error) {
    *self = (kn_presence){.endpoint = *endpoint, .tell_at = kn_now() + WORTH_TELLING};
    return kn_monitor_open(context, socket, ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED,
                           &self->monitor, error);
}

void kn_presence_close(kn_presence *self, void *socket) {
    kn_monitor_close(socket, &self->monitor);
}

static void tell(const kn_presence *self, const kn_log *log, const char *before,
                 const char *after) {
    char text[sizeof self->endpoint.text + 160];
    snprintf(text, sizeof text, "%s %s%s", before, self->endpoint.text, after);
    kn_log_say(log, text);
}

static void take_arrival(kn_presence *self, const kn_log *log) {
    if (self->was_missed)
        tell(self, log, "a publisher has connected at", "");
    self->is_there = true;
    self->was_missed = self->has_met_other = false;
    self->tell_at = KN_NEVER;
}

/* Without a handshake before it, the peer was of another kind. */
static void take_departure(kn_presence *self, const kn_log *log) {
    if (self->is_there) {
        tell(self, log, "the publisher at", " has gone; waiting for it");
    } else if (!self->has_met_other) {
        tell(self, log, "no publisher at",
             ": the peer closes the connection, so it is not a PUB socket, or it requires keys");
        self->has_met_other = true;
    }
    self->is_there = false;
    self->was_missed = true;
    self->tell_at = KN_NEVER;
}

void kn_presence_watch(kn_presence *self, const kn_log *log) {
    uint16_t event;
    uint32_t value;
    while (kn_monitor_next(self->monitor, &event, &value))
        (event == ZMQ_EVENT_DISCONNECTED ? take_departure : take_arrival)(self, log);
    if (!self->monitor || kn_now() < self->tell_at)
        return;
    tell(self, log, "no publisher at", " yet; waiting for one");
    self->was_missed = true;
    self->tell_at = KN_NEVER;
}
