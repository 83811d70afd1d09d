/* What the server remembers of its newest frames, for replies, judges and subscribers. The
 * pipeline knows which have had rewards. */
#ifndef KN_NET_SERVER_FRAMES_HISTORY_H
#define KN_NET_SERVER_FRAMES_HISTORY_H

#include <stdbool.h>

#include "kenyon/server.h"
#include "net/server/frames/shot.h"

/* What the frames of one message have besides their numbers. */
typedef struct kn_annotation {
    uint32_t users;
    uint64_t first;   /* the sequence of its first frame */
    size_t tag_count; /* 0, 1 for all frames, or one for each */
    /* For a picture; otherwise 0. */
    size_t count;
    const kn_box *boxes;
    const kn_hint *hints;
    const char *pattern; /* "" for none */
    bool is_one_digit;
    kn_fields *fields; /* NULL unless it is a camera's */
    char camera[KN_MAX_NAME + 1];
    const char *tags[]; /* as JSON; "" where the number says all */
} kn_annotation;

typedef struct kn_history_entry {
    uint64_t tag;
    kn_annotation *annotation;
    float confidence;
    uint16_t class_index;
    bool is_packed;
} kn_history_entry;

typedef struct kn_history {
    kn_history_entry *entries;
    uint8_t *pictures;
    uint64_t capacity, picture_capacity; /* powers of two */
    uint32_t width, height;
    bool has_edges;
    size_t picture_bytes;
    uint64_t pictures_from; /* UINT64_MAX while no judge wants them */
    uint64_t first, admitted, answered;
    uint64_t first_current; /* those before it were answered among other classes */
} kn_history;

/* Each of the `tags` ends in a zero byte. `picture` and `pattern` may be NULL. It starts with one
 * user; NULL when out of memory. */
kn_annotation *kn_annotation_create(const char *tags, size_t tag_bytes,
                                    const kn_search_result *picture, const char *pattern);

void kn_annotation_set_camera(kn_annotation *annotation, const kn_shot *shot);

/* A frame's tag as JSON, or "". `annotation` may be NULL. */
const char *kn_annotation_tag(const kn_annotation *annotation, uint64_t sequence);
void kn_annotation_release(kn_annotation *annotation);

kn_status kn_history_open(kn_history *history, const kn_network *network,
                          const kn_pipeline_settings *settings, uint64_t sequence, kn_error *error);
void kn_history_close(kn_history *history);

static inline kn_history_entry *kn_history_at(const kn_history *history, uint64_t sequence) {
    return &history->entries[sequence & (history->capacity - 1)];
}

/* From the next frame on. */
static inline void kn_history_keep_pictures(kn_history *history) {
    if (history->pictures_from > history->admitted)
        history->pictures_from = history->admitted;
}

/* Enters the next frames, which take `frame_bytes` each. */
void kn_history_admit(kn_history *history, const uint8_t *frames, size_t frame_bytes,
                      bool are_packed, const uint64_t *tags, kn_annotation *annotation,
                      size_t count);
void kn_history_answer(kn_history *history, const kn_answer *answers, size_t count);

/* The oldest frame that it still has, or still has the picture of. */
uint64_t kn_history_oldest(const kn_history *history, bool with_picture);

kn_answer kn_history_recall(const kn_history *history, uint64_t sequence);

/* A packed frame comes out black and white, by its first level. */
void kn_history_picture(const kn_history *history, uint64_t sequence, uint8_t *pixels);

#endif
