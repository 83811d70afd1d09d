#include "net/server/frames/history.h"

#include <stdlib.h>
#include <string.h>

#include "base/arith.h"
#include "base/error.h"
#include "base/system.h"
#include "pipeline/modes/judgements.h"
#include "stages/planes.h"

enum { LEAST_PICTURES = 16384 };

/* Copies bytes to `*rest`, and moves that on. */
static void *append(char **rest, const void *bytes, size_t size) {
    *rest += size;
    return memcpy(*rest - size, bytes, size);
}

kn_annotation *kn_annotation_create(const char *tags, size_t tag_bytes,
                                    const kn_search_result *picture, const char *pattern) {
    size_t count = picture ? picture->found.count : 0, tag_count = 0;
    pattern = pattern ? pattern : "";
    size_t picture_bytes =
        count ? count * (sizeof(kn_box) + sizeof(kn_hint)) + strlen(pattern) + 1 : 0;
    for (size_t i = 0; i < tag_bytes; i++)
        tag_count += !tags[i];
    kn_annotation *self =
        malloc(sizeof *self + tag_count * sizeof tags + picture_bytes + tag_bytes);
    if (!self)
        return NULL;
    char *rest = (char *)(self->tags + tag_count);
    *self = (kn_annotation){.users = 1, .tag_count = tag_count, .count = count};
    if (count) {
        self->boxes = append(&rest, picture->found.boxes, count * sizeof(kn_box));
        self->hints = append(&rest, picture->hints, count * sizeof(kn_hint));
        self->pattern = append(&rest, pattern, strlen(pattern) + 1);
        self->is_one_digit = picture->is_one_digit;
    }
    for (size_t i = 0, at = 0; i < tag_count; i++) {
        size_t size = strlen(tags + at) + 1;
        self->tags[i] = memcpy(rest + at, tags + at, size);
        at += size;
    }
    return self;
}

void kn_annotation_set_camera(kn_annotation *annotation, const kn_shot *shot) {
    annotation->fields = kn_fields_share(shot->fields);
    memcpy(annotation->camera, shot->camera, sizeof annotation->camera);
}

const char *kn_annotation_tag(const kn_annotation *annotation, uint64_t sequence) {
    if (!annotation || annotation->tag_count == 0)
        return "";
    return annotation->tags[annotation->tag_count == 1 ? 0 : sequence - annotation->first];
}

void kn_annotation_release(kn_annotation *annotation) {
    if (!annotation || --annotation->users > 0)
        return;
    kn_fields_close(annotation->fields);
    free(annotation);
}

_Static_assert(KN_LEAST_REMEMBERED >= KN_MAX_RECORDS,
               "the whole of a message is kept until its last frame is answered");

kn_status kn_history_open(kn_history *history, const kn_network *network,
                          const kn_pipeline_settings *settings, uint64_t sequence,
                          kn_error *error) {
    uint64_t in_flight = (uint64_t)settings->batch * (settings->depth + 1);
    *history = (kn_history){
        .capacity = kn_remembered_answers(settings),
        .picture_capacity = kn_power_of_two_from(KN_MAX(in_flight, LEAST_PICTURES)),
        .width = network->width,
        .height = network->height,
        .has_edges = network->edges != 0,
        .picture_bytes = KN_MAX(network->width, sizeof(uint64_t)) * network->height,
        .pictures_from = UINT64_MAX,
    };
    history->first = history->admitted = history->answered = sequence;
    history->entries = kn_alloc(history->capacity * sizeof *history->entries);
    history->pictures = kn_alloc(history->picture_capacity * history->picture_bytes);
    return history->entries && history->pictures ? KN_OK : KN_FAIL_MEMORY(error, "the answers");
}

void kn_history_close(kn_history *history) {
    history->first_current = 0;
    for (uint64_t sequence = kn_history_oldest(history, false); sequence < history->admitted;)
        kn_annotation_release(kn_history_at(history, sequence++)->annotation);
    kn_free(history->entries);
    kn_free(history->pictures);
}

static uint8_t *picture_at(const kn_history *history, uint64_t sequence) {
    return history->pictures +
           (sequence & (history->picture_capacity - 1)) * history->picture_bytes;
}

void kn_history_admit(kn_history *history, const uint8_t *frames, size_t frame_bytes,
                      bool are_packed, const uint64_t *tags, kn_annotation *annotation,
                      size_t count) {
    size_t kept_bytes = are_packed ? history->height * sizeof(uint64_t) : frame_bytes;
    bool are_edges = are_packed && history->has_edges;
    if (annotation)
        annotation->users += (uint32_t)count;
    for (size_t i = 0; i < count; i++, history->admitted++) {
        kn_history_entry *entry = kn_history_at(history, history->admitted);
        kn_annotation_release(entry->annotation);
        *entry = (kn_history_entry){
            .tag = tags[i], .annotation = annotation, .is_packed = are_packed && !are_edges};
        if (history->admitted < history->pictures_from)
            continue;
        uint8_t *picture = picture_at(history, history->admitted);
        if (are_edges)
            kn_draw_from_edges(history->width, history->height, frames + i * frame_bytes, picture);
        else
            memcpy(picture, frames + i * frame_bytes, kept_bytes);
    }
}

void kn_history_answer(kn_history *history, const kn_answer *answers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        kn_history_entry *entry = kn_history_at(history, history->answered++);
        entry->class_index = (uint16_t)answers[i].class_index;
        entry->confidence = answers[i].confidence;
    }
}

uint64_t kn_history_oldest(const kn_history *history, bool with_picture) {
    uint64_t capacity = with_picture ? history->picture_capacity : history->capacity;
    uint64_t oldest = history->admitted - KN_MIN(capacity, history->admitted - history->first);
    oldest = KN_MAX(oldest, history->first_current);
    return with_picture ? KN_MAX(oldest, history->pictures_from) : oldest;
}

kn_answer kn_history_recall(const kn_history *history, uint64_t sequence) {
    const kn_history_entry *entry = kn_history_at(history, sequence);
    return (kn_answer){sequence, entry->tag, entry->class_index, entry->confidence};
}

void kn_history_picture(const kn_history *history, uint64_t sequence, uint8_t *pixels) {
    const uint8_t *kept = picture_at(history, sequence);
    if (!kn_history_at(history, sequence)->is_packed) {
        memcpy(pixels, kept, (size_t)history->width * history->height);
        return;
    }
    for (uint32_t y = 0; y < history->height; y++)
        for (uint32_t x = 0; x < history->width; x++)
            *pixels++ = kn_packed_bit(kept, y, x) ? UINT8_MAX : 0;
}
