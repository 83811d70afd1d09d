/* The inner loops are plain enough for the compiler to turn into vector code. */
#include "producers/finder/plane.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

#define STRIP 2048 /* columns at a time, so that a row's sums fit on the stack */

kn_status kn_reserve(void *array, size_t *capacity, size_t count, size_t item_bytes,
                     kn_error *error) {
    if (count <= *capacity)
        return KN_OK;
    void *items;
    memcpy(&items, array, sizeof items);
    size_t room = KN_MAX(count, *capacity + *capacity / 2);
    items = realloc(items, room * item_bytes);
    if (!items)
        return KN_FAIL_MEMORY(error, "finding digits");
    memcpy(array, &items, sizeof items);
    *capacity = room;
    return KN_OK;
}

kn_status kn_plane_resize(kn_plane *plane, int32_t width, int32_t height, kn_error *error) {
    KN_TRY(kn_reserve(&plane->pixels, &plane->capacity, (size_t)width * (size_t)height, 1, error));
    plane->width = width;
    plane->height = height;
    return KN_OK;
}

static void halve_row(const uint8_t *upper, const uint8_t *lower, size_t count,
                      uint8_t *restrict out) {
    for (size_t x = 0; x < count; x++) {
        uint16_t above, below; /* pairs of pixels, which vector code adds without shuffling */
        memcpy(&above, upper + 2 * x, sizeof above);
        memcpy(&below, lower + 2 * x, sizeof below);
        out[x] =
            (uint8_t)((uint16_t)((above & 255) + (above >> 8) + (below & 255) + (below >> 8) + 2) >>
                      2);
    }
}

static void shrink_row(const uint8_t *in, size_t stride, size_t factor, size_t count,
                       uint8_t *restrict out) {
    uint32_t area = (uint32_t)(factor * factor), columns[STRIP];
    for (size_t first = 0, taken; first < count; first += taken) {
        taken = KN_MIN(count - first, STRIP / factor);
        memset(columns, 0, taken * factor * sizeof *columns);
        for (size_t y = 0; y < factor; y++)
            for (size_t x = 0; x < taken * factor; x++)
                columns[x] += in[y * stride + first * factor + x];
        for (size_t x = 0; x < taken; x++) {
            uint32_t sum = area / 2;
            for (size_t i = 0; i < factor; i++)
                sum += columns[x * factor + i];
            out[first + x] = (uint8_t)(sum / area);
        }
    }
}

kn_status kn_plane_shrink(const kn_grey *from, uint32_t factor, kn_plane *to, kn_error *error) {
    size_t width = from->width / factor;
    KN_TRY(kn_plane_resize(to, (int32_t)width, (int32_t)(from->height / factor), error));
    for (int32_t y = 0; y < to->height; y++) {
        const uint8_t *in = from->pixels + (size_t)y * factor * from->stride;
        if (factor == 1)
            memcpy(kn_plane_row(to, y), in, width);
        else if (factor == 2)
            halve_row(in, in + from->stride, width, kn_plane_row(to, y));
        else
            shrink_row(in, from->stride, factor, width, kn_plane_row(to, y));
    }
    return KN_OK;
}

/* As two rounded means, which stay within bytes. */
static uint8_t blur(uint8_t before, uint8_t own, uint8_t after) {
    uint8_t around = (uint8_t)((before + after + 1) >> 1);
    return (uint8_t)((around + own + 1) >> 1);
}

static void smooth_strip(const uint8_t *rows[3], size_t first, size_t width,
                         uint8_t *restrict out) {
    uint8_t column[STRIP + 2];
    const uint8_t *above = rows[0], *own = rows[1], *below = rows[2];
    size_t count = KN_MIN(width - first, STRIP);
    size_t left = first ? first - 1 : 0, right = KN_MIN(first + count, width - 1);
    for (size_t x = 0; x < count; x++)
        column[x + 1] = blur(above[first + x], own[first + x], below[first + x]);
    column[0] = blur(above[left], own[left], below[left]);
    column[count + 1] = blur(above[right], own[right], below[right]);
    for (size_t x = 0; x < count; x++)
        out[first + x] = blur(column[x], column[x + 1], column[x + 2]);
}

kn_status kn_plane_smooth(const kn_grey *from, kn_plane *to, kn_error *error) {
    KN_TRY(kn_plane_resize(to, (int32_t)from->width, (int32_t)from->height, error));
    for (int32_t y = 0; y < to->height; y++) {
        const uint8_t *own = from->pixels + (size_t)y * from->stride;
        const uint8_t *rows[3] = {y ? own - from->stride : own, own,
                                  y + 1 < to->height ? own + from->stride : own};
        for (size_t first = 0; first < from->width; first += STRIP)
            smooth_strip(rows, first, from->width, kn_plane_row(to, y));
    }
    return KN_OK;
}

