#include "producers/pictures/stretch.h"

#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "kenyon/network.h"
#include "producers/pictures/canvas.h"

#define LEAST_STRETCH 1.02 /* less comes from rounding a scaled video's sides */
#define MOST_STRETCH 8.0   /* more is a wrong header */

/* Two neighbours in the stored picture, and the second's share in 256ths. */
typedef struct blend {
    uint16_t first, second, share;
} blend;

static blend blend_at(uint64_t place, uint64_t stored, uint64_t stretched) {
    uint64_t centre = KN_MAX((2 * place + 1) * stored * 128 / stretched, 128) - 128;
    return (blend){(uint16_t)(centre / 256), (uint16_t)KN_MIN(centre / 256 + 1, stored - 1),
                   (uint16_t)(centre % 256)};
}

static uint8_t mix(uint8_t first, uint8_t second, uint16_t share) {
    return (uint8_t)((first * (256 - share) + second * share + 128) >> 8);
}

static void widen(const kn_picture *to, const kn_picture *from, blend *columns) {
    const size_t width = to->width;
    for (size_t x = 0; x < width; x++)
        columns[x] = blend_at(x, from->width, width);
    for (size_t y = 0; y < to->height; y++) {
        const uint8_t *stored = from->pixels + y * from->width;
        uint8_t *row = to->pixels + y * width;
        for (size_t x = 0; x < width; x++)
            row[x] = mix(stored[columns[x].first], stored[columns[x].second], columns[x].share);
    }
}

static void heighten(const kn_picture *to, const kn_picture *from) {
    const size_t width = to->width;
    for (size_t y = 0; y < to->height; y++) {
        blend rows = blend_at(y, from->height, to->height);
        const uint8_t *above = from->pixels + rows.first * width;
        const uint8_t *below = from->pixels + rows.second * width;
        uint8_t *row = to->pixels + y * width;
        for (size_t x = 0; x < width; x++)
            row[x] = mix(above[x], below[x], rows.share);
    }
}

kn_status kn_picture_stretch(kn_picture *picture, double aspect, const char *name,
                             kn_error *error) {
    bool is_wide = aspect > 1;
    double factor = is_wide || aspect <= 0 ? aspect : 1 / aspect;
    /* A video that was scaled down to frames still records its former shape. */
    bool is_frame = KN_MAX(picture->width, picture->height) <= KN_MAX_SIDE;
    if (factor < LEAST_STRETCH || factor > MOST_STRETCH || is_frame)
        return KN_OK;
    kn_picture square = *picture;
    uint32_t *side = is_wide ? &square.width : &square.height;
    *side = (uint32_t)(*side * factor + 0.5);
    KN_TRY(kn_picture_check_size(name, square.width, square.height, square.max_pixels, error));
    square.capacity = (size_t)square.width * square.height;
    square.pixels = malloc(square.capacity);
    blend *columns = malloc(square.width * sizeof *columns);
    if (!square.pixels || !columns) {
        free(square.pixels);
        free(columns);
        return KN_FAIL_MEMORY(error, name);
    }
    if (is_wide)
        widen(&square, picture, columns);
    else
        heighten(&square, picture);
    free(columns);
    free(picture->pixels);
    *picture = square;
    return KN_OK;
}
