#include "producers/numbers/windows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"

enum { SIDE = KN_WINDOW_SIDE };

/* The middle's range becomes these levels. */
enum { PAPER = 24, INK = 232, LEAST_RANGE = 4 };

/* --- Around a box --- */

/* The most pixels of a level that one pixel of a window spans without skipping any. */
#define WIDEST_STEP 1.4F

enum { FRACTION_BITS = 16, ONE = 1 << FRACTION_BITS, MOST_COLUMNS = 256 };

static uint32_t level_for(const kn_pyramid *pyramid, const kn_glyph_box *box) {
    float step = KN_MAX(kn_step_down(box), kn_step_across(box) / WIDEST_STEP);
    uint32_t level = 0;
    while (level + 1 < pyramid->count && step > WIDEST_STEP * pyramid->scales[level])
        level++;
    return level;
}

/* Blends two rows, from the column `left` on. */
static void blend_rows(const kn_grey *level, float y, int32_t left, int32_t count,
                       uint16_t *restrict out) {
    int32_t last = (int32_t)level->height - 1, width = (int32_t)level->width;
    int32_t fixed = (int32_t)(KN_MIN(KN_MAX(y, 0), (float)last) * 128), row = fixed / 128;
    const uint8_t *upper = level->pixels + (size_t)row * level->stride;
    const uint8_t *lower = row < last ? upper + level->stride : upper;
    uint16_t below = (uint16_t)(fixed % 128), above = 128 - below;
    if (left >= 0 && left + count <= width) {
        for (int32_t x = 0; x < count; x++)
            out[x] = (uint16_t)(upper[left + x] * above + lower[left + x] * below);
        return;
    }
    for (int32_t x = 0; x < count; x++) {
        int32_t column = kn_clamp(left + x, 0, width - 1);
        out[x] = (uint16_t)(upper[column] * above + lower[column] * below);
    }
}

/* Bilinear, in 128ths of a grey level. */
static void sample(const kn_pyramid *pyramid, const kn_glyph_box *box, int16_t samples[][SIDE]) {
    uint32_t level = level_for(pyramid, box);
    float scale = pyramid->scales[level], down = kn_step_down(box) / scale;
    float across = KN_MIN(kn_step_across(box) / scale, (MOST_COLUMNS - 16.0F) / SIDE);
    int32_t step = (int32_t)(across * ONE), columns = (SIDE * step / ONE + 10) / 8 * 8;
    for (int32_t y = 0; y < SIDE; y++) {
        uint16_t row[MOST_COLUMNS];
        float lower = ((float)y - (SIDE - 1) / 2.0F) * down;
        float start = box->x / scale - 0.5F - box->slant * lower - (SIDE - 1) / 2.0F * across;
        int32_t left = (int32_t)start - (start < 0), at = (int32_t)((start - (float)left) * ONE);
        blend_rows(&pyramid->levels[level], box->y / scale - 0.5F + lower, left, columns, row);
        for (int32_t x = 0; x < SIDE; x++, at += step) {
            const uint16_t *pair = row + (at >> FRACTION_BITS);
            samples[y][x] =
                (int16_t)(pair[0] + ((pair[1] - pair[0]) * (at & (ONE - 1)) >> FRACTION_BITS));
        }
    }
}

kn_grey_range kn_cut_window(const kn_pyramid *pyramid, const kn_glyph_box *box,
                            uint8_t window[KN_WINDOW_PIXELS]) {
    int16_t samples[SIDE][SIDE], low = INT16_MAX, high = 0;
    sample(pyramid, box, samples);
    for (size_t y = 6; y < SIDE - 6; y++)
        for (size_t x = 6; x < SIDE - 6; x++) {
            low = (int16_t)KN_MIN(low, samples[y][x]);
            high = (int16_t)KN_MAX(high, samples[y][x]);
        }
    float gain = (float)(INK - PAPER) / (float)KN_MAX(high - low, LEAST_RANGE * 128);
    float paper = box->is_light ? low : high, slope = box->is_light ? gain : -gain;
    const int16_t *all = &samples[0][0];
    for (size_t at = 0; at < KN_WINDOW_PIXELS; at++)
        window[at] = (uint8_t)kn_clamp((int32_t)(((float)all[at] - paper) * slope + PAPER), 0, 255);
    return (kn_grey_range){(float)low / 128, (float)high / 128};
}

/* A move of 1 is about the error that a proposal has. */
#define SHIFT_UNIT 3.0F /* pixels of the window */
#define HEIGHT_UNIT 0.2F
#define WIDTH_UNIT 5.0F /* pixels of the window */
#define SLANT_UNIT 0.3F

void kn_moves_toward(const kn_glyph_box *box, const kn_glyph_box *goal, float moves[KN_MOVES]) {
    float across = kn_step_across(box), down = kn_step_down(box);
    moves[KN_MOVE_X] = kn_offset_across(box, goal) / across / SHIFT_UNIT;
    moves[KN_MOVE_Y] = (goal->y - box->y) / down / SHIFT_UNIT;
    moves[KN_MOVE_HEIGHT] = (goal->height / box->height - 1) / HEIGHT_UNIT;
    moves[KN_MOVE_WIDTH] = (goal->width / across - KN_GLYPH_WIDTH) / WIDTH_UNIT;
    moves[KN_MOVE_SLANT] = (goal->slant - box->slant) * down / across / SLANT_UNIT;
}

