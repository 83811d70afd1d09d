/* What a connected client says and hears. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/sized.h"
#include "net/client/connection.h"
#include "net/wire/json_text.h"

void kn_client_describe(const kn_client *client, kn_server_info *info, size_t size) {
    kn_sized_give(info, size, &client->info, sizeof client->info);
}

void kn_client_network(const kn_client *client, kn_network *network, size_t size) {
    kn_settings_give(network, size, &client->network, sizeof client->network);
}

void kn_client_id(const kn_client *client, uint64_t sequence, char id[KN_ID_SIZE]) {
    snprintf(id, KN_ID_SIZE, "%016" PRIx64 "-%" PRIu64, client->info.run, sequence);
}

const char *kn_client_class_name(const kn_client *client, uint32_t class_index) {
    return class_index < client->class_count ? client->classes[class_index] : NULL;
}

static kn_status check_connected(const kn_client *client, kn_error *error) {
    return client->is_connected ? KN_OK
                                : KN_FAIL(error, KN_ERR_ARGUMENT, "the client is not connected");
}

/* --- Sending --- */

static kn_status begin_payload(const kn_client *client, size_t count, size_t size,
                               zmq_msg_t *payload, kn_error *error) {
    KN_TRY(check_connected(client, error));
    if (count > KN_MAX_RECORDS || size > KN_MAX_MESSAGE)
        return KN_FAIL(error, KN_ERR_LIMIT,
                       "a message may hold %d records in %d bytes, not %zu in %zu", KN_MAX_RECORDS,
                       KN_MAX_MESSAGE, count, size);
    return zmq_msg_init_size(payload, size) == 0 ? KN_OK : KN_FAIL_MEMORY(error, "a message");
}

/* What does not shrink goes as it is. */
static void compress(kn_client *client, kn_wire_header *header, zmq_msg_t *payload) {
    kn_bytes *packed = &client->compressed;
    zmq_msg_t smaller;
    if (kn_wire_compress(kn_view_of(payload), packed, NULL) != KN_OK ||
        packed->size >= zmq_msg_size(payload) || zmq_msg_init_size(&smaller, packed->size) != 0)
        return;
    memcpy(zmq_msg_data(&smaller), packed->data, packed->size);
    zmq_msg_move(payload, &smaller);
    header->flags |= KN_WIRE_LZ4;
}

static void post_binary(kn_client *client, kn_wire_header header, zmq_msg_t *payload) {
    if (client->may_ask_warnings)
        header.flags |= KN_WIRE_WARNINGS;
    if (client->settings.lz4)
        compress(client, &header, payload);
    kn_client_post(client, &header, sizeof header, payload);
}

kn_status kn_client_send(kn_client *client, const uint8_t *frames, const uint64_t *tags,
                         size_t count, kn_error *error) {
    const kn_network *network = &client->network;
    bool raw = client->settings.raw || network->edges; /* their bits take more than the pixels */
    size_t frame_bytes = raw ? (size_t)network->width * network->height : kn_packed_bytes(network);
    size_t tag_bytes = count * sizeof *tags;
    zmq_msg_t payload;
    KN_TRY(begin_payload(client, count, tag_bytes + count * frame_bytes, &payload, error));
    uint8_t *bytes = zmq_msg_data(&payload);
    if (tags)
        memcpy(bytes, tags, tag_bytes);
    else
        memset(bytes, UINT8_MAX, tag_bytes); /* KN_NO_TAG */
    if (!raw)
        kn_pack(client->packer, frames, count, bytes + tag_bytes);
    else if (count > 0)
        memcpy(bytes + tag_bytes, frames, count * frame_bytes);
    kn_wire_header header =
        kn_wire_header_for(raw ? KN_WIRE_PIXELS : KN_WIRE_PACKED, count, client->info.run);
    header.width = (uint8_t)network->width;
    header.height = (uint8_t)network->height;
    post_binary(client, header, &payload);
    return KN_OK;
}

kn_status kn_client_reward(kn_client *client, const kn_reward *rewards, size_t count,
                           const char *const *labels, uint32_t label_count, kn_error *error) {
    size_t size = count * sizeof *rewards;
    for (uint32_t i = 0; i < label_count; i++)
        size += strlen(labels[i]) + 1;
    zmq_msg_t payload;
    KN_TRY(begin_payload(client, count, size, &payload, error));
    char *end = zmq_msg_data(&payload);
    if (count > 0)
        end = mempcpy(end, rewards, count * sizeof *rewards);
    for (uint32_t i = 0; i < label_count; i++)
        end = stpcpy(end, labels[i]) + 1;
    post_binary(client, kn_wire_header_for(KN_WIRE_REWARDS, count, client->info.run), &payload);
    return KN_OK;
}

