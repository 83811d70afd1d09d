/* The newest pictures, kept small for `watch` until their digits have been answered. */
#ifndef KN_NET_SERVER_FRAMES_PREVIEWS_H
#define KN_NET_SERVER_FRAMES_PREVIEWS_H

#include <pthread.h>

#include "kenyon/numbers.h"
#include "kenyon/picture.h"
#include "net/wire/bytes.h"

enum { KN_SHOWN_SIDE = 640, KN_MOST_SHOWN = 256 };

typedef struct kn_preview {
    uint64_t number;                    /* from 1; 0 if there is none */
    uint32_t width, height;             /* of the picture, which the boxes lie in */
    uint32_t shown_width, shown_height; /* of `pixels` */
    size_t count;                       /* of its digits, up to KN_MOST_SHOWN */
    uint64_t first; /* the first one's sequence or, from the server's own source, its tag */
    uint64_t seen_at;
    kn_bytes pixels, frames, boxes, hints;
    bool is_one_digit;
} kn_preview;

typedef struct kn_previews {
    const kn_network *network;
    pthread_mutex_t mutex; /* guards all below: a source's thread may offer pictures */
    /* In a busy server the newest is always in flight, so `held` stays until it is answered. */
    kn_preview newest, held;
    uint64_t offered, watched_at, prepared_at;
} kn_previews;

void kn_previews_open(kn_previews *previews, const kn_network *network);
void kn_previews_close(kn_previews *previews);

/* Makes a preview in `made`, which is zeroed, on any thread. While nobody watches, it makes one a
 * second. */
void kn_previews_prepare(kn_previews *previews, const kn_picture *picture, kn_search_result found,
                         kn_preview *made);

/* If one was made, it changes places with the newest. Free `made` either way. */
void kn_previews_publish(kn_previews *previews, kn_preview *made, uint64_t first);
void kn_preview_free(kn_preview *preview);

/* All three in one. */
void kn_previews_offer(kn_previews *previews, const kn_picture *picture, kn_search_result found,
                       uint64_t first);

#endif
