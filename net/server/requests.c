#include "net/server/requests.h"

#include <string.h>

#include "net/server/cameras/operations.h"
#include "net/server/corrections.h"
#include "net/server/server.h"
#include "net/server/stats.h"
#include "net/wire/json_text.h"

enum { MOST_HEADER_BYTES = 1 << 20 };

static kn_status check_parts(const kn_parsed *self, size_t wanted, const char *what,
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

static kn_status check_frames(const kn_server *server, const kn_parsed *self, kn_error *error) {
    KN_TRY(check_parts(self, 2, "frames come in two parts, a header and the bytes", error));
    if (server->must_stop && !server->source)
        return KN_FAIL(error, KN_ENDED, "the server is stopping");
    if (server->source && (!self->requester.route || self->requester.route->connection >= 0))
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "this server reads a source of its own, and takes only rewards");
    return KN_OK;
}

kn_status kn_server_add_job(kn_server *server, kn_job *job, kn_error *error) {
    KN_TRY(kn_intake_add(&server->intake, job, error));
    if (job->wants_frames)
        kn_history_keep_pictures(&server->history);
    if (job->crop)
        kn_crops_keep(&server->crops, job->crop, job->first);
    job->crop = NULL;
    return KN_OK;
}

static kn_status take_frames(kn_server *server, kn_parsed *self, kn_error *error) {
    KN_TRY(check_frames(server, self, error));
    kn_job *job = kn_job_create(self->requester, &self->parts[1]);
    if (!job)
        return KN_FAIL_MEMORY(error, "a request");
    uint64_t start = kn_now();
    kn_status status = self->json ? kn_job_read_json(job, &server->reader, self->json,
                                                     kn_view_of(self->parts), error)
                                  : kn_job_read_binary(job, &server->reader, &self->binary, error);
    if (status == KN_OK)
        status = kn_server_add_job(server, job, error);
    if (status != KN_OK)
        kn_job_free(job);
    server->framing += kn_now() - start;
    return status;
}

static kn_status check_routed(const kn_parsed *self, kn_error *error) {
    if (!self->requester.route)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a publisher may send only frames");
    return KN_OK;
}

static kn_status parse_binary(kn_parsed *self, kn_error *error) {
    kn_status status = kn_wire_read_header(kn_view_of(self->parts), &self->binary, error);
    if (self->binary.magic[0])
        self->requester.ref = self->binary.ref;
    return status;
}

static kn_status reward_binary(kn_server *server, const kn_parsed *self, kn_error *error) {
    if (self->binary.kind != KN_WIRE_REWARDS)
        return KN_FAIL(error, KN_ERR_FORMAT, "a request's kind is 1, 2 or 3, not %u",
                       self->binary.kind);
    KN_TRY(check_routed(self, error));
    KN_TRY(check_parts(self, 2, "binary rewards come in two parts", error));
    KN_TRY(kn_verdicts_begin(&server->rewards.verdicts, self->requester, NULL, error));
    return kn_reward_binary(&server->rewards, self->requester, &self->binary,
                            kn_view_of(&self->parts[1]), error);
}

