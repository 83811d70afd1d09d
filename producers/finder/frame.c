/* Makes a component into a frame as MNIST's were made: two-tone ink, scaled down with soft edges to
 * 20 pixels in 28, and centred by its mass. On the way its strokes get MNIST's usual width. */
#include <math.h>
#include <string.h>

#include "kenyon/network.h"
#include "producers/finder/candidate.h"

#define SIDE 64   /* of the canvas: a word a row */
#define FITTED 54 /* the digit's longer side on it, which leaves room for thickening */
#define FILL (20.0f / 28.0f)
#define THINNEST 6.0f /* stroke widths on the canvas that are left alone */
#define THICKEST 9.5f
#define UPRIGHT_SLOPE 0.2f /* rows that slope less are taken for upright writing */

typedef struct canvas {
    uint64_t rows[SIDE];
} canvas;

/* From the candidate's pixels to the canvas: a turn and a scale, then a shift. */
typedef struct mapping {
    float cosine, sine, x, y;
} mapping;

typedef struct extent {
    float low, high;
} extent;

static void include(extent *axis, float value) {
    axis->low = KN_MIN(axis->low, value);
    axis->high = KN_MAX(axis->high, value);
}

static mapping fit(const kn_candidate *candidate, const kn_component *component) {
    float slope = fabsf(candidate->slope) > UPRIGHT_SLOPE ? candidate->slope : 0;
    float cosine = 1 / sqrtf(1 + slope * slope), sine = slope * cosine;
    extent across = {INFINITY, -INFINITY}, down = across;
    for (int32_t at = component->first; at != KN_NO_RUN; at = candidate->runs[at].next)
        for (int end = 0; end < 2; end++) {
            float x = (float)(end ? candidate->runs[at].right - 1 : candidate->runs[at].left);
            float y = (float)candidate->runs[at].y;
            include(&across, x * cosine + y * sine);
            include(&down, y * cosine - x * sine);
        }
    float scale = FITTED / (1 + fmaxf(across.high - across.low, down.high - down.low));
    return (mapping){cosine * scale, sine * scale, (SIDE - (across.low + across.high) * scale) / 2,
                     (SIDE - (down.low + down.high) * scale) / 2};
}

static void plot(canvas *onto, mapping map, float x, float y) {
    int32_t column = (int32_t)(x * map.cosine + y * map.sine + map.x);
    int32_t row = (int32_t)(y * map.cosine - x * map.sine + map.y);
    onto->rows[kn_clamp(row, 0, SIDE - 1)] |= UINT64_C(1) << kn_clamp(column, 0, SIDE - 1);
}

/* A pixel of a small digit covers many of the canvas. Its grey and its neighbours' tell where in it
 * the stroke's edge runs. */
static void plot_finely(canvas *onto, mapping map, const kn_candidate *candidate, int32_t x,
                        int32_t y, int32_t parts) {
    float near[3][3], cut = (float)kn_plane_at(&candidate->cut, x / KN_TILE, y / KN_TILE);
    for (int32_t i = 0; i < 9; i++)
        near[i / 3][i % 3] = (float)kn_plane_at(&candidate->ink, x + i % 3 - 1, y + i / 3 - 1);
    float step = 1 / (float)parts;
    for (int32_t row = 0; row < parts; row++) {
        float down = ((float)row + 0.5f) * step - 0.5f, inks[3];
        for (int32_t i = 0; i < 3; i++)
            inks[i] = near[1][i] + (near[down < 0 ? 0 : 2][i] - near[1][i]) * fabsf(down);
        for (int32_t column = 0; column < parts; column++) {
            float right = ((float)column + 0.5f) * step - 0.5f;
            if (inks[1] + (inks[right < 0 ? 0 : 2] - inks[1]) * fabsf(right) > cut)
                plot(onto, map, (float)x + right, (float)y + down);
        }
    }
}

static void paint(canvas *onto, const kn_candidate *candidate, const kn_component *component) {
    mapping map = fit(candidate, component);
    /* Points this close together leave no pixel of the canvas out, however they are turned. */
    int32_t parts = (int32_t)ceilf(1.05f * (fabsf(map.cosine) + fabsf(map.sine)));
    for (int32_t at = component->first; at != KN_NO_RUN; at = candidate->runs[at].next) {
        kn_run_of_ink run = candidate->runs[at];
        for (int32_t x = run.left; x < run.right; x++)
            if (parts > 1)
                plot_finely(onto, map, candidate, x, run.y, parts);
            else
                plot(onto, map, (float)x, (float)run.y);
    }
}

static float stroke_width(const canvas *digit) {
    int area = 0, outline = 0;
    for (int y = 0; y < SIDE; y++) {
        uint64_t row = digit->rows[y];
        area += __builtin_popcountll(row);
        outline += __builtin_popcountll(row ^ row << 1) +
                   __builtin_popcountll(row ^ (y ? digit->rows[y - 1] : 0));
    }
    return outline ? (float)area / (0.4f * (float)outline) : THINNEST;
}

