/* What kind of request a message is, and whether it may be made. */
#include <string.h>

#include "net/server/server.h"
#include "net/wire/json.h"

typedef struct request {
    kn_asker asker;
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
        kn_ledger_keep_pictures(&server->ledger);
    if (!job->is_picture)
        return;
    const kn_box *boxes = job->note && job->note->has_boxes ? job->note->boxes : NULL;
    kn_scenes_offer(&server->scenes, &server->framer.picture,
                    &(kn_found){job->count, job->frames, boxes}, job->first);
}

static kn_status take_frames(kn_server *server, request *self, kn_error *error) {
    KN_TRY(check_parts(self, 2, "frames come in two parts, a header and the bytes", error));
    if (server->must_stop && !server->source)
        return KN_FAIL(error, KN_ENDED, "the server is stopping");
    if (server->source && (!self->asker.route || self->asker.route->connection >= 0))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "this server reads a source of its own, and takes only rewards");
    kn_job *job = kn_job_create(self->asker, &self->parts[1]);
    if (!job)
        return KN_FAIL_MEMORY(error, "a request");
    uint64_t start = kn_now();
    kn_status status = self->json ? kn_job_read_json(job, &server->framer, self->json, error)
                                  : kn_job_read_binary(job, &server->framer, &self->binary, error);
    if (status == KN_OK)
        status = kn_intake_add(server, job, error);
    if (status == KN_OK)
        keep_for_showing(server, job);
    else
        kn_job_free(job);
    server->meters.framing += kn_now() - start;
    return status;
}

static kn_status check_routed(const request *self, kn_error *error) {
    if (!self->asker.route)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a publisher may send only frames");
    return KN_OK;
}

static kn_status handle_binary(kn_server *server, request *self, kn_error *error) {
    kn_status status = kn_wire_read_header(kn_view_of(self->parts), &self->binary, error);
    if (self->binary.magic[0])
        self->asker.ref = self->binary.ref;
    KN_TRY(status);
    if (self->binary.kind == KN_WIRE_PIXELS || self->binary.kind == KN_WIRE_PACKED)
        return take_frames(server, self, error);
    if (self->binary.kind != KN_WIRE_REWARDS)
        return KN_FAIL(error, KN_ERR_FORMAT, "a request's kind is 1, 2 or 3, not %u",
                       self->binary.kind);
    KN_TRY(check_routed(self, error));
    KN_TRY(check_parts(self, 2, "binary rewards come in two parts", error));
    return kn_reward_binary(server, self->asker, &self->binary, kn_view_of(&self->parts[1]), error);
}

static kn_status parse_json(request *self, kn_error *error) {
    kn_view text = kn_view_of(self->parts);
    if (text.size > KN_MOST_HEADER_BYTES)
        return KN_FAIL(error, KN_ERR_LIMIT, "a JSON header may have %d bytes, not %zu",
                       KN_MOST_HEADER_BYTES, text.size);
    KN_TRY(kn_json_parse(text, "the first part", &self->json, error));
    if (!json_is_object(self->json))
        return KN_FAIL(error, KN_ERR_FORMAT, "the first part must be a JSON object");
    const json_t *ref = json_object_get(self->json, "ref");
    if (ref && (!json_is_integer(ref) || json_integer_value(ref) < 0))
        return KN_FAIL(error, KN_ERR_FORMAT, "ref must be a whole number, not negative");
    self->asker.ref = ref ? json_integer_value(ref) : KN_NO_REF;
    return KN_OK;
}

/* A REQ socket takes one reply for a request, and would lose the deliveries. */
static kn_status check_judge(const request *self, const json_t *op, kn_error *error) {
    if (!json_is_string(op) || strcmp(json_string_value(op), "judge") != 0)
        return KN_OK;
    const char *type = zmq_msg_gets(self->parts, "Socket-Type");
    if (type && strcmp(type, "REQ") == 0)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a judge needs a DEALER socket, not REQ");
    return KN_OK;
}

static kn_status handle_json(kn_server *server, request *self, kn_error *error) {
    KN_TRY(parse_json(self, error));
    const json_t *op = json_object_get(self->json, "op");
    if (!op)
        return take_frames(server, self, error);
    KN_TRY(check_routed(self, error));
    KN_TRY(check_parts(self, 1, "an op is one part", error));
    KN_TRY(check_judge(self, op, error));
    return kn_operate(server, self->asker, self->json, error);
}

static void handle(kn_server *server, request self) {
    bool is_binary = kn_wire_is_binary(kn_view_of(self.parts));
    if ((is_binary ? handle_binary : handle_json)(server, &self, &server->last_refusal) != KN_OK)
        kn_refuse(server, self.asker, &server->last_refusal);
    json_decref(self.json);
}

/* The client is told once, after the replies that it has yet to read. */
static bool ignore_if_clogged(kn_server *server, kn_asker asker) {
    kn_connection *connection = kn_door_connection(&server->door, asker.route);
    bool was_warned = connection->was_warned;
    if (!(connection->was_warned = kn_door_is_clogged(&server->door, asker.route)))
        return false;
    server->counts.dropped_requests++;
    if (was_warned)
        return true;
    kn_error *cause = &server->last_refusal;
    kn_error_write(cause, KN_ERR_LIMIT, 0,
                   "32 MiB of replies are unread: requests are dropped until some are read");
    kn_server_tell(server, KN_TROUBLE_UNREAD, "a client does not read", cause->message);
    kn_refuse(server, asker, cause);
    return true;
}

void kn_server_handle(kn_server *server, kn_letter *letter) {
    kn_asker asker = {&letter->route, KN_NO_REF};
    if (ignore_if_clogged(server, asker))
        return;
    if (kn_door_admit(&server->door, &letter->route)) {
        handle(server, (request){.asker = asker, .parts = letter->parts, .count = letter->count});
        return;
    }
    kn_error_write(&server->last_refusal, KN_ERR_LIMIT, 0,
                   "too many clients: the server's limit is %u", server->settings.clients);
    kn_refuse(server, asker, &server->last_refusal);
}

void kn_server_handle_published(kn_server *server, kn_message *message) {
    handle(server,
           (request){.asker = {NULL, KN_NO_REF}, .parts = message->parts, .count = message->total});
}
