/* Planes of bytes, and the filters that the finder runs over them. */
#ifndef KN_FINDER_PLANE_H
#define KN_FINDER_PLANE_H

#include <stdbool.h>

#include "base/arith.h"
#include "kenyon/finder.h"

#define KN_TILE 4 /* pixels along the side of a tile, on which the paper is judged */

/* Rows without gaps. A zeroed one is empty. */
typedef struct kn_plane {
    uint8_t *pixels;
    int32_t width, height;
    size_t capacity;
} kn_plane;

static inline uint8_t *kn_plane_row(const kn_plane *plane, int32_t y) {
    return plane->pixels + (size_t)y * (size_t)plane->width;
}

/* Outside the plane, its nearest pixel. */
static inline int32_t kn_plane_at(const kn_plane *plane, int32_t x, int32_t y) {
    return kn_plane_row(plane, kn_clamp(y, 0, plane->height - 1))[kn_clamp(x, 0, plane->width - 1)];
}

static inline kn_grey kn_plane_view(const kn_plane *plane) {
    return (kn_grey){plane->pixels, (uint32_t)plane->width, (uint32_t)plane->height,
                     (size_t)plane->width};
}

/* In 64ths of a pixel from the first one's centre, within a side of `size`. NaN gives 0. */
static inline int32_t kn_sixty_fourths(float place, uint32_t size) {
    float within = place > 0.5F ? KN_MIN(place - 0.5F, (float)(size - 1)) : 0;
    return (int32_t)(within * 64);
}

/* Bilinear. Beyond the picture, its border repeats. */
static inline uint8_t kn_grey_at(const kn_grey *picture, float across, float down) {
    int32_t x = kn_sixty_fourths(across, picture->width),
            y = kn_sixty_fourths(down, picture->height);
    int32_t right = x & 63, lower = y & 63, next = right != 0;
    const uint8_t *above = picture->pixels + (size_t)(y >> 6) * picture->stride + (x >> 6);
    const uint8_t *below = above + (lower ? picture->stride : 0);
    int32_t upper_mean = above[0] * (64 - right) + above[next] * right;
    int32_t lower_mean = below[0] * (64 - right) + below[next] * right;
    return (uint8_t)((upper_mean * (64 - lower) + lower_mean * lower + 2048) >> 12);
}

/* Makes room in a malloc'ed array, whose pointer is at `array`, and keeps its contents. */
kn_status kn_reserve(void *array, size_t *capacity, size_t count, size_t item_bytes,
                     kn_error *error);

/* Leaves the pixels undefined. */
kn_status kn_plane_resize(kn_plane *plane, int32_t width, int32_t height, kn_error *error);

enum { KN_LARGEST_SHRINK = 2048 };

/* Means of factor * factor pixels. The factor is at most the shorter side, and KN_LARGEST_SHRINK.
 */
kn_status kn_plane_shrink(const kn_grey *from, uint32_t factor, kn_plane *to, kn_error *error);

/* A 3 by 3 binomial blur. */
kn_status kn_plane_smooth(const kn_grey *from, kn_plane *to, kn_error *error);

/* The darkest and the brightest pixel of each tile. */
kn_status kn_plane_tiles(const kn_grey *from, kn_plane *darkest, kn_plane *brightest,
                         kn_error *error);

/* Each pixel becomes the most, or the least, within `reach` along both axes. `spare` is a plane of
 * the same size to work in. */
void kn_plane_dilate(kn_plane *plane, int32_t reach, kn_plane *spare);
void kn_plane_erode(kn_plane *plane, int32_t reach, kn_plane *spare);

/* `to` has the same size. Each pixel is XORed with `flip`. */
void kn_plane_copy(const kn_plane *from, uint8_t flip, kn_plane *to);

/* The least value that `share` of the counted values do not exceed. */
int32_t kn_quantile(const uint32_t counts[256], float share);

#endif