/* Not json_dumps, which leaves a key out when it has no memory for it. Takes the object over. */
static void write_request(kn_client *client, json_t *object) {
    kn_json_add(kn_bytes_reset(&client->request), object);
}

static kn_status post_request(kn_client *client, const kn_view *payload, kn_error *error) {
    const kn_bytes *text = &client->request;
    if (text->failed)
        return KN_FAIL_MEMORY(error, "a request");
    zmq_msg_t part;
    if (payload) {
        KN_TRY(begin_payload(client, 0, payload->size, &part, error));
        memcpy(zmq_msg_data(&part), payload->data, payload->size);
    }
    kn_client_post(client, text->data, text->size, payload ? &part : NULL);
    return KN_OK;
}

kn_status kn_client_judge(kn_client *client, uint32_t credit, uint32_t wants_pictures,
                          kn_error *error) {
    KN_TRY(check_connected(client, error));
    json_t *request = json_pack("{ss sb sb sb sI}", "op", "judge", "binary", true, "open", true,
                                "pictures", wants_pictures != 0, "credit", (json_int_t)credit);
    if (client->settings.unsure_below > 0 &&
        json_object_set_new(request, "unsure_below", json_real(client->settings.unsure_below))) {
        json_decref(request);
        return KN_FAIL_MEMORY(error, "a request");
    }
    write_request(client, request);
    return post_request(client, NULL, error);
}

/* --- Receiving --- */

static kn_status refuse_reply(const kn_client *client, kn_error *error) {
    return KN_FAIL(error, KN_ERR_FORMAT, "a reply from %s breaks the protocol",
                   client->endpoint.text);
}

/* The records are copied, since libzmq does not align a part. */
static kn_status read_answers(kn_client *client, const kn_wire_header *header, kn_view payload,
                              kn_event *event, kn_error *error) {
    size_t size = event->count * sizeof(kn_answer);
    size_t pixels = event->count * header->width * header->height;
    if (pixels &&
        (header->width != client->network.width || header->height != client->network.height))
        return refuse_reply(client, error);
    KN_TRY(kn_wire_open_payload(header, size + pixels, KN_MOST_NAME_BYTES, &payload,
                                &client->compressed, error));
    KN_TRY(kn_wire_read_names(payload, size + pixels, &client->names, error));
    kn_answer *answers = kn_bytes_extend(kn_bytes_reset(&client->records), size);
    if (!answers)
        return KN_FAIL_MEMORY(error, "the answers");
    memcpy(answers, payload.data, size);
    for (size_t i = 0; i < event->count; i++)
        if (answers[i].class_index >= client->names.count ||
            !(answers[i].confidence >= 0 && answers[i].confidence <= 1))
            return refuse_reply(client, error);
    for (uint32_t i = 0; i < client->names.count; i++) /* the server may rename or remove one */
        if (i >= client->class_count || strcmp(client->classes[i], client->names.items[i]) != 0)
            kn_client_keep_class(client, i, client->names.items[i]);
    client->class_count = client->names.count;
    event->kind = header->kind == KN_WIRE_ANSWERS ? KN_EVENT_ANSWERS : KN_EVENT_DELIVERY;
    event->answers = answers;
    event->pictures = pixels ? payload.data + size : NULL;
    event->class_names = client->names.items;
    event->classes = client->names.count;
    return KN_OK;
}

/* It may be shown on a terminal, so it gets no control characters. */
static const char *read_warning(kn_client *client, kn_view part) {
    size_t size = KN_MIN(part.size, sizeof client->warning - 1);
    for (size_t i = 0; i < size; i++)
        client->warning[i] = part.data[i] < ' ' ? '?' : (char)part.data[i];
    client->warning[size] = '\0';
    return client->warning;
}

static kn_status read_binary(kn_client *client, kn_event *event, kn_error *error) {
    kn_wire_header header;
    if (client->message.total == 3 && client->may_ask_warnings)
        event->warning = read_warning(client, kn_view_of(&client->message.parts[2]));
    else if (client->message.total != 2)
        return refuse_reply(client, error);
    KN_TRY(kn_wire_read_header(kn_view_of(client->message.parts), &header, error));
    kn_view payload = kn_view_of(&client->message.parts[1]);
    event->count = header.count;
    if (header.kind == KN_WIRE_ANSWERS || header.kind == KN_WIRE_DELIVERY)
        return read_answers(client, &header, payload, event, error);
    bool is_sound = header.kind == KN_WIRE_OUTCOMES && payload.size == header.count;
    for (size_t i = 0; is_sound && i < payload.size; i++)
        is_sound = payload.data[i] <= KN_UNKNOWN;
    event->kind = KN_EVENT_OUTCOMES;
    event->outcomes = payload.data;
    return is_sound ? KN_OK : refuse_reply(client, error);
}

