/* Writing replies. Answers are written by hand, since one goes with every frame. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "net/server/server.h"
#include "net/wire/base64.h"

kn_status kn_classes_refresh(kn_server *server, kn_error *error) {
    kn_class_texts *classes = &server->classes;
    for (const char *name; (name = kn_pipeline_class_name(server->pipeline, classes->count));) {
        json_t *string = json_string(name);
        char *quoted = json_dumps(string, JSON_ENCODE_ANY);
        json_decref(string);
        classes->quoted[classes->count++] = quoted;
        kn_wire_add_name(&classes->names, name);
        if (!quoted || classes->names.failed) {
            (void)KN_FAIL_MEMORY(&server->failure, "the classes' names");
            return kn_error_copy(error, &server->failure);
        }
    }
    return KN_OK;
}

void kn_classes_free(kn_class_texts *classes) {
    for (uint32_t i = 0; i < classes->count; i++)
        free(classes->quoted[i]);
    kn_bytes_free(&classes->names);
}

static kn_view view_of(const kn_bytes *bytes) {
    return (kn_view){bytes->data, bytes->size};
}

static bool send_parts(kn_server *server, const kn_route *route, kn_view header,
                       const kn_bytes *payload) {
    kn_view second = payload ? view_of(payload) : header;
    bool sent = kn_door_send(&server->door, route, header, payload ? &second : NULL);
    server->counts.dropped_replies += !sent;
    return sent;
}

static bool send_out_of_memory(kn_server *server, const kn_route *route) {
    static const uint8_t text[] = "{\"error\":\"out of memory for the reply\"}";
    return send_parts(server, route, (kn_view){text, sizeof text - 1}, NULL);
}

bool kn_reply(kn_server *server, const kn_route *route, const kn_bytes *text,
              const kn_bytes *payload) {
    if (text->failed || (payload && payload->failed))
        return send_out_of_memory(server, route);
    return send_parts(server, route, view_of(text), payload);
}

bool kn_reply_binary(kn_server *server, const kn_route *route, kn_wire_header header,
                     const kn_bytes *payload) {
    if (payload->failed)
        return send_out_of_memory(server, route);
    return send_parts(server, route, (kn_view){(const uint8_t *)&header, sizeof header}, payload);
}

static int add_dumped(const char *data, size_t size, void *text) {
    kn_bytes_add(text, data, size);
    return 0;
}

bool kn_reply_json(kn_server *server, kn_asker asker, json_t *object) {
    kn_bytes *text = kn_bytes_reset(&server->text);
    if (asker.ref != KN_NO_REF)
        json_object_set_new(object, "ref", json_integer(asker.ref));
    /* Jansson leaves out a member that it has no memory for. Each request starts with errno 0. */
    if (errno == ENOMEM || json_dump_callback(object, add_dumped, text, JSON_COMPACT) != 0)
        text->failed = true;
    json_decref(object);
    return kn_reply(server, asker.route, text, NULL);
}

/* A message may quote a client's bytes, or cut a character in two. */
static json_t *string_of(const kn_error *cause) {
    json_t *string = json_string(cause->message);
    if (string)
        return string;
    kn_error ascii = *cause;
    for (char *at = ascii.message; *at; at++)
        if (*at & 0x80)
            *at = '?';
    return json_string(ascii.message);
}

void kn_refuse(kn_server *server, kn_asker asker, const kn_error *cause) {
    server->counts.errors++;
    if (!asker.route) {
        kn_server_tell(server, KN_TROUBLE_FEED, "a publisher's message was refused",
                       cause->message);
        return;
    }
    errno = 0;
    json_t *reply = json_pack("{so}", "error", string_of(cause));
    if (cause->status == KN_ENDED)
        json_object_set_new(reply, "stopping", json_true());
    kn_reply_json(server, asker, reply);
}

void kn_write_field(kn_bytes *text, const char *before, uint64_t number) {
    kn_bytes_add_text(text, before);
    kn_bytes_add_number(text, number);
}

