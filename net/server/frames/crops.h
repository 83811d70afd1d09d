/* The parts of recent pictures that hold their digits, kept so that a reading can be corrected. */
#ifndef KN_NET_SERVER_FRAMES_CROPS_H
#define KN_NET_SERVER_FRAMES_CROPS_H

#include "kenyon/numbers.h"
#include "producers/finder/plane.h"

typedef struct kn_crop {
    struct kn_crop *next;
    uint64_t first; /* the sequence of its first digit */
    size_t count;
    uint32_t left, top, factor; /* where it lay in the picture, and by how much it is shrunk */
    kn_plane plane;
} kn_crop;

/* On any thread. `found` has at least one digit. NULL when out of memory. */
kn_crop *kn_crop_create(const kn_grey *picture, const kn_found *found);
void kn_crop_free(kn_crop *crop);

/* A box of the picture, in the crop's pixels. */
kn_box kn_crop_box(const kn_crop *crop, kn_box box);

/* Zero it, and set `most_bytes`. The newest stays whatever its size. */
typedef struct kn_crops {
    size_t most_bytes, bytes;
    kn_crop *oldest, *newest;
} kn_crops;

void kn_crops_keep(kn_crops *crops, kn_crop *crop, uint64_t first);

/* The one that holds this frame, or NULL. */
const kn_crop *kn_crops_find(const kn_crops *crops, uint64_t sequence);
void kn_crops_close(kn_crops *crops);

#endif