/* Widens every stroke by one pixel: to the right and down, or by turns to the left and up. Every
 * other pair leaves the corner out, which keeps the nib round. `flip` thins it instead. */
static void widen(canvas *digit, int turn, uint64_t flip) {
    uint64_t before = flip;
    for (int i = 0; i < SIDE; i++) {
        int y = turn % 2 ? SIDE - 1 - i : i;
        uint64_t own = digit->rows[y] ^ flip, wide = own | (turn % 2 ? own >> 1 : own << 1);
        digit->rows[y] = (wide | before) ^ flip;
        before = turn % 4 < 2 ? own : wide;
    }
}

/* By two pixels, but for the hairlines that this would break. */
static void thin(canvas *digit) {
    canvas core = *digit;
    for (int turn = 0; turn < 4; turn++)
        widen(&core, turn, UINT64_MAX);
    for (int turn = 0; turn < 4; turn++)
        widen(&core, turn, 0);
    canvas whole = *digit;
    for (int turn = 0; turn < 2; turn++) {
        widen(digit, turn, UINT64_MAX);
        widen(&core, turn, 0);
    }
    for (int y = 0; y < SIDE; y++)
        digit->rows[y] |= whole.rows[y] & ~core.rows[y];
}

static void even_strokes(canvas *digit) {
    float width = stroke_width(digit);
    for (int turn = 0; width + (float)turn < THINNEST; turn++)
        widen(digit, turn, 0);
    if (width > THICKEST)
        thin(digit);
}

/* Along one axis, from the count of ink in each line of the canvas. */
typedef struct spread {
    float low, high, centre;
} spread;

static spread measure(const int32_t counts[SIDE]) {
    int32_t low = SIDE, high = 0, mass = 0, moment = 0;
    for (int32_t i = 0; i < SIDE; i++) {
        low = counts[i] ? KN_MIN(low, i) : low;
        high = counts[i] ? i + 1 : high;
        mass += counts[i];
        moment += counts[i] * i;
    }
    return (spread){(float)low, (float)high, (float)moment / (float)KN_MAX(mass, 1) + 0.5f};
}

/* A line of the canvas falls on one line of the frame, and in part on the next. */
typedef struct landing {
    int32_t at;
    float first, second;
} landing;

static void land(spread axis, float scale, uint32_t side, landing lines[SIDE]) {
    float shift = (float)(side + 1) / 2 - axis.centre * scale;
    shift = fminf(fmaxf(shift, -axis.low * scale), (float)side - axis.high * scale);
    for (int32_t i = 0; i < SIDE; i++) {
        float from = fminf(fmaxf((float)i * scale + shift, 0), (float)side - 0.001f);
        int32_t at = (int32_t)from;
        float first = fminf(scale, (float)(at + 1) - from);
        lines[i] = (landing){at, first, scale - first};
    }
}

static void develop(const canvas *digit, const landing *across, const landing *down, uint32_t width,
                    uint32_t height, uint8_t *frame) {
    float cover[KN_MAX_SIDE + 1][KN_MAX_SIDE + 1];
    memset(cover, 0, (height + 1) * sizeof *cover);
    for (int32_t y = 0; y < SIDE; y++)
        for (uint64_t bits = digit->rows[y]; bits; bits &= bits - 1) {
            landing column = across[__builtin_ctzll(bits)], row = down[y];
            cover[row.at][column.at] += row.first * column.first;
            cover[row.at][column.at + 1] += row.first * column.second;
            cover[row.at + 1][column.at] += row.second * column.first;
            cover[row.at + 1][column.at + 1] += row.second * column.second;
        }
    for (uint32_t y = 0; y < height; y++)
        for (uint32_t x = 0; x < width; x++)
            *frame++ = (uint8_t)KN_MIN((int32_t)(cover[y][x] * 255 + 0.5f), 255);
}

void kn_candidate_draw_frame(const kn_candidate *candidate, const kn_component *component,
                             uint32_t width, uint32_t height, uint8_t *frame) {
    canvas digit = {0};
    paint(&digit, candidate, component);
    even_strokes(&digit);
    int32_t in_column[SIDE] = {0}, in_row[SIDE] = {0};
    for (int32_t y = 0; y < SIDE; y++)
        for (uint64_t bits = digit.rows[y]; bits; bits &= bits - 1) {
            in_column[__builtin_ctzll(bits)]++;
            in_row[y]++;
        }
    spread x = measure(in_column), y = measure(in_row);
    float longer = fmaxf(fmaxf(x.high - x.low, y.high - y.low), 1);
    float scale = fminf(FILL * (float)KN_MIN(width, height) / longer, 1);
    landing across[SIDE], down[SIDE];
    land(x, scale, width, across);
    land(y, scale, height, down);
    develop(&digit, across, down, width, height, frame);
}
