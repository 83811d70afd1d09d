#include "producers/fields/warp.h"

#include <string.h>

#include "base/error.h"

kn_bounds kn_bounds_of(const kn_homography *map, kn_bounds rectangle) {
    kn_bounds all = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (int corner = 0; corner < 4; corner++) {
        kn_point at = kn_project(map, (kn_point){corner & 1 ? rectangle.right : rectangle.left,
                                                 corner & 2 ? rectangle.bottom : rectangle.top});
        /* Not fmin and fmax, on which gcc 12 for AArch64 crashes here. */
        all = (kn_bounds){KN_MIN(at.x, all.left), KN_MIN(at.y, all.top), KN_MAX(at.x, all.right),
                          KN_MAX(at.y, all.bottom)};
    }
    return all;
}

static uint32_t nearest_within(double value, uint32_t least, uint32_t most) {
    return (uint32_t)fmin(fmax(value + 0.5, least), most);
}

kn_box kn_box_within(kn_bounds bounds, uint32_t width, uint32_t height) {
    uint32_t x = nearest_within(bounds.left, 0, width - 1);
    uint32_t y = nearest_within(bounds.top, 0, height - 1);
    return (kn_box){x, y, nearest_within(bounds.right, x + 1, width) - x,
                    nearest_within(bounds.bottom, y + 1, height) - y, 0};
}

/* An upright box at its own size, wholly in the picture, is only copied. */
static bool copy_part(const kn_grey *picture, const kn_homography *map, kn_plane *to) {
    kn_point start = kn_project(map, (kn_point){0, 0});
    double left = round(start.x), top = round(start.y);
    if (!(left >= 0 && top >= 0 && left + to->width <= picture->width &&
          top + to->height <= picture->height))
        return false;
    for (int corner = 0; corner < 4; corner++) {
        kn_point own = {corner & 1 ? to->width : 0, corner & 2 ? to->height : 0};
        if (!(kn_distance(kn_project(map, own), (kn_point){left + own.x, top + own.y}) < 1e-3))
            return false;
    }
    for (int32_t y = 0; y < to->height; y++)
        memcpy(kn_plane_row(to, y),
               picture->pixels + (size_t)(top + y) * picture->stride + (size_t)left,
               (size_t)to->width);
    return true;
}

void kn_resample(const kn_grey *picture, const kn_homography *map, kn_plane *to) {
    if (copy_part(picture, map, to))
        return;
    for (int32_t y = 0; y < to->height; y++) {
        uint8_t *row = kn_plane_row(to, y);
        for (int32_t x = 0; x < to->width; x++) {
            kn_point at = kn_project(map, (kn_point){x + 0.5, y + 0.5});
            row[x] = kn_grey_at(picture, (float)at.x, (float)at.y);
        }
    }
}

kn_status kn_warp(const kn_grey *picture, const kn_homography *map, kn_plane *to, kn_plane *spare,
                  kn_error *error) {
    kn_box box = kn_box_within(kn_bounds_of(map, (kn_bounds){0, 0, to->width, to->height}),
                               picture->width, picture->height);
    kn_point middle = {to->width / 2.0, to->height / 2.0};
    double step =
        kn_distance(kn_project(map, middle), kn_project(map, (kn_point){middle.x, middle.y + 1}));
    uint32_t factor =
        (uint32_t)fmin(fmin(step + 0.25, KN_LARGEST_SHRINK), KN_MIN(box.width, box.height));
    if (factor < 2) {
        kn_resample(picture, map, to);
        return KN_OK;
    }
    kn_grey part = {picture->pixels + box.y * picture->stride + box.x, box.width, box.height,
                    picture->stride};
    KN_TRY(kn_plane_shrink(&part, factor, spare, error));
    kn_grey shrunk = kn_plane_view(spare);
    double scale = 1.0 / factor;
    kn_homography to_shrunk =
        kn_compose(kn_scaling(scale, scale, -scale * box.x, -scale * box.y), *map);
    kn_resample(&shrunk, &to_shrunk, to);
    return KN_OK;
}
