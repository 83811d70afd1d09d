/* Attached judges. Each is a cursor into the ledger, so a slow one costs no memory. */
#include <string.h>

#include "net/server/server.h"

enum { USUAL_CREDIT = 1, MOST_CREDIT = 1 << 24, MOST_DELIVERED = 4096 };

#define BEAT_EVERY KN_SECOND

static kn_attached *find_judge(kn_server *server, const kn_route *route) {
    for (uint32_t i = 0; i < server->judge_count; i++)
        if (kn_route_equals(&server->judges[i].route, route))
            return &server->judges[i];
    return NULL;
}

static void detach(kn_server *server, kn_attached *judge) {
    *judge = server->judges[--server->judge_count];
}

static bool is_set(const json_t *request, const char *key) {
    return json_is_true(json_object_get(request, key));
}

static kn_attached new_judge(kn_server *server, const kn_route *route, const json_t *request) {
    kn_ledger *ledger = &server->ledger;
    kn_attached judge = {.route = *route,
                         .cursor = ledger->answered,
                         .attached_at = ledger->answered,
                         .spoken_to_at = kn_now(),
                         .is_binary = is_set(request, "binary"),
                         .wants_pictures = is_set(request, "pictures")};
    if (judge.wants_pictures)
        kn_ledger_keep_pictures(ledger);
    if (server->mode == KN_MODE_EXACT || is_set(request, "open"))
        judge.cursor = KN_MAX(ledger->judged, kn_ledger_oldest(ledger, judge.wants_pictures));
    return judge;
}

kn_status kn_judges_attach(kn_server *server, kn_asker asker, const json_t *request,
                           kn_error *error) {
    const json_t *given = json_object_get(request, "credit");
    json_int_t credit = given ? json_integer_value(given) : USUAL_CREDIT;
    if ((given && !json_is_integer(given)) || credit < 0 || credit > MOST_CREDIT)
        return KN_FAIL(error, KN_ERR_LIMIT, "credit must be a whole number from 0 to %d",
                       MOST_CREDIT);
    kn_attached *judge = find_judge(server, asker.route);
    bool is_new = !judge;
    if (is_new && server->judge_count == KN_MAX_JUDGES)
        return KN_FAIL(error, KN_ERR_LIMIT, "%d judges are attached, which is the limit",
                       KN_MAX_JUDGES);
    if (is_new) {
        judge = &server->judges[server->judge_count++];
        *judge = new_judge(server, asker.route, request);
        server->has_had_judge = true;
        server->progress_at = kn_now();
    }
    judge->route = *asker.route;
    judge->credit = KN_MIN(judge->credit + (uint64_t)credit, MOST_CREDIT);
    kn_reply_json(server, asker,
                  json_pack("{sb sI sI}", "new", is_new, "credit", (json_int_t)judge->credit,
                            "missed", (json_int_t)judge->missed));
    kn_judges_deliver(server);
    return KN_OK;
}

kn_status kn_judges_leave(kn_server *server, kn_asker asker, const json_t *request,
                          kn_error *error) {
    (void)request;
    (void)error;
    kn_attached *judge = find_judge(server, asker.route);
    if (judge)
        detach(server, judge);
    kn_reply_json(server, asker, json_pack("{sb}", "left", judge != NULL));
    return KN_OK;
}

static size_t gather(kn_server *server, kn_attached *judge, kn_answer *answers, size_t most) {
    const kn_ledger *ledger = &server->ledger;
    uint64_t oldest = kn_ledger_oldest(ledger, judge->wants_pictures);
    if (judge->cursor < oldest) {
        judge->missed += oldest - judge->cursor;
        server->counts.missed += oldest - judge->cursor;
        judge->cursor = oldest;
    }
    size_t count = 0;
    for (; count < most && judge->cursor < ledger->answered; judge->cursor++)
        if (judge->cursor >= judge->attached_at || !kn_ledger_at(ledger, judge->cursor)->is_judged)
            answers[count++] = kn_ledger_recall(ledger, judge->cursor);
    return count;
}

