/* Tells a table of features from pictures. */
#include <math.h>

#include "base/arith.h"
#include "kenyon/array.h"

enum { FEWEST_FRAMES = 50, MOST_FRAMES = 1000, MOST_PAIRS = 512, NARROWEST_PICTURE = 4 };

/* Digits of 8x8 pixels have about 0.4, and those of 28x28 over 0.7. */
#define LEAST_EXTRA_CORRELATION 0.15

typedef struct sample {
    const uint8_t *frames;
    size_t count, pixels;
} sample;

/* Sums over pairs of pixels, so that those which hardly vary count for little. */
typedef struct correlation {
    double covariance, spread;
} correlation;

static void add_pair(correlation *sums, sample from, size_t one, size_t other) {
    double x = 0, y = 0, xx = 0, yy = 0, xy = 0, count = (double)from.count;
    for (size_t frame = 0; frame < from.count; frame++) {
        double a = from.frames[frame * from.pixels + one],
               b = from.frames[frame * from.pixels + other];
        x += a, y += b, xx += a * a, yy += b * b, xy += a * b;
    }
    sums->covariance += xy * count - x * y;
    sums->spread += sqrt((xx * count - x * x) * (yy * count - y * y));
}

static double value_of(correlation sums) {
    return sums.spread > 0 ? sums.covariance / sums.spread : 0;
}

uint32_t kn_frames_look_like_table(const uint8_t *frames, size_t count, uint32_t width,
                                   uint32_t height) {
    if (count < FEWEST_FRAMES)
        return 0;
    if (KN_MIN(width, height) < NARROWEST_PICTURE)
        return 1;
    sample from = {frames, KN_MIN(count, MOST_FRAMES), (size_t)width * height};
    correlation across = {0}, down = {0}, distant = {0};
    for (uint32_t pair = 0; pair < MOST_PAIRS; pair++) {
        size_t pixel =
            (size_t)kn_draw_below(pair, 0, height - 1) * width + kn_draw_below(pair, 1, width - 1);
        size_t other = kn_mix(pair) % from.pixels;
        add_pair(&across, from, pixel, pixel + 1);
        add_pair(&down, from, pixel, pixel + width);
        if (other != pixel)
            add_pair(&distant, from, pixel, other);
    }
    double near = KN_MIN(value_of(across), value_of(down));
    return distant.spread > 0 && near - value_of(distant) < LEAST_EXTRA_CORRELATION;
}
