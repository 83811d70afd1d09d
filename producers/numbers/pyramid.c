#include "producers/numbers/pyramid.h"

#include <stdlib.h>

#include "base/error.h"

#define LEAST_SIDE 6
#define STRIP 1536 /* columns at a time; a multiple of 3 */

/* Each new pixel covers one old pixel and half of the next, along both axes. */
static void two_thirds_of_row(const uint8_t *whole, const uint8_t *half, size_t pairs,
                              uint8_t *restrict out) {
    uint16_t sums[STRIP] = {0}, means[STRIP] = {0};
    for (size_t first = 0, taken; first < pairs; first += taken) {
        taken = KN_MIN(pairs - first, STRIP / 3 - 1);
        for (size_t x = 0; x < 3 * taken; x++)
            sums[x] = (uint16_t)(2 * whole[3 * first + x] + half[3 * first + x]);
        for (size_t x = 0; x < taken; x++) {
            means[2 * x] = (uint16_t)(2 * sums[3 * x] + sums[3 * x + 1]);
            means[2 * x + 1] = (uint16_t)(2 * sums[3 * x + 2] + sums[3 * x + 1]);
        }
        for (size_t x = 0; x < 2 * taken; x++)
            out[2 * first + x] = (uint8_t)((uint16_t)(means[x] + 4) / 9);
    }
}

static kn_status shrink_to_two_thirds(const kn_grey *from, kn_plane *to, kn_error *error) {
    KN_TRY(kn_plane_resize(to, (int32_t)from->width / 3 * 2, (int32_t)from->height / 3 * 2, error));
    for (int32_t y = 0; y < to->height; y++) {
        const uint8_t *top = from->pixels + (size_t)y / 2 * 3 * from->stride;
        two_thirds_of_row(top + (size_t)y % 2 * 2 * from->stride, top + from->stride,
                          from->width / 3, kn_plane_row(to, y));
    }
    return KN_OK;
}

kn_status kn_pyramid_build(kn_pyramid *pyramid, const kn_grey *picture, kn_error *error) {
    pyramid->levels[0] = *picture;
    pyramid->scales[0] = 1;
    for (pyramid->count = 1; pyramid->count < KN_PYRAMID_LEVELS; pyramid->count++) {
        uint32_t at = pyramid->count;
        float scale = at == 1 ? 1.5F : 2 * pyramid->scales[at - 2];
        if ((float)KN_MIN(picture->width, picture->height) < LEAST_SIDE * scale)
            break;
        kn_plane *plane = &pyramid->planes[at];
        KN_TRY(at == 1 ? shrink_to_two_thirds(picture, plane, error)
                       : kn_plane_shrink(&pyramid->levels[at - 2], 2, plane, error));
        pyramid->levels[at] = kn_plane_view(plane);
        pyramid->scales[at] = scale;
    }
    return KN_OK;
}

void kn_pyramid_free(kn_pyramid *pyramid) {
    for (size_t at = 0; at < KN_PYRAMID_LEVELS; at++)
        free(pyramid->planes[at].pixels);
}
