/* A camera's picture on its way through a server: what its worker needs, and what that leaves for
 * the camera. */
#ifndef KN_NET_SERVER_FRAMES_SHOT_H
#define KN_NET_SERVER_FRAMES_SHOT_H

#include "kenyon/picture.h"
#include "producers/fields/fields.h"

/* A picture as a JPEG file. A zeroed one is none. */
typedef struct kn_snapshot {
    uint8_t *bytes;
    size_t size;
    uint32_t width, height;
} kn_snapshot;

/* A field's cutout in one block, so that a settler can keep it. */
typedef struct kn_flat_cutout {
    uint32_t width, height;
    uint8_t pixels[];
} kn_flat_cutout;

static inline size_t kn_flat_cutout_size(const kn_flat_cutout *cutout) {
    return sizeof *cutout + (size_t)cutout->width * cutout->height;
}

typedef struct kn_shot {
    char camera[KN_MAX_NAME + 1];
    kn_fields *fields;
    double time;  /* of its arrival, by kn_seconds_now */
    kn_pose pose; /* the camera's last, and after the search its own */
    bool wants_snapshot, is_unmatched;
    kn_snapshot snapshot;
    kn_flat_cutout *cutouts[]; /* by field */
} kn_shot;

/* NULL when out of memory. */
kn_shot *kn_shot_create(const char *camera, const kn_fields *fields);
void kn_shot_free(kn_shot *shot);

/* As kn_search_picture, for the camera's fields. A snapshot is taken even if that fails. */
kn_status kn_shot_search(kn_shot *shot, kn_search *search, const kn_grey *picture,
                         kn_search_settings settings, kn_search_result *result, kn_error *error);

#endif