static void add_pictures(const kn_ledger *ledger, const kn_answer *answers, size_t count,
                         kn_bytes *payload) {
    size_t pixels = (size_t)ledger->width * ledger->height;
    uint8_t *pictures = kn_bytes_extend(payload, count * pixels);
    for (size_t i = 0; pictures && i < count; i++)
        kn_ledger_picture(ledger, answers[i].sequence, pictures + i * pixels);
}

static bool send_binary(kn_server *server, const kn_attached *judge, const kn_answer *answers,
                        size_t count) {
    kn_bytes *payload = kn_bytes_reset(&server->payload);
    kn_wire_header header = kn_wire_header_for(KN_WIRE_DELIVERY, count, server->framer.run);
    kn_bytes_add(payload, answers, count * sizeof *answers);
    if (judge->wants_pictures) {
        header.width = (uint8_t)server->ledger.width;
        header.height = (uint8_t)server->ledger.height;
        add_pictures(&server->ledger, answers, count, payload);
    }
    kn_bytes_add(payload, server->classes.names.data, server->classes.names.size);
    return kn_reply_binary(server, &judge->route, header, payload);
}

static bool send_json(kn_server *server, const kn_attached *judge, const kn_answer *answers,
                      size_t count) {
    kn_bytes *text = kn_bytes_reset(&server->text), *pictures = NULL;
    kn_write_answers(server, text, answers, count);
    if (judge->wants_pictures) {
        pictures = kn_bytes_reset(&server->payload);
        add_pictures(&server->ledger, answers, count, pictures);
        kn_bytes_add_text(text, ",\"dtype\":\"uint8\",\"shape\":[");
        kn_bytes_add_number(text, count);
        kn_bytes_add_text(text, ",");
        kn_bytes_add_number(text, server->ledger.height);
        kn_bytes_add_text(text, ",");
        kn_bytes_add_number(text, server->ledger.width);
        kn_bytes_add_text(text, "]");
    }
    kn_bytes_add_text(text, "}");
    return kn_reply(server, &judge->route, text, pictures);
}

/* False if the judge has gone. */
static bool deliver(kn_server *server, kn_attached *judge) {
    while (judge->credit && judge->cursor < server->ledger.answered &&
           !kn_door_is_clogged(&server->door, &judge->route)) {
        size_t most = KN_MIN(judge->credit, MOST_DELIVERED);
        kn_answer *answers =
            kn_bytes_extend(kn_bytes_reset(&server->unpacked), most * sizeof *answers);
        size_t count = answers ? gather(server, judge, answers, most) : 0;
        if (count == 0)
            break;
        judge->credit -= count;
        judge->spoken_to_at = kn_now();
        if (!(judge->is_binary ? send_binary : send_json)(server, judge, answers, count))
            return false;
    }
    return true;
}

void kn_judges_deliver(kn_server *server) {
    for (uint32_t i = server->judge_count; i-- > 0;)
        if (!deliver(server, &server->judges[i]))
            detach(server, &server->judges[i]);
}

static bool say(kn_server *server, const kn_attached *judge, const char *text) {
    return kn_door_send(&server->door, &judge->route,
                        (kn_view){(const uint8_t *)text, strlen(text)}, NULL);
}

/* The judge learns that the server lives, and the server that the judge's connection does. */
void kn_judges_beat(kn_server *server, uint64_t now) {
    for (uint32_t i = server->judge_count; i-- > 0;) {
        kn_attached *judge = &server->judges[i];
        if (now < judge->spoken_to_at + BEAT_EVERY ||
            kn_door_is_clogged(&server->door, &judge->route))
            continue;
        judge->spoken_to_at = now;
        if (!say(server, judge, "{\"answers\":[]}"))
            detach(server, judge);
    }
}

bool kn_judges_have_all(const kn_server *server) {
    for (uint32_t i = 0; i < server->judge_count; i++)
        if (server->judges[i].cursor < server->ledger.answered)
            return false;
    return true;
}

void kn_judges_dismiss(kn_server *server) {
    while (server->judge_count > 0)
        say(server, &server->judges[--server->judge_count], "{\"answers\":[],\"ended\":true}");
}
