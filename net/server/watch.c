#include "net/server/watch.h"

#include <string.h>

#include "base/clock.h"
#include "net/server/frames/readings.h"
#include "pipeline/core/internal.h"

enum { LATEST_FRAMES = 24 };

#define PREVIEW_LASTS (2 * KN_SECOND)

/* A source's tags come again in each pass, and a picture is read before it is sent. So this takes
 * the last frame with the tag, and makes sure of it by its pixels. */
static bool find_by_tag(const kn_watcher *self, const kn_preview *preview, uint64_t *first) {
    const kn_history *history = self->history;
    uint8_t frame[KN_MAX_SIDE * KN_MAX_SIDE];
    for (*first = history->answered; *first > kn_history_oldest(history, true);) {
        if (kn_history_at(history, --*first)->tag != preview->first)
            continue;
        kn_history_picture(history, *first, frame);
        return memcmp(frame, preview->frames.data, (size_t)history->width * history->height) == 0;
    }
    return false;
}

/* Also gives the sequence of its first digit. */
static bool is_answered(const kn_watcher *self, const kn_preview *preview, uint64_t *first) {
    *first = self->finds_by_tag ? self->history->answered : preview->first;
    if (!preview->number ||
        (self->finds_by_tag && preview->count && !find_by_tag(self, preview, first)))
        return false;
    return *first >= kn_history_oldest(self->history, false) &&
           *first + preview->count <= self->history->answered;
}

/* Frames that came after an old picture are the better news. */
static bool is_current(const kn_watcher *self, const kn_preview *preview, uint64_t *first) {
    return is_answered(self, preview, first) &&
           (kn_now() < preview->seen_at + PREVIEW_LASTS ||
            *first + preview->count == self->history->answered);
}

static void write_preview(const kn_watcher *self, kn_bytes *text, const kn_preview *preview,
                          uint64_t first) {
    const kn_box *boxes = (const kn_box *)preview->boxes.data;
    size_t frame_bytes = (size_t)self->history->width * self->history->height;
    for (size_t i = 0; i < preview->count; i++) {
        kn_answer answer = kn_history_recall(self->history, first + i);
        kn_bytes_add_text(text, i ? "," : "");
        kn_write_answer(self->writer, text, &answer, preview->is_one_digit ? NULL : &boxes[i],
                        preview->frames.data + i * frame_bytes);
    }
    kn_bytes_add_text(text, "]");
    kn_picture_digits sent =
        kn_digits_of(preview->count ? kn_history_at(self->history, first)->annotation : NULL);
    kn_write_readings(self->writer, text,
                      &(kn_picture_digits){first, preview->count, boxes,
                                           (const kn_hint *)preview->hints.data,
                                           sent.pattern ? sent.pattern : self->source_pattern,
                                           sent.fields ? sent.fields : self->source_fields});
    kn_json_add_members(
        text, json_pack("{s{sI si si s[ii] so}}", "picture", "number", (json_int_t)preview->number,
                        "width", (int)preview->width, "height", (int)preview->height, "shape",
                        (int)preview->shown_height, (int)preview->shown_width, "pixels",
                        kn_base64_string(preview->pixels.data, preview->pixels.size)));
}

static bool write_current_preview(kn_watcher *self, kn_bytes *text) {
    kn_previews *previews = self->previews;
    uint64_t first;
    bool is_newest = is_current(self, &previews->newest, &first);
    bool is_held = !is_newest && is_current(self, &previews->held, &first);
    if (is_newest || is_held)
        write_preview(self, text, is_newest ? &previews->newest : &previews->held, first);
    bool is_awaited = !is_newest && !is_held && previews->held.number &&
                      kn_now() < previews->held.seen_at + PREVIEW_LASTS;
    if (previews->newest.number && !is_awaited) {
        kn_preview spare = previews->held;
        previews->held = previews->newest;
        previews->newest = spare;
        previews->newest.number = 0;
    }
    return is_newest || is_held;
}

/* In exact mode the stream waits for the oldest open answers, so those matter most. */
static void write_frames(const kn_watcher *self, kn_bytes *text) {
    const kn_history *history = self->history;
    uint64_t first = history->answered - KN_MIN(history->answered, LATEST_FRAMES);
    kn_backlog backlog = kn_pipeline_backlog(self->pipeline);
    if (backlog.holds_stream_up)
        first = KN_MIN(first, backlog.oldest);
    first = KN_MAX(first, kn_history_oldest(history, true));
    uint8_t frame[KN_MAX_SIDE * KN_MAX_SIDE];
    for (uint64_t at = first; at < history->answered && at - first < LATEST_FRAMES; at++) {
        kn_answer answer = kn_history_recall(history, at);
        kn_history_picture(history, at, frame);
        kn_bytes_add_text(text, at > first ? "," : "");
        kn_write_answer(self->writer, text, &answer, NULL, frame);
    }
    kn_bytes_add_text(text, "]");
}

void kn_watch(kn_watcher *self, kn_requester requester, bool has_judges) {
    kn_bytes *text = kn_bytes_reset(&self->replies->text);
    kn_history_keep_pictures(self->history);
    kn_bytes_add_text(text, "{\"answers\":[");
    pthread_mutex_lock(&self->previews->mutex);
    self->previews->watched_at = kn_now();
    bool awaits_watcher = kn_pipeline_mode(self->pipeline)->waits_for_rewards && !has_judges;
    bool has_preview = !awaits_watcher && write_current_preview(self, text);
    pthread_mutex_unlock(&self->previews->mutex);
    if (!has_preview)
        write_frames(self, text);
    kn_reply_written(self->replies, requester);
}

/* --- cells --- */

static void count_levels(const kn_plan *plan, const uint64_t *packed, uint8_t *levels) {
    memset(levels, 0, plan->pixels);
    for (uint32_t row = 0; row < plan->rows; row++)
        for (uint32_t x = 0; x < plan->width; x++)
            levels[row % plan->height * plan->width + x] += packed[row] >> x & 1;
}

static json_t *describe_cells(const kn_probe *probe, const kn_plan *plan) {
    uint8_t levels[KN_MAX_SIDE * KN_MAX_SIDE];
    count_levels(plan, probe->packed, levels);
    int active = 0;
    for (uint32_t word = 0; word < plan->words; word++)
        active += __builtin_popcount(probe->activity[word]);
    return json_pack("{si so so}", "active", active, "input",
                     kn_base64_string(levels, plan->pixels), "cells",
                     kn_base64_string(probe->activity, kn_ceil_div(plan->cells, 8)));
}

kn_status kn_show_cells(kn_watcher *self, kn_requester requester, const json_t *request,
                        kn_error *error) {
    const kn_model *model = kn_pipeline_model(self->pipeline);
    const kn_plan *plan = &model->plan;
    uint8_t frame[KN_MAX_SIDE * KN_MAX_SIDE];
    if (!kn_base64_read(json_string_value(json_object_get(request, "frame")), frame, plan->pixels))
        return KN_FAIL(error, KN_ERR_FORMAT, "\"frame\" must be %ux%u bytes in base64", plan->width,
                       plan->height);
    KN_TRY(kn_probe_open(&self->probe, model, error));
    kn_probe_encode(&self->probe, frame);
    kn_reply_json(self->replies, requester, describe_cells(&self->probe, plan));
    return KN_OK;
}

void kn_watcher_close(kn_watcher *self) {
    kn_probe_close(&self->probe);
}
