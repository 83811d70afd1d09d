#include "net/server/requests.h"

#include <string.h>

#include "net/server/server.h"
#include "net/server/stats.h"
#include "net/wire/json_text.h"

enum { MOST_HEADER_BYTES = 1 << 20 };

typedef struct request {
    kn_requester requester;
    zmq_msg_t *parts;
    size_t count;
    kn_wire_header binary;
    json_t *json; /* NULL in the binary form */
} request;

static kn_status check_parts(const request *self, size_t wanted, const char *what,
                             kn_error *error) {
    if (self->count != wanted)
        return KN_FAIL(error, KN_ERR_FORMAT, "%s, but this message has %zu part%s", what,
                       self->count, self->count == 1 ? "" : "s");
    size_t size = zmq_msg_size(&self->parts[wanted - 1]);
    if (size > KN_MAX_MESSAGE)
        return KN_FAIL(error, KN_ERR_LIMIT, "a payload may have %d bytes, not %zu", KN_MAX_MESSAGE,
                       size);
    return KN_OK;
}

static void keep_for_showing(kn_server *server, const kn_job *job) {
    if (job->wants_frames)
        kn_history_keep_pictures(&server->history);
    if (!job->is_picture)
        return;
    const kn_box *boxes = job->annotation ? job->annotation->boxes : NULL;
    kn_previews_offer(&server->previews, &server->reader.pixels.picture,
                      &(kn_found){job->count, job->frames, boxes}, job->first);
}

static kn_status take_frames(kn_server *server, request *self, kn_error *error) {
    KN_TRY(check_parts(self, 2, "frames come in two parts, a header and the bytes", error));
    if (server->must_stop && !server->source)
        return KN_FAIL(error, KN_ENDED, "the server is stopping");
    if (server->source && (!self->requester.route || self->requester.route->connection >= 0))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "this server reads a source of its own, and takes only rewards");
    kn_job *job = kn_job_create(self->requester, &self->parts[1]);
    if (!job)
        return KN_FAIL_MEMORY(error, "a request");
    uint64_t start = kn_now();
    kn_status status = self->json ? kn_job_read_json(job, &server->reader, self->json,
                                                     kn_view_of(self->parts), error)
                                  : kn_job_read_binary(job, &server->reader, &self->binary, error);
    if (status == KN_OK)
        status = kn_intake_add(&server->intake, job, error);
    if (status == KN_OK)
        keep_for_showing(server, job);
    else
        kn_job_free(job);
    server->framing += kn_now() - start;
    return status;
}

static kn_status check_routed(const request *self, kn_error *error) {
    if (!self->requester.route)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a publisher may send only frames");
    return KN_OK;
}

static kn_status handle_binary(kn_server *server, request *self, kn_error *error) {
    kn_status status = kn_wire_read_header(kn_view_of(self->parts), &self->binary, error);
    if (self->binary.magic[0])
        self->requester.ref = self->binary.ref;
    KN_TRY(status);
    if (self->binary.kind == KN_WIRE_PIXELS || self->binary.kind == KN_WIRE_PACKED)
        return take_frames(server, self, error);
    if (self->binary.kind != KN_WIRE_REWARDS)
        return KN_FAIL(error, KN_ERR_FORMAT, "a request's kind is 1, 2 or 3, not %u",
                       self->binary.kind);
    KN_TRY(check_routed(self, error));
    KN_TRY(check_parts(self, 2, "binary rewards come in two parts", error));
    return kn_reward_binary(&server->rewards, self->requester, &self->binary,
                            kn_view_of(&self->parts[1]), error);
}

static kn_status parse_json(request *self, kn_error *error) {
    kn_view text = kn_view_of(self->parts);
    if (text.size > MOST_HEADER_BYTES)
        return KN_FAIL(error, KN_ERR_LIMIT, "a JSON header may have %d bytes, not %zu",
                       MOST_HEADER_BYTES, text.size);
    KN_TRY(kn_json_parse_tagged(text, "the first part", &self->json, error));
    if (!json_is_object(self->json))
        return KN_FAIL(error, KN_ERR_FORMAT, "the first part must be a JSON object");
    const json_t *ref = json_object_get(self->json, "ref");
    if (ref && (!json_is_integer(ref) || json_integer_value(ref) < 0))
        return KN_FAIL(error, KN_ERR_FORMAT, "ref must be a whole number, not negative");
    self->requester.ref = ref ? json_integer_value(ref) : KN_NO_REF;
    return KN_OK;
}

/* --- The requests that are one JSON object with an "op" --- */

static kn_status reward(kn_server *server, const request *self, kn_error *error) {
    return kn_reward_json(&server->rewards, self->requester, self->json, error);
}

