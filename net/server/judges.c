#include "net/server/judges.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "pipeline/core/internal.h"

enum { USUAL_CREDIT = 1, MOST_CREDIT = 1 << 24, MOST_DELIVERED = 4096 };

#define BEAT_EVERY KN_SECOND

static kn_attached_judge *find_judge(kn_judges *all, const kn_route *route) {
    for (uint32_t i = 0; i < all->count; i++)
        if (kn_route_equals(&all->items[i].route, route))
            return &all->items[i];
    return NULL;
}

static void detach(kn_judges *all, kn_attached_judge *judge) {
    *judge = all->items[--all->count];
}

static bool is_set(const json_t *request, const char *key) {
    return json_is_true(json_object_get(request, key));
}

static kn_attached_judge new_judge(kn_judges *all, const kn_route *route, const json_t *request) {
    kn_history *history = all->history;
    kn_attached_judge judge = {.route = *route,
                               .cursor = history->answered,
                               .attached_at = history->answered,
                               .spoken_to_at = kn_now(),
                               .unsure_below = INFINITY,
                               .is_binary = is_set(request, "binary"),
                               .wants_pictures = is_set(request, "pictures")};
    if (judge.wants_pictures)
        kn_history_keep_pictures(history);
    if (kn_pipeline_mode(all->pipeline)->waits_for_rewards || is_set(request, "open"))
        judge.cursor = KN_MAX(kn_pipeline_backlog(all->pipeline).oldest,
                              kn_history_oldest(history, judge.wants_pictures));
    return judge;
}

static kn_status check_bound(const kn_judges *all, const json_t *bound, kn_error *error) {
    if (!(json_number_value(bound) > 0 && json_number_value(bound) <= 1))
        return KN_FAIL(error, KN_ERR_LIMIT, "unsure_below must be a number over 0, up to 1");
    if (kn_pipeline_mode(all->pipeline)->waits_for_rewards &&
        !kn_pipeline_settings_of(all->pipeline)->reward_wait_ms)
        return KN_FAIL(error, KN_ERR_ARGUMENT,
                       "in exact mode the confident answers need rewards too: give the server "
                       "--default-reward, or use live mode");
    return KN_OK;
}

kn_status kn_judges_attach(kn_judges *all, kn_requester requester, const json_t *request,
                           kn_error *error) {
    const json_t *given = json_object_get(request, "credit");
    json_int_t credit = given ? json_integer_value(given) : USUAL_CREDIT;
    if ((given && !json_is_integer(given)) || credit < 0 || credit > MOST_CREDIT)
        return KN_FAIL(error, KN_ERR_LIMIT, "credit must be a whole number from 0 to %d",
                       MOST_CREDIT);
    const json_t *bound = json_object_get(request, "unsure_below");
    if (bound)
        KN_TRY(check_bound(all, bound, error));
    kn_attached_judge *judge = find_judge(all, requester.route);
    bool is_new = !judge;
    if (is_new && all->count == KN_MAX_JUDGES)
        return KN_FAIL(error, KN_ERR_LIMIT, "%d judges are attached, which is the limit",
                       KN_MAX_JUDGES);
    if (is_new) {
        judge = &all->items[all->count++];
        *judge = new_judge(all, requester.route, request);
        all->arrivals++;
    }
    judge->route = *requester.route;
    if (bound)
        judge->unsure_below = json_number_value(bound);
    judge->credit = KN_MIN(judge->credit + (uint64_t)credit, MOST_CREDIT);
    kn_reply_json(all->replies, requester,
                  json_pack("{sb sI sI}", "new", is_new, "credit", (json_int_t)judge->credit,
                            "missed", (json_int_t)judge->missed));
    kn_judges_deliver(all);
    return KN_OK;
}

void kn_judges_leave(kn_judges *all, kn_requester requester) {
    kn_attached_judge *judge = find_judge(all, requester.route);
    if (judge)
        detach(all, judge);
    kn_reply_json(all->replies, requester, json_pack("{sb}", "left", judge != NULL));
}

static size_t gather(kn_judges *all, kn_attached_judge *judge, kn_answer *answers, size_t most) {
    const kn_history *history = all->history;
    uint64_t oldest = kn_history_oldest(history, judge->wants_pictures);
    if (judge->cursor < oldest) {
        judge->missed += oldest - judge->cursor;
        all->replies->log->counts.missed += oldest - judge->cursor;
        judge->cursor = oldest;
    }
    size_t count = 0;
    for (; count < most && judge->cursor < history->answered; judge->cursor++)
        if (kn_history_at(history, judge->cursor)->confidence < judge->unsure_below &&
            (judge->cursor >= judge->attached_at ||
             kn_pipeline_judgement(all->pipeline, judge->cursor) == KN_UNJUDGED))
            answers[count++] = kn_history_recall(history, judge->cursor);
    return count;
}

