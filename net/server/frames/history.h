/* What the server remembers of its newest frames, for replies, judges and onlookers. */
#ifndef KN_NET_SERVER_FRAMES_HISTORY_H
#define KN_NET_SERVER_FRAMES_HISTORY_H

#include <stdbool.h>

#include "kenyon/finder.h"
#include "kenyon/server.h"

enum { KN_MOST_TAG_BYTES = 256 };

/* What the frames of one message share, if it is more than a number. */
typedef struct kn_note {
    uint32_t users;
    uint64_t first;  /* the sequence of boxes[0] */
    const char *tag; /* as JSON, or NULL */
    bool has_boxes;
    kn_box boxes[];
} kn_note;

typedef struct kn_ledger_entry {
    uint64_t tag;
    kn_note *note;
    float confidence;
    uint16_t class_index;
    bool is_judged : 1, is_settled : 1; /* has had a reward; takes no further one */
    bool is_scored : 1;                 /* it is in the learning curve */
    bool is_packed : 1;
} kn_ledger_entry;

typedef struct kn_ledger {
    kn_ledger_entry *entries;
    uint8_t *pictures;
    uint64_t capacity, picture_capacity; /* powers of two */
    uint32_t width, height;
    size_t picture_bytes;
    uint64_t pictures_from; /* UINT64_MAX while no judge wants them */
    uint64_t first, admitted, answered;
    uint64_t judged; /* every answer before this has had a reward, or is too old for one */
} kn_ledger;

/* `tag` and `boxes` may be NULL. It starts with one user; NULL when out of memory. */
kn_note *kn_note_create(const char *tag, const kn_box *boxes, size_t count);
void kn_note_release(kn_note *note);

kn_status kn_ledger_open(kn_ledger *ledger, const kn_network *network,
                         const kn_pipeline_settings *settings, uint64_t sequence, kn_error *error);
void kn_ledger_close(kn_ledger *ledger);

static inline kn_ledger_entry *kn_ledger_at(const kn_ledger *ledger, uint64_t sequence) {
    return &ledger->entries[sequence & (ledger->capacity - 1)];
}

/* From the next frame on. */
static inline void kn_ledger_keep_pictures(kn_ledger *ledger) {
    if (ledger->pictures_from > ledger->admitted)
        ledger->pictures_from = ledger->admitted;
}

/* Enters the next frames, which take `frame_bytes` each. */
void kn_ledger_admit(kn_ledger *ledger, const uint8_t *frames, size_t frame_bytes, bool are_packed,
                     const uint64_t *tags, kn_note *note, size_t count);
void kn_ledger_answer(kn_ledger *ledger, const kn_answer *answers, size_t count);

/* The oldest frame that it still has, or still has the picture of. */
uint64_t kn_ledger_oldest(const kn_ledger *ledger, bool with_picture);

/* Moves `judged` on, to `least` at least. True if it moved. */
bool kn_ledger_advance(kn_ledger *ledger, uint64_t least);

kn_answer kn_ledger_recall(const kn_ledger *ledger, uint64_t sequence);

/* A packed frame comes out black and white, by its first level. */
void kn_ledger_picture(const kn_ledger *ledger, uint64_t sequence, uint8_t *pixels);

#endif
