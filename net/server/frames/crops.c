#include "net/server/frames/crops.h"

#include <stdlib.h>

/* In digits' sizes: room for digits that were missed. */
enum { MARGIN_ALONG = 6, MARGIN_ASIDE = 1 };

/* The detector sees no more of a digit than this many pixels. */
enum { ENOUGH_SIZE = 32 };

kn_crop *kn_crop_create(const kn_grey *picture, const kn_found *found) {
    uint32_t left = UINT32_MAX, top = UINT32_MAX, right = 0, bottom = 0, least = UINT32_MAX;
    for (const kn_box *box = found->boxes; box < KN_END(found->boxes, found->count); box++) {
        uint32_t size = KN_MAX(box->width, box->height);
        /* The picture may lie on its side. */
        uint32_t down = size * (box->width > box->height ? MARGIN_ALONG : MARGIN_ASIDE);
        left = KN_MIN(left, box->x - KN_MIN(box->x, MARGIN_ALONG * size));
        top = KN_MIN(top, box->y - KN_MIN(box->y, down));
        right = KN_MAX(right, KN_MIN(box->x + box->width + MARGIN_ALONG * size, picture->width));
        bottom = KN_MAX(bottom, KN_MIN(box->y + box->height + down, picture->height));
        least = KN_MIN(least, size);
    }
    kn_grey part = {picture->pixels + top * picture->stride + left, right - left, bottom - top,
                    picture->stride};
    kn_crop *crop = malloc(sizeof *crop);
    if (!crop)
        return NULL;
    uint32_t factor = KN_MAX(KN_MIN(least, KN_MIN(part.width, part.height)) / ENOUGH_SIZE, 1);
    *crop = (kn_crop){.count = found->count, .left = left, .top = top, .factor = factor};
    if (kn_plane_shrink(&part, factor, &crop->plane, NULL) == KN_OK)
        return crop;
    free(crop);
    return NULL;
}

void kn_crop_free(kn_crop *crop) {
    if (crop)
        free(crop->plane.pixels);
    free(crop);
}

kn_box kn_crop_box(const kn_crop *crop, kn_box box) {
    return (kn_box){(box.x - crop->left) / crop->factor, (box.y - crop->top) / crop->factor,
                    kn_ceil_div(box.width, crop->factor), kn_ceil_div(box.height, crop->factor),
                    box.row};
}

static size_t weight_of(const kn_crop *crop) {
    return sizeof *crop + crop->plane.capacity;
}

static void drop_oldest(kn_crops *crops) {
    kn_crop *oldest = crops->oldest;
    crops->oldest = oldest->next;
    crops->bytes -= weight_of(oldest);
    kn_crop_free(oldest);
}

void kn_crops_keep(kn_crops *crops, kn_crop *crop, uint64_t first) {
    while (crops->oldest && crops->bytes + weight_of(crop) > crops->most_bytes)
        drop_oldest(crops);
    crop->first = first;
    *(crops->oldest ? &crops->newest->next : &crops->oldest) = crop;
    crops->newest = crop;
    crops->bytes += weight_of(crop);
}

const kn_crop *kn_crops_find(const kn_crops *crops, uint64_t sequence) {
    const kn_crop *crop = crops->oldest;
    while (crop && sequence - crop->first >= crop->count)
        crop = crop->next;
    return crop;
}

void kn_crops_close(kn_crops *crops) {
    while (crops->oldest)
        drop_oldest(crops);
}
