/* Light, lens and sensor. */
#include <string.h>

#include "bench/detector/scenes.h"

enum { WIDTH = CANVAS_WIDTH, HEIGHT = CANVAS_HEIGHT, MOST_REACH = 12 };

/* Random values `grain` pixels apart, blended, into the spare plane. */
static void make_field(canvas *on, float grain) {
    uint64_t key = kn_mix(on->random.key + on->random.used++);
    float knots[WIDTH + 2], start = between(&on->random, 0, 1);
    for (int y = 0; y < HEIGHT; y++) {
        float down = (float)y / grain + start, lower = down - floorf(down);
        for (uint32_t i = 0, first = (uint32_t)down * 512; i < (uint32_t)(WIDTH / grain) + 2; i++)
            knots[i] = ((1 - lower) * (float)(int32_t)kn_draw(key, first + i) +
                        lower * (float)(int32_t)kn_draw(key, first + 512 + i)) /
                       0x1p31F;
        for (int x = 0; x < WIDTH; x++) {
            float across = (float)x / grain, *pair = &knots[(int)across];
            on->spare[y * WIDTH + x] =
                pair[0] + (across - (float)(int)across) * (pair[1] - pair[0]);
        }
    }
}

void add_mottle(canvas *on, float grain, float strength) {
    make_field(on, fmaxf(grain, 1));
    for (int at = 0; at < CANVAS_PIXELS; at++)
        on->tones[at] += strength * on->spare[at];
}

/* Worn ink, and a display that fades toward one side. */
static void fade(canvas *on, float grain, float most) {
    make_field(on, fmaxf(grain, 1));
    for (int at = 0; at < CANVAS_PIXELS; at++)
        on->tones[at] += (1 - on->tones[at]) * most * (on->spare[at] + 1) / 2;
}

static void cast_shadow(canvas *on) {
    dice *random = &on->random;
    float angle = between(random, 0, 6.3F), soft = scale_between(random, 1, 20);
    float right = cosf(angle) / soft, down = sinf(angle) / soft,
          depth = between(random, 0.2F, 0.7F);
    float start =
        -right * between(random, 0, WIDTH) - down * between(random, 0.25F, 0.75F) * HEIGHT;
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            float inside = start + right * (float)x + down * (float)y;
            on->tones[y * WIDTH + x] *= 1 - depth * KN_MIN(KN_MAX(inside, 0), 1);
        }
}

static int make_kernel(float sigma, float weights[2 * MOST_REACH + 1]) {
    int reach = KN_MIN((int)(2.5F * sigma + 0.5F), MOST_REACH);
    float sum = 0;
    for (int i = 0; i <= 2 * reach; i++)
        sum += weights[i] = expf((float)(-(i - reach) * (i - reach)) / (2 * sigma * sigma));
    for (int i = 0; i <= 2 * reach; i++)
        weights[i] /= sum;
    return reach;
}

static void blur(const float *from, float across, float down, float *to) {
    float row_weights[2 * MOST_REACH + 1], column_weights[2 * MOST_REACH + 1];
    int sideways = make_kernel(across, row_weights), upward = make_kernel(down, column_weights);
    for (int y = 0; y < HEIGHT; y++) {
        float padded[WIDTH + 2 * MOST_REACH] = {0}, *row = padded + MOST_REACH, out[WIDTH] = {0};
        for (int i = -upward; i <= upward; i++)
            for (int x = 0; x < WIDTH; x++)
                row[x] +=
                    column_weights[i + upward] * from[kn_clamp(y + i, 0, HEIGHT - 1) * WIDTH + x];
        for (int i = 1; i <= sideways; i++) {
            row[-i] = row[0];
            row[WIDTH - 1 + i] = row[WIDTH - 1];
        }
        for (int i = -sideways; i <= sideways; i++)
            for (int x = 0; x < WIDTH; x++)
                out[x] += row_weights[i + sideways] * row[x + i];
        memcpy(to + (size_t)y * WIDTH, out, sizeof out);
    }
}

/* Blurs, and may then sharpen as cameras do, which leaves halos. */
static void focus(canvas *on) {
    dice *random = &on->random;
    float sigma = fmaxf(on->finest * scale_between(random, 0.07F, 0.5F), 0.3F);
    float smear = chance(random, 0.25F) ? expf(around(random, 0.7F) + 0.15F) : 1;
    blur(on->tones, sigma * smear, sigma / smear, on->spare);
    memcpy(on->tones, on->spare, sizeof on->tones);
    if (!chance(random, 0.25F))
        return;
    float radius = fmaxf(on->size * between(random, 0.03F, 0.08F), 0.7F),
          amount = between(random, 0.5F, 2.5F);
    blur(on->tones, radius, radius, on->spare);
    for (int at = 0; at < CANVAS_PIXELS; at++)
        on->tones[at] += amount * (on->tones[at] - on->spare[at]);
}

static void add_glare(canvas *on, float contrast) {
    dice *random = &on->random;
    for (uint32_t spots = 1 + below(random, 4); spots > 0; spots--) {
        float size = on->size * scale_between(random, 0.05F, 0.9F);
        paint with = {260, fminf(contrast * between(random, 0.3F, 2) / 200, 0.7F),
                      size * between(random, 0, 1)};
        paint_blob(on, (kn_point){between(random, LEFT, RIGHT), around(random, BOTTOM)},
                   size * scale_between(random, 0.6F, 3), size, with);
    }
}

void photograph(canvas *on, bool is_light) {
    dice *random = &on->random;
    bool is_clean = chance(random, 0.1F);
    if (!is_clean && chance(random, 0.4F))
        fade(on, on->size * scale_between(random, 0.15F, 3), between(random, 0.2F, 0.75F));
    if (!is_clean && chance(random, 0.5F))
        add_mottle(on, on->size * scale_between(random, 0.1F, 2),
                   scale_between(random, 0.03F, 0.3F));
    float contrast =
        chance(random, 0.65F) ? between(random, 50, 220) : scale_between(random, 7, 60);
    float darkest = between(random, 5, 250 - contrast);
    for (int at = 0; at < CANVAS_PIXELS; at++)
        on->tones[at] = darkest + contrast * (is_light ? 1 - on->tones[at] : on->tones[at]);
    if (!is_clean && chance(random, 0.2F) && contrast > 30)
        cast_shadow(on);
    if (!is_clean && chance(random, 0.3F))
        add_glare(on, contrast);
    if (!is_clean && chance(random, 0.5F))
        add_mottle(on, on->size * between(random, 1.5F, 5),
                   fminf(contrast * between(random, 0, 1.5F), 50));
    for (int at = 0; at < CANVAS_PIXELS; at++)
        on->tones[at] = KN_MIN(KN_MAX(on->tones[at], 0), 255);
    focus(on);
    if (!is_clean)
        add_mottle(on, scale_between(random, 0.7F, 2.5F),
                   fminf(contrast * scale_between(random, 0.01F, 0.2F), 14));
    for (int at = 0; at < CANVAS_PIXELS; at++)
        on->pixels[at] = (uint8_t)kn_clamp((int32_t)(on->tones[at] + 0.5F), 0, 255);
}
