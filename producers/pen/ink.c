#include "producers/pen/strokes.h"

#include <string.h>

#include "base/arith.h"
#include "kenyon/network.h"

#define LANES 4

typedef float floats __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t masks __attribute__((vector_size(LANES * sizeof(float))));

/* Each pixel holds the most ink that any line gives it; over 255 is full. */
typedef struct canvas {
    floats rows[KN_MAX_SIDE][KN_MAX_SIDE / LANES];
    int32_t width, height;
    float reach; /* no ink lies further from a line */
    float gain;  /* ink for each unit of squared distance inside that */
} canvas;

static floats larger(floats a, floats b) {
    masks first = a > b;
    return (floats)((first & (masks)a) | (~first & (masks)b));
}

static floats within_unit(floats t) {
    floats one = {1, 1, 1, 1};
    masks over = t > one;
    return (floats)((over & (masks)one) | (~over & (t > 0) & (masks)t));
}

static int32_t first_pixel(float a, float b, float reach, int32_t side) {
    return kn_clamp((int32_t)(KN_MIN(a, b) - reach + 1), 0, side - 1);
}

static int32_t last_pixel(float a, float b, float reach, int32_t side) {
    return kn_clamp((int32_t)(KN_MAX(a, b) + reach), 0, side - 1);
}

static void ink_line(canvas *paper, kn_line line) {
    float reach = paper->reach, gain = paper->gain;
    float run = line.to.x - line.from.x, rise = line.to.y - line.from.y;
    float inverse = 1 / (run * run + rise * rise + 1e-6f);
    int32_t left = first_pixel(line.from.x, line.to.x, reach, paper->width) / LANES;
    int32_t right = last_pixel(line.from.x, line.to.x, reach, paper->width) / LANES;
    int32_t top = first_pixel(line.from.y, line.to.y, reach, paper->height);
    int32_t bottom = last_pixel(line.from.y, line.to.y, reach, paper->height);
    for (int32_t column = left; column <= right; column++) {
        floats x = (floats){0, 1, 2, 3} + ((float)(column * LANES) - line.from.x);
        for (int32_t row = top; row <= bottom; row++) {
            float y = (float)row - line.from.y;
            floats along = within_unit(x * (run * inverse) + y * (rise * inverse));
            floats off_x = x - along * run, off_y = y - along * rise;
            floats ink = (reach * reach - (off_x * off_x + off_y * off_y)) * gain;
            paper->rows[row][column] = larger(ink, paper->rows[row][column]);
        }
    }
}

static void develop_row(const floats *row, uint32_t width, uint8_t *pixels) {
    const float *ink = (const float *)row;
    for (uint32_t x = 0; x < width; x++)
        pixels[x] = (uint8_t)KN_MIN((int32_t)ink[x], 255);
}

/* Ink falls from full to none across a band about the nib's edge. It is linear in the squared
 * distance, which looks the same and spares a root a pixel. */
void kn_pen_ink(const kn_line *lines, uint32_t count, float radius, uint32_t width, uint32_t height,
                uint8_t *frame) {
    canvas paper;
    float core = radius - 0.5f;
    paper.width = (int32_t)width;
    paper.height = (int32_t)height;
    paper.reach = radius + 0.5f;
    paper.gain = 255 / (paper.reach * paper.reach - core * core);
    memset(paper.rows, 0, height * sizeof *paper.rows);
    for (uint32_t i = 0; i < count; i++)
        ink_line(&paper, lines[i]);
    for (uint32_t y = 0; y < height; y++)
        develop_row(paper.rows[y], width, frame + (size_t)y * width);
}
