#include "net/server/io/replies.h"

#include <errno.h>

#include "base/json.h"

void kn_replies_close(kn_replies *replies) {
    kn_bytes_free(&replies->text);
    kn_bytes_free(&replies->payload);
}

static kn_view view_of(const kn_bytes *bytes) {
    return (kn_view){bytes->data, bytes->size};
}

static bool send_parts(kn_replies *replies, const kn_route *route, const kn_view *parts,
                       size_t count, bool has_failed) {
    bool sent = has_failed ? kn_router_send_out_of_memory(replies->router, route)
                           : kn_router_send(replies->router, route, parts, count);
    replies->log->counts.dropped_replies += !sent;
    return sent;
}

bool kn_reply(kn_replies *replies, const kn_route *route, const kn_bytes *text,
              const kn_bytes *payload) {
    kn_view parts[] = {view_of(text), view_of(payload ? payload : text)};
    return send_parts(replies, route, parts, payload ? 2 : 1,
                      text->failed || (payload && payload->failed));
}

bool kn_reply_binary(kn_replies *replies, const kn_route *route, kn_wire_header header,
                     const kn_bytes *payload, const char *warning) {
    kn_view parts[] = {{(const uint8_t *)&header, sizeof header},
                       view_of(payload),
                       {(const uint8_t *)warning, warning ? strlen(warning) : 0}};
    return send_parts(replies, route, parts, warning ? 3 : 2, payload->failed);
}

bool kn_reply_json(kn_replies *replies, kn_requester requester, json_t *object) {
    kn_bytes *text = kn_bytes_reset(&replies->text);
    if (requester.ref != KN_NO_REF)
        json_object_set_new(object, "ref", json_integer(requester.ref));
    /* Jansson leaves out a member that it has no memory for. Each request starts with errno 0. */
    text->failed = errno == ENOMEM;
    kn_json_add(text, object);
    return kn_reply(replies, requester.route, text, NULL);
}

void kn_reply_written(kn_replies *replies, kn_requester requester) {
    if (requester.ref != KN_NO_REF)
        kn_json_add_number(&replies->text, ",\"ref\":", (uint64_t)requester.ref);
    kn_bytes_add_text(&replies->text, "}");
    kn_reply(replies, requester.route, &replies->text, NULL);
}

void kn_refuse(kn_replies *replies, kn_requester requester, const kn_error *cause) {
    replies->log->counts.errors++;
    if (!requester.route) {
        kn_log_trouble(replies->log, KN_TROUBLE_PUBLISHER, "a publisher's message was refused",
                       cause->message);
        return;
    }
    errno = 0;
    json_t *reply = json_pack("{so}", "error", kn_json_string(cause->message));
    if (cause->status == KN_ENDED)
        json_object_set_new(reply, "stopping", json_true());
    kn_reply_json(replies, requester, reply);
}
