/* The operation `watch`: a glance at what the server is reading, which holds nothing up. */
#include <string.h>

#include "net/server/server.h"
#include "net/wire/base64.h"

enum { LATEST_FRAMES = 24 };

#define SCENE_LASTS (2 * KN_SECOND)

/* A source's tags come again in each pass, and a picture is read before it is sent. So this takes
 * the last frame with the tag, and makes sure of it by its pixels. */
static bool find_by_tag(const kn_server *server, const kn_scene *scene, uint64_t *first) {
    const kn_ledger *ledger = &server->ledger;
    uint8_t frame[KN_MAX_SIDE * KN_MAX_SIDE];
    for (*first = ledger->answered; *first > kn_ledger_oldest(ledger, true);) {
        if (kn_ledger_at(ledger, --*first)->tag != scene->first)
            continue;
        kn_ledger_picture(ledger, *first, frame);
        return memcmp(frame, scene->frames.data, (size_t)ledger->width * ledger->height) == 0;
    }
    return false;
}

/* Also gives the sequence of its first digit. */
static bool is_answered(const kn_server *server, const kn_scene *scene, uint64_t *first) {
    *first = server->source ? server->ledger.answered : scene->first;
    if (!scene->number || (server->source && scene->count && !find_by_tag(server, scene, first)))
        return false;
    return *first >= kn_ledger_oldest(&server->ledger, false) &&
           *first + scene->count <= server->ledger.answered;
}

/* Frames that came after an old picture are the better news. */
static bool is_current(const kn_server *server, const kn_scene *scene, uint64_t *first) {
    return is_answered(server, scene, first) && (kn_now() < scene->seen_at + SCENE_LASTS ||
                                                 *first + scene->count == server->ledger.answered);
}

static void write_scene(const kn_server *server, kn_bytes *text, const kn_scene *scene,
                        uint64_t first) {
    const kn_box *boxes = scene->boxes.size ? (const kn_box *)scene->boxes.data : NULL;
    size_t frame_bytes = (size_t)server->ledger.width * server->ledger.height;
    for (size_t i = 0; i < scene->count; i++) {
        kn_answer answer = kn_ledger_recall(&server->ledger, first + i);
        kn_bytes_add_text(text, i ? "," : "");
        kn_write_answer(server, text, &answer, boxes ? &boxes[i] : NULL,
                        scene->frames.data + i * frame_bytes);
    }
    kn_write_field(text, "],\"picture\":{\"number\":", scene->number);
    kn_write_field(text, ",\"width\":", scene->width);
    kn_write_field(text, ",\"height\":", scene->height);
    kn_write_field(text, ",\"shape\":[", scene->shown_height);
    kn_write_field(text, ",", scene->shown_width);
    kn_base64_write(text, "],\"pixels\":", scene->pixels.data, scene->pixels.size);
    kn_bytes_add_text(text, "}");
}

static bool write_current_scene(kn_server *server, kn_bytes *text) {
    kn_scenes *scenes = &server->scenes;
    uint64_t first;
    bool is_newest = is_current(server, &scenes->newest, &first);
    bool is_held = !is_newest && is_current(server, &scenes->held, &first);
    if (is_newest || is_held)
        write_scene(server, text, is_newest ? &scenes->newest : &scenes->held, first);
    bool is_awaited = !is_newest && !is_held && scenes->held.number &&
                      kn_now() < scenes->held.seen_at + SCENE_LASTS;
    if (scenes->newest.number && !is_awaited) {
        kn_scene spare = scenes->held;
        scenes->held = scenes->newest;
        scenes->newest = spare;
        scenes->newest.number = 0;
    }
    return is_newest || is_held;
}

/* In exact mode the stream waits for the oldest open answers, so those matter most. */
static void write_frames(const kn_server *server, kn_bytes *text) {
    const kn_ledger *ledger = &server->ledger;
    uint64_t first = ledger->answered - KN_MIN(ledger->answered, LATEST_FRAMES);
    if (server->mode == KN_MODE_EXACT)
        first = KN_MIN(first, ledger->judged);
    first = KN_MAX(first, kn_ledger_oldest(ledger, true));
    uint8_t frame[KN_MAX_SIDE * KN_MAX_SIDE];
    for (uint64_t at = first; at < ledger->answered && at - first < LATEST_FRAMES; at++) {
        kn_answer answer = kn_ledger_recall(ledger, at);
        kn_ledger_picture(ledger, at, frame);
        kn_bytes_add_text(text, at > first ? "," : "");
        kn_write_answer(server, text, &answer, NULL, frame);
    }
    kn_bytes_add_text(text, "]");
}

kn_status kn_watch(kn_server *server, kn_asker asker, const json_t *request, kn_error *error) {
    (void)request;
    (void)error;
    kn_bytes *text = kn_bytes_reset(&server->text);
    kn_ledger_keep_pictures(&server->ledger);
    kn_bytes_add_text(text, "{\"answers\":[");
    pthread_mutex_lock(&server->scenes.mutex);
    server->scenes.watched_at = kn_now();
    bool awaits_watcher = server->mode == KN_MODE_EXACT && server->judge_count == 0;
    bool has_scene = !awaits_watcher && write_current_scene(server, text);
    pthread_mutex_unlock(&server->scenes.mutex);
    if (!has_scene)
        write_frames(server, text);
    kn_reply_written(server, asker);
    return KN_OK;
}