/* A REQ socket takes one reply for a request, and would lose the deliveries. */
static kn_status judge(kn_server *server, const request *self, kn_error *error) {
    const char *type = zmq_msg_gets(self->parts, "Socket-Type");
    if (type && strcmp(type, "REQ") == 0)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a judge needs a DEALER socket, not REQ");
    return kn_judges_attach(&server->judges, self->requester, self->json, error);
}

static kn_status leave(kn_server *server, const request *self, kn_error *error) {
    (void)error;
    kn_judges_leave(&server->judges, self->requester);
    return KN_OK;
}

static kn_status save(kn_server *server, const request *self, kn_error *error) {
    (void)self;
    if (!server->checkpointer.path)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "this server saves no model");
    kn_server_await_checkpoint(server);
    return kn_checkpointer_save(&server->checkpointer, error);
}

static kn_status watch(kn_server *server, const request *self, kn_error *error) {
    (void)error;
    kn_watch(&server->watcher, self->requester, server->judges.count > 0);
    return KN_OK;
}

static kn_status cells(kn_server *server, const request *self, kn_error *error) {
    return kn_show_cells(&server->watcher, self->requester, self->json, error);
}

/* One without `describe` replies as it acts. */
static const struct operation {
    const char *name;
    kn_status (*act)(kn_server *server, const request *self, kn_error *error);
    json_t *(*describe)(kn_server *server);
} operations[] = {
    {"reward", reward, NULL},
    {"judge", judge, NULL},
    {"leave", leave, NULL},
    {"save", save, kn_describe_saved},
    {"watch", watch, NULL},
    {"cells", cells, NULL},
    {"hello", NULL, kn_describe_hello},
    {"stats", NULL, kn_describe_stats},
    {"ping", NULL, kn_describe_pong},
};

static kn_status operate(kn_server *server, const request *self, const char *name,
                         kn_error *error) {
    for (size_t i = 0; name && i < KN_COUNT(operations); i++) {
        if (strcmp(name, operations[i].name) != 0)
            continue;
        if (operations[i].act)
            KN_TRY(operations[i].act(server, self, error));
        if (operations[i].describe)
            kn_reply_json(&server->replies, self->requester, operations[i].describe(server));
        return KN_OK;
    }
    return KN_FAIL(error, KN_ERR_FORMAT,
                   "unknown op '%.32s': there are reward, judge, leave, save, watch, cells, hello, "
                   "stats and ping",
                   name ? name : "");
}

/* --- Any request --- */

static kn_status handle_json(kn_server *server, request *self, kn_error *error) {
    KN_TRY(parse_json(self, error));
    const json_t *op = json_object_get(self->json, "op");
    if (!op)
        return take_frames(server, self, error);
    KN_TRY(check_routed(self, error));
    KN_TRY(check_parts(self, 1, "an op is one part", error));
    return operate(server, self, json_string_value(op), error);
}

static void handle(kn_server *server, request self) {
    bool is_binary = kn_wire_is_binary(kn_view_of(self.parts));
    kn_error cause;
    if ((is_binary ? handle_binary : handle_json)(server, &self, &cause) != KN_OK)
        kn_refuse(&server->replies, self.requester, &cause);
    json_decref(self.json);
}

/* The client is told once, after the replies that it has yet to read. */
static bool ignore_if_backed_up(kn_server *server, kn_requester requester) {
    kn_connection *connection = kn_router_connection(&server->router, requester.route);
    bool was_warned = connection->was_warned;
    if (!(connection->was_warned = kn_router_is_backed_up(&server->router, requester.route)))
        return false;
    server->log.counts.dropped_requests++;
    if (was_warned)
        return true;
    kn_error cause;
    kn_error_write(&cause, KN_ERR_LIMIT, 0,
                   "too many replies are unread: requests are dropped until some are read");
    kn_log_trouble(&server->log, KN_TROUBLE_UNREAD, "a client does not read", cause.message);
    kn_refuse(&server->replies, requester, &cause);
    return true;
}

void kn_server_handle(kn_server *server, kn_request *received) {
    kn_requester requester = {&received->route, KN_NO_REF};
    if (ignore_if_backed_up(server, requester))
        return;
    if (kn_router_admit(&server->router, &received->route)) {
        handle(server, (request){requester, received->parts, .count = received->count});
        return;
    }
    kn_error cause;
    kn_error_write(&cause, KN_ERR_LIMIT, 0, "too many clients: the server's limit is %u",
                   server->settings.clients);
    kn_refuse(&server->replies, requester, &cause);
}

void kn_server_handle_published(void *server, kn_message *message) {
    handle(server, (request){{NULL, KN_NO_REF}, message->parts, .count = message->total});
}