/* Heartbeats and the replies to credit are no events. Nor is the refusal of a server that is
 * stopping: the loss of the connection follows it. */
static kn_status next_event(kn_client *client, kn_event *event, uint64_t deadline,
                            kn_error *error) {
    for (;;) {
        kn_status status = kn_client_next(client, deadline, error);
        event->kind = KN_EVENT_LOST;
        if (status != KN_OK)
            return status == KN_ERR_UNAVAILABLE ? KN_OK : status;
        if (!client->json)
            return read_binary(client, event, error);
        event->kind = KN_EVENT_ENDED;
        if (json_is_true(json_object_get(client->json, "ended")))
            return KN_OK;
        if (!json_is_true(json_object_get(client->json, "stopping")))
            KN_TRY(kn_client_refusal(client, error));
    }
}

kn_status kn_client_receive(kn_client *client, kn_event *event, size_t size, int timeout_ms,
                            kn_error *error) {
    kn_event ours = {0};
    KN_TRY(check_connected(client, error));
    KN_TRY(next_event(client, &ours, kn_deadline(timeout_ms), error));
    kn_sized_give(event, size, &ours, sizeof ours);
    return KN_OK;
}

/* A server that has too many clients refuses a request unread, and so without its ref. */
static bool is_reply_to(const json_t *reply, json_int_t ref) {
    const json_t *given = json_object_get(reply, "ref");
    return given ? json_integer_value(given) == ref : json_object_get(reply, "error") != NULL;
}

static kn_status await_reply(kn_client *client, json_int_t ref, uint64_t deadline,
                             kn_error *error) {
    kn_status status;
    do
        status = kn_client_next(client, deadline, error);
    while ((status == KN_AGAIN && kn_now() < deadline) ||
           (status == KN_OK && !is_reply_to(client->json, ref)));
    if (status == KN_ERR_UNAVAILABLE)
        return KN_FAIL(error, status, "the connection to %s was lost", client->endpoint.text);
    return status;
}

/* The request is an object that ends in its brace. Of two members "ref", the later counts. */
static void add_ref(kn_bytes *request, json_int_t ref) {
    if (request->failed)
        return;
    bool is_empty = --request->size == 1;
    kn_json_add_number(request, is_empty ? "\"ref\":" : ",\"ref\":", (uint64_t)ref);
    kn_bytes_add_text(request, "}");
}

static kn_status exchange(kn_client *client, const kn_view *payload, const char **reply,
                          int timeout_ms, kn_error *error) {
    KN_TRY(check_connected(client, error));
    json_int_t ref = (json_int_t)(kn_unique_number() >> 12 | 1);
    add_ref(&client->request, ref);
    KN_TRY(post_request(client, payload, error));
    KN_TRY(await_reply(client, ref, kn_deadline(timeout_ms), error));
    kn_view part = kn_view_of(client->message.parts);
    kn_bytes_add(kn_bytes_reset(&client->records), part.data, part.size);
    kn_bytes_add(&client->records, "", 1);
    *reply = (const char *)client->records.data;
    return client->records.failed ? KN_FAIL_MEMORY(error, "a reply") : KN_OK;
}

kn_status kn_client_ask(kn_client *client, const char *operation, const char **reply,
                        int timeout_ms, kn_error *error) {
    json_t *request = json_pack("{ss}", "op", operation);
    if (!request)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "the operation's name must be a UTF-8 string");
    write_request(client, request);
    KN_TRY(exchange(client, NULL, reply, timeout_ms, error));
    return kn_client_refusal(client, error);
}

kn_status kn_client_request(kn_client *client, const char *header, const void *payload, size_t size,
                            const char **reply, int timeout_ms, kn_error *error) {
    kn_view text = {(const uint8_t *)header, header ? strlen(header) : 0};
    json_t *request;
    if (kn_json_parse_tagged(text, "a request", &request, NULL) == KN_ERR_MEMORY)
        return KN_FAIL_MEMORY(error, "a request");
    bool is_object = json_is_object(request);
    json_decref(request);
    if (!is_object)
        return KN_FAIL(error, KN_ERR_ARGUMENT, "a request must be a JSON object");
    kn_json_add_compact(kn_bytes_reset(&client->request), text);
    return exchange(client, payload ? &(kn_view){payload, size} : NULL, reply, timeout_ms, error);
}