static void add_pictures(const kn_history *history, const kn_answer *answers, size_t count,
                         kn_bytes *payload) {
    size_t pixels = (size_t)history->width * history->height;
    uint8_t *pictures = kn_bytes_extend(payload, count * pixels);
    for (size_t i = 0; pictures && i < count; i++)
        kn_history_picture(history, answers[i].sequence, pictures + i * pixels);
}

static bool send_binary(kn_judges *all, const kn_attached_judge *judge, const kn_answer *answers,
                        size_t count) {
    kn_bytes *payload = kn_bytes_reset(&all->replies->payload);
    kn_wire_header header = kn_wire_header_for(KN_WIRE_DELIVERY, count, all->replies->run);
    kn_bytes_add(payload, answers, count * sizeof *answers);
    if (judge->wants_pictures) {
        header.width = (uint8_t)all->history->width;
        header.height = (uint8_t)all->history->height;
        add_pictures(all->history, answers, count, payload);
    }
    kn_write_class_names(all->writer, payload);
    return kn_reply_binary(all->replies, &judge->route, header, payload, NULL);
}

static bool send_json(kn_judges *all, const kn_attached_judge *judge, const kn_answer *answers,
                      size_t count) {
    kn_bytes *text = kn_bytes_reset(&all->replies->text), *pictures = NULL;
    kn_write_answers(all->writer, text, answers, count, NULL);
    if (judge->wants_pictures) {
        pictures = kn_bytes_reset(&all->replies->payload);
        add_pictures(all->history, answers, count, pictures);
        kn_json_add_members(text, json_pack("{ss s[iii]}", "dtype", "uint8", "shape", (int)count,
                                            (int)all->history->height, (int)all->history->width));
    }
    kn_bytes_add_text(text, "}");
    return kn_reply(all->replies, &judge->route, text, pictures);
}

/* False if the judge has gone. */
static bool deliver(kn_judges *all, kn_attached_judge *judge) {
    while (judge->credit && judge->cursor < all->history->answered &&
           !kn_router_is_backed_up(all->replies->router, &judge->route)) {
        size_t most = KN_MIN(judge->credit, MOST_DELIVERED);
        kn_answer *answers =
            kn_bytes_extend(kn_bytes_reset(&all->gathered), most * sizeof *answers);
        size_t count = answers ? gather(all, judge, answers, most) : 0;
        if (count == 0)
            break;
        judge->credit -= count;
        judge->spoken_to_at = kn_now();
        if (!(judge->is_binary ? send_binary : send_json)(all, judge, answers, count))
            return false;
    }
    return true;
}

void kn_judges_deliver(kn_judges *all) {
    for (uint32_t i = all->count; i-- > 0;)
        if (!deliver(all, &all->items[i]))
            detach(all, &all->items[i]);
}

static bool say(kn_judges *all, const kn_attached_judge *judge, const char *text) {
    return kn_router_send(all->replies->router, &judge->route,
                          &(kn_view){(const uint8_t *)text, strlen(text)}, 1);
}

/* The judge learns that the server lives, and the server that the judge's connection does. */
void kn_judges_beat(kn_judges *all, uint64_t now) {
    for (uint32_t i = all->count; i-- > 0;) {
        kn_attached_judge *judge = &all->items[i];
        if (now < judge->spoken_to_at + BEAT_EVERY ||
            kn_router_is_backed_up(all->replies->router, &judge->route))
            continue;
        judge->spoken_to_at = now;
        if (!say(all, judge, "{\"answers\":[]}"))
            detach(all, judge);
    }
}

bool kn_judges_have_all(const kn_judges *all) {
    for (uint32_t i = 0; i < all->count; i++)
        if (all->items[i].cursor < all->history->answered)
            return false;
    return true;
}

void kn_judges_dismiss(kn_judges *all) {
    while (all->count > 0)
        say(all, &all->items[--all->count], "{\"answers\":[],\"ended\":true}");
}

void kn_judges_close(kn_judges *all) {
    kn_bytes_free(&all->gathered);
}