static void write_confidence(kn_bytes *text, float confidence) {
    unsigned thousandths = (unsigned)(confidence * 1000 + 0.5F);
    kn_write_field(text, ",\"confidence\":", thousandths / 1000);
    kn_write_field(text, ".", thousandths / 100 % 10);
    kn_write_field(text, "", thousandths / 10 % 10);
    kn_write_field(text, "", thousandths % 10);
}

static void write_box(kn_bytes *text, const kn_box *box) {
    kn_write_field(text, ",\"box\":[", box->x);
    kn_write_field(text, ",", box->y);
    kn_write_field(text, ",", box->width);
    kn_write_field(text, ",", box->height);
    kn_write_field(text, "],\"row\":", box->row);
}

void kn_write_answer(const kn_server *server, kn_bytes *text, const kn_answer *answer,
                     const kn_box *box, const uint8_t *frame) {
    const kn_note *note = kn_ledger_at(&server->ledger, answer->sequence)->note;
    char id[KN_ID_SIZE];
    kn_pipeline_id(server->pipeline, answer->sequence, id);
    kn_bytes_add_text(text, "{\"id\":\"");
    kn_bytes_add_text(text, id);
    kn_bytes_add_text(text, "\",\"answer\":");
    kn_bytes_add_text(text, server->classes.quoted[answer->class_index]);
    write_confidence(text, answer->confidence);
    if (note && note->tag) {
        kn_bytes_add_text(text, ",\"tag\":");
        kn_bytes_add_text(text, note->tag);
    } else if (answer->tag != KN_NO_TAG) {
        kn_write_field(text, ",\"tag\":", answer->tag);
    }
    if (box || (note && note->has_boxes))
        write_box(text, box ? box : &note->boxes[answer->sequence - note->first]);
    if (frame)
        kn_base64_write(text, ",\"frame\":", frame,
                        (size_t)server->ledger.width * server->ledger.height);
    kn_bytes_add_text(text, "}");
}

static void write_answers(const kn_server *server, kn_bytes *text, const kn_answer *answers,
                          size_t count, bool with_frames) {
    uint8_t frame[KN_MAX_SIDE * KN_MAX_SIDE];
    uint64_t first_shown = with_frames ? kn_ledger_oldest(&server->ledger, true) : UINT64_MAX;
    kn_bytes_add_text(text, "{\"answers\":[");
    for (size_t i = 0; i < count; i++) {
        kn_bytes_add_text(text, i ? "," : "");
        bool is_shown = answers[i].sequence >= first_shown;
        if (is_shown)
            kn_ledger_picture(&server->ledger, answers[i].sequence, frame);
        kn_write_answer(server, text, &answers[i], NULL, is_shown ? frame : NULL);
    }
    kn_bytes_add_text(text, "]");
}

void kn_write_answers(const kn_server *server, kn_bytes *text, const kn_answer *answers,
                      size_t count) {
    write_answers(server, text, answers, count, false);
}

void kn_reply_written(kn_server *server, kn_asker asker) {
    if (asker.ref != KN_NO_REF)
        kn_write_field(&server->text, ",\"ref\":", (uint64_t)asker.ref);
    kn_bytes_add_text(&server->text, "}");
    kn_reply(server, asker.route, &server->text, NULL);
}

void kn_reply_answers(kn_server *server, const kn_job *job) {
    kn_bytes *payload = kn_bytes_reset(&server->payload), *text = kn_bytes_reset(&server->text);
    kn_answer *answers = kn_bytes_extend(payload, job->count * sizeof *answers);
    if (!answers) {
        send_out_of_memory(server, job->asker.route);
        return;
    }
    for (size_t i = 0; i < job->count; i++)
        answers[i] = kn_ledger_recall(&server->ledger, job->first + i);
    if (job->is_binary) {
        kn_wire_header header = kn_wire_header_for(KN_WIRE_ANSWERS, job->count, server->framer.run);
        header.ref = (uint32_t)job->asker.ref;
        kn_bytes_add(payload, server->classes.names.data, server->classes.names.size);
        kn_reply_binary(server, job->asker.route, header, payload);
        return;
    }
    write_answers(server, text, answers, job->count, job->wants_frames);
    kn_reply_written(server, job->asker);
}