static kn_status parse_json(kn_parsed *self, kn_error *error) {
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

static kn_status give_reward(kn_server *server, const kn_parsed *self, kn_error *error) {
    if (kn_names_a_settled_reading(self->json))
        return kn_reward_settled(&server->cameras, self->requester, self->json, self->lesson,
                                 error);
    if (kn_names_a_reading(self->json))
        return kn_reward_reading(&server->rewards, self->requester, self->json, error);
    return kn_reward_json(&server->rewards, self->requester, self->json, error);
}

static kn_status reward(kn_server *server, const kn_parsed *self, kn_error *error) {
    kn_model *before = NULL;
    KN_TRY(kn_verdicts_begin(&server->rewards.verdicts, self->requester, self->json, error));
    if (json_is_true(json_object_get(self->json, "undoable")))
        KN_TRY(kn_undo_prepare(server, &before, error));
    kn_status status = give_reward(server, self, error);
    kn_undo_push(server, before);
    return status;
}

static kn_status take_name(kn_server *server, const kn_parsed *self, kn_error *error) {
    return kn_verdicts_name_connection(&server->rewards.verdicts, self->requester, self->json,
                                       error);
}

/* A REQ socket takes one reply for a request, and would lose the deliveries. */
static kn_status judge(kn_server *server, const kn_parsed *self, kn_error *error) {
    const char *type = zmq_msg_gets(self->parts, "Socket-Type");
    if (type && strcmp(type, "REQ") == 0)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a judge needs a DEALER socket, not REQ");
    KN_TRY(take_name(server, self, error));
    return kn_judges_attach(&server->judges, self->requester, self->json, error);
}

static kn_status leave(kn_server *server, const kn_parsed *self, kn_error *error) {
    (void)error;
    kn_judges_leave(&server->judges, self->requester);
    return KN_OK;
}

/* One that can be done is held until it is written, and never comes here. */
static kn_status refuse_save(kn_server *server, const kn_parsed *self, kn_error *error) {
    (void)server, (void)self;
    return KN_FAIL(error, KN_ERR_ARGUMENT, "this server has no model file to save to");
}

static kn_status watch(kn_server *server, const kn_parsed *self, kn_error *error) {
    (void)error;
    kn_watch(&server->watcher, self->requester, server->judges.count > 0);
    return KN_OK;
}

static kn_status cells(kn_server *server, const kn_parsed *self, kn_error *error) {
    return kn_show_cells(&server->watcher, self->requester, self->json, error);
}

static kn_status snapshot(kn_server *server, const kn_parsed *self, kn_error *error) {
    return kn_show_snapshot(&server->cameras, self->requester, self->json, error);
}

static kn_status history(kn_server *server, const kn_parsed *self, kn_error *error) {
    return kn_show_history(&server->cameras, self->requester, self->json, error);
}

static kn_status review(kn_server *server, const kn_parsed *self, kn_error *error) {
    (void)error;
    kn_show_review(&server->cameras, self->requester);
    return KN_OK;
}

/* One without `describe` or `edit` replies as it acts. */
static const struct operation {
    const char *name;
    kn_status (*act)(kn_server *server, const kn_parsed *self, kn_error *error);
    json_t *(*describe)(kn_server *server);
    kn_edit *edit;
} operations[] = {
    {"reward", .act = reward},
    {"judge", .act = judge},
    {"leave", .act = leave},
    {"save", .act = refuse_save},
    {"watch", .act = watch},
    {"cells", .act = cells},
    {"snapshot", .act = snapshot},
    {"history", .act = history},
    {"review", .act = review},
    {"hello", take_name, .describe = kn_describe_hello},
    {"stats", .describe = kn_describe_stats},
    {"ping", .describe = kn_describe_pong},
    {"undo", .edit = kn_edit_undo},
    {"checkpoints", .edit = kn_edit_list_checkpoints},
    {"rollback", .edit = kn_edit_roll_back},
    {"trust", .edit = kn_edit_trust},
    {"relearn", .edit = kn_edit_relearn},
    {"remove_class", .edit = kn_edit_remove_class},
    {"rename_class", .edit = kn_edit_rename_class},
};

static kn_status carry_out(kn_server *server, const kn_parsed *self, const struct operation *which,
                           kn_error *error) {
    json_t *reply = NULL;
    if (which->act)
        KN_TRY(which->act(server, self, error));
    if (which->edit)
        KN_TRY(which->edit(server, self->json, &reply, error));
    if (which->describe)
        reply = which->describe(server);
    if (which->edit || which->describe)
        kn_reply_json(&server->replies, self->requester, reply);
    return KN_OK;
}

static kn_status operate(kn_server *server, const kn_parsed *self, const char *name,
                         kn_error *error) {
    char known[256] = "", *end = known;
    for (size_t i = 0; name && i < KN_COUNT(operations); i++)
        if (strcmp(name, operations[i].name) == 0)
            return carry_out(server, self, &operations[i], error);
    for (size_t i = 0; i < KN_COUNT(operations); i++)
        end = stpcpy(stpcpy(end, i == 0                         ? ""
                                 : i + 1 < KN_COUNT(operations) ? ", "
                                                                : " and "),
                     operations[i].name);
    return KN_FAIL(error, KN_ERR_FORMAT, "unknown op '%.32s': there are %s", name ? name : "",
                   known);
}

/* --- Any request --- */

static const char *op_of(const kn_parsed *self) {
    return json_string_value(json_object_get(self->json, "op"));
}

kn_status kn_server_execute(kn_server *server, kn_parsed *self, kn_error *error) {
    if (kn_request_has_frames(self))
        return take_frames(server, self, error);
    if (!self->json)
        return reward_binary(server, self, error);
    KN_TRY(check_routed(self, error));
    KN_TRY(check_parts(self, 1, "a request with an \"op\" must have one part", error));
    return operate(server, self, op_of(self), error);
}

/* A request that will be refused waits for nothing but its turn. */
static kn_wait wait_of(kn_server *server, const kn_parsed *self) {
    if (!self->json)
        return KN_WAITS_ITS_TURN;
    if (self->shot || self->lesson)
        return KN_WAITS_FOR_WORKER;
    if (kn_request_has_frames(self))
        return check_frames(server, self, NULL) == KN_OK &&
                       kn_pixels_are_slow(&server->reader.pixels, self->json,
                                          kn_view_of(&self->parts[1]))
                   ? KN_WAITS_FOR_WORKER
                   : KN_WAITS_ITS_TURN;
    bool is_save = op_of(self) && strcmp(op_of(self), "save") == 0;
    return is_save && self->requester.route && self->count == 1 && server->checkpointer.path
               ? KN_WAITS_FOR_SAVE
               : KN_WAITS_ITS_TURN;
}

static kn_status prepare_camera_work(kn_server *server, kn_parsed *self, kn_error *error) {
    const kn_route *route = self->requester.route;
    if (kn_request_has_frames(self) && check_frames(server, self, NULL) == KN_OK)
        return kn_cameras_receive(&server->cameras, self->json, route && route->connection < 0,
                                  &self->shot, error);
    bool is_reward = op_of(self) && strcmp(op_of(self), "reward") == 0;
    if (!is_reward || !route || self->count != 1 || !kn_names_a_settled_reading(self->json))
        return KN_OK;
    KN_TRY(kn_verdicts_begin(&server->rewards.verdicts, self->requester, self->json, error));
    return kn_prepare_lesson(&server->cameras, self->json, &self->lesson, error);
}

static kn_status execute_or_hold(kn_server *server, kn_parsed *self, kn_error *error) {
    KN_TRY((kn_wire_is_binary(kn_view_of(self->parts)) ? parse_binary : parse_json)(self, error));
    if (self->json)
        KN_TRY(prepare_camera_work(server, self, error));
    kn_wait wait = wait_of(server, self);
    if (wait != KN_WAITS_ITS_TURN || kn_pending_queue_of(&server->pending, self->requester.route))
        return kn_pending_hold(&server->pending, self, wait, error);
    return kn_server_execute(server, self, error);
}

static void handle(kn_server *server, kn_parsed self) {
    kn_error cause;
    if (execute_or_hold(server, &self, &cause) != KN_OK)
        kn_refuse(&server->replies, self.requester, &cause);
    kn_parsed_free(&self);
}

/* The client is told once, after the replies that it has yet to read. */
bool kn_server_drops_request(kn_server *server, kn_requester requester) {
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
    kn_log_trouble(&server->log, KN_TROUBLE_UNREAD, "a client is not reading its replies",
                   cause.message);
    kn_refuse(&server->replies, requester, &cause);
    return true;
}

void kn_server_handle(kn_server *server, kn_request *received) {
    kn_requester requester = {&received->route, KN_NO_REF};
    if (kn_server_drops_request(server, requester))
        return;
    if (kn_router_admit(&server->router, &received->route)) {
        handle(server, (kn_parsed){requester, received->parts, .count = received->count});
        return;
    }
    kn_error cause;
    kn_error_write(&cause, KN_ERR_LIMIT, 0, "too many clients: the server's limit is %u",
                   server->settings.clients);
    kn_refuse(&server->replies, requester, &cause);
}

void kn_server_handle_published(void *server, kn_message *message) {
    handle(server, (kn_parsed){{NULL, KN_NO_REF}, message->parts, .count = message->total});
}