static uint8_t least(uint8_t a, uint8_t b) {
    return a < b ? a : b;
}

static uint8_t most(uint8_t a, uint8_t b) {
    return a > b ? a : b;
}

_Static_assert(KN_TILE == 4, "tile_strip names each row and column of a tile");

static void tile_strip(const uint8_t *rows[KN_TILE], size_t first, size_t width,
                       uint8_t *restrict darkest, uint8_t *restrict brightest) {
    uint8_t low[STRIP], high[STRIP];
    const uint8_t *a = rows[0] + first, *b = rows[1] + first;
    const uint8_t *c = rows[2] + first, *d = rows[3] + first;
    size_t count = KN_MIN(width - first, STRIP);
    for (size_t x = 0; x < count; x++) {
        low[x] = least(least(a[x], b[x]), least(c[x], d[x]));
        high[x] = most(most(a[x], b[x]), most(c[x], d[x]));
    }
    for (; count % KN_TILE; count++) {
        low[count] = low[count - 1];
        high[count] = high[count - 1];
    }
    for (size_t tile = 0; tile < count / KN_TILE; tile++) {
        const uint8_t *l = low + tile * KN_TILE, *h = high + tile * KN_TILE;
        darkest[first / KN_TILE + tile] = least(least(l[0], l[1]), least(l[2], l[3]));
        brightest[first / KN_TILE + tile] = most(most(h[0], h[1]), most(h[2], h[3]));
    }
}

kn_status kn_plane_tiles(const kn_grey *from, kn_plane *darkest, kn_plane *brightest,
                         kn_error *error) {
    int32_t across = (int32_t)kn_ceil_div(from->width, KN_TILE);
    int32_t down = (int32_t)kn_ceil_div(from->height, KN_TILE);
    KN_TRY(kn_plane_resize(darkest, across, down, error));
    KN_TRY(kn_plane_resize(brightest, across, down, error));
    for (int32_t y = 0; y < down; y++) {
        const uint8_t *rows[KN_TILE];
        for (int32_t i = 0; i < KN_TILE; i++)
            rows[i] =
                from->pixels + KN_MIN((uint32_t)(y * KN_TILE + i), from->height - 1) * from->stride;
        for (size_t first = 0; first < (size_t)from->width; first += STRIP)
            tile_strip(rows, first, (size_t)from->width, kn_plane_row(darkest, y),
                       kn_plane_row(brightest, y));
    }
    return KN_OK;
}

static void most_of_three(const uint8_t *a, const uint8_t *b, const uint8_t *c, size_t count,
                          uint8_t *restrict out) {
    for (size_t i = 0; i < count; i++)
        out[i] = most(most(a[i], b[i]), c[i]);
}

/* Over `count` bytes: the most of each and of those `step` before and after it, if any. */
static void widen(const uint8_t *in, size_t count, size_t step, uint8_t *restrict out) {
    if (count < 2 * step) {
        for (size_t i = 0; i < count; i++)
            out[i] =
                most(in[i], most(in[i < step ? i : i - step], in[i + step < count ? i + step : i]));
        return;
    }
    size_t last = count - step;
    most_of_three(in, in, in + step, step, out);
    most_of_three(in, in + step, in + 2 * step, last - step, out + step);
    most_of_three(in + last - step, in + last, in + last, step, out + last);
}

/* A step no longer than the reach so far, plus one, leaves no gap at the plane's edges. */
void kn_plane_dilate(kn_plane *plane, int32_t reach, kn_plane *spare) {
    size_t width = (size_t)plane->width;
    for (int32_t done = 0, step = 1; done < reach; done += step) {
        step = KN_MIN(done + 1, reach - done);
        for (int32_t y = 0; y < plane->height; y++)
            widen(kn_plane_row(plane, y), width, (size_t)step, kn_plane_row(spare, y));
        widen(spare->pixels, width * (size_t)plane->height, width * (size_t)step, plane->pixels);
    }
}

void kn_plane_erode(kn_plane *plane, int32_t reach, kn_plane *spare) {
    kn_plane_copy(plane, 255, plane);
    kn_plane_dilate(plane, reach, spare);
    kn_plane_copy(plane, 255, plane);
}

void kn_plane_copy(const kn_plane *from, uint8_t flip, kn_plane *to) {
    const uint8_t *in = from->pixels;
    uint8_t *out = to->pixels;
    for (size_t i = 0, count = (size_t)from->width * (size_t)from->height; i < count; i++)
        out[i] = in[i] ^ flip;
}

int32_t kn_quantile(const uint32_t counts[256], float share) {
    uint64_t total = 0, passed = 0;
    for (int32_t value = 0; value < 256; value++)
        total += counts[value];
    for (int32_t value = 0; value < 255; value++) {
        passed += counts[value];
        if (passed > 0 && (float)passed >= share * (float)total)
            return value;
    }
    return 255;
}