static float limited(float value, float low, float high) {
    return KN_MIN(KN_MAX(value, low), high);
}

kn_glyph_box kn_moved(const kn_glyph_box *box, const int32_t scores[KN_MOVES]) {
    float across = kn_step_across(box), down = kn_step_down(box), moves[KN_MOVES];
    for (size_t i = 0; i < KN_MOVES; i++)
        moves[i] = limited((float)scores[i] / KN_SCORE_UNIT, -3, 3);
    float lower = moves[KN_MOVE_Y] * SHIFT_UNIT * down;
    float height = box->height * (1 + moves[KN_MOVE_HEIGHT] * HEIGHT_UNIT);
    float width = (moves[KN_MOVE_WIDTH] * WIDTH_UNIT + KN_GLYPH_WIDTH) * across;
    return (kn_glyph_box){
        .x = box->x + moves[KN_MOVE_X] * SHIFT_UNIT * across - box->slant * lower,
        .y = box->y + lower,
        .width = limited(width, 0.1F * height, 2.2F * height),
        .height = height,
        .slant = limited(box->slant + moves[KN_MOVE_SLANT] * SLANT_UNIT * across / down, -0.7F, 1),
        .is_light = box->is_light};
}

/* --- On the grid --- */

/* A level with fewer windows may be all digits, so its quietest ones do not show the noise. */
enum { MANY_WINDOWS = 1500, MOST_NOISE = 24 };

static int32_t least_range_of(const kn_grid *grid) {
    size_t tiles = (size_t)grid->darkest.width * (size_t)grid->darkest.height;
    uint32_t counts[256] = {0};
    if (tiles < MANY_WINDOWS)
        return LEAST_RANGE;
    for (size_t tile = 0; tile < tiles; tile += 3)
        counts[grid->brightest.pixels[tile] - grid->darkest.pixels[tile]]++;
    return kn_clamp(2 * kn_quantile(counts, 0.3F) + 3, 2 * LEAST_RANGE, MOST_NOISE);
}

kn_status kn_grid_lay(kn_grid *grid, const kn_pyramid *pyramid, uint32_t level, kn_error *error) {
    grid->level = &pyramid->levels[level];
    grid->scale = pyramid->scales[level];
    KN_TRY(kn_plane_tiles(grid->level, &grid->darkest, &grid->brightest, error));
    KN_TRY(kn_plane_resize(&grid->spare, grid->darkest.width, grid->darkest.height, error));
    kn_plane_erode(&grid->darkest, 1, &grid->spare);
    kn_plane_dilate(&grid->brightest, 1, &grid->spare);
    grid->least_range = least_range_of(grid);
    return KN_OK;
}

void kn_grid_free(kn_grid *grid) {
    free(grid->darkest.pixels);
    free(grid->brightest.pixels);
    free(grid->spare.pixels);
}

typedef struct place {
    int32_t x, y;
} place;

static place centre_of(const kn_grid *grid, size_t tile) {
    int32_t across = grid->darkest.width;
    return (place){(int32_t)tile % across * KN_TILE + KN_TILE / 2,
                   (int32_t)tile / across * KN_TILE + KN_TILE / 2};
}

kn_glyph_box kn_grid_box(const kn_grid *grid, size_t tile) {
    place centre = centre_of(grid, tile);
    float height = KN_GRID_GLYPH * grid->scale;
    return (kn_glyph_box){(float)centre.x * grid->scale, (float)centre.y * grid->scale,
                          .width = 0.8F * height, .height = height};
}

void kn_grid_cut(const kn_grid *grid, size_t tile, uint8_t *window) {
    const kn_grey *level = grid->level;
    place centre = centre_of(grid, tile);
    int32_t left = centre.x - KN_GRID_WIDTH / 2, top = centre.y - KN_GRID_HEIGHT / 2;
    int32_t width = (int32_t)level->width, height = (int32_t)level->height;
    uint8_t *out = window;
    for (int32_t y = top; y < top + KN_GRID_HEIGHT; y++, out += KN_GRID_WIDTH) {
        const uint8_t *row = level->pixels + (size_t)kn_clamp(y, 0, height - 1) * level->stride;
        if (left >= 0 && left + KN_GRID_WIDTH <= width)
            memcpy(out, row + left, KN_GRID_WIDTH);
        else
            for (int32_t x = 0; x < KN_GRID_WIDTH; x++)
                out[x] = row[kn_clamp(left + x, 0, width - 1)];
    }
    /* In 16 bits, for vector code: first cut off what would leave the range. */
    int32_t darkest = grid->darkest.pixels[tile], brightest = grid->brightest.pixels[tile];
    int32_t room = (brightest - darkest) / 8;
    uint8_t low = (uint8_t)KN_MAX(darkest - room, 0), high = (uint8_t)KN_MIN(brightest + room, 255);
    uint16_t gain = (uint16_t)(255 * 256 / KN_MAX(high - low, LEAST_RANGE));
    for (size_t at = 0; at < (size_t)KN_GRID_WIDTH * KN_GRID_HEIGHT; at++) {
        uint8_t under = window[at] < high ? window[at] : high, over = under > low ? under : low;
        window[at] = (uint8_t)((uint16_t)((uint8_t)(over - low) * gain) >> 8);
    }
}
