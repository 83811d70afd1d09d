#include "cli/output/drawing.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { GLYPH_WIDTH = 3, GLYPH_HEIGHT = 5, LONGEST_TAG = 12 };

typedef struct canvas {
    uint8_t *pixels;
    long width, height;
} canvas;

static const uint8_t sure[] = {0, 140, 60}, unsure[] = {220, 40, 40}, white[] = {255, 255, 255};

/* Each octal digit is a row of three dots. What is not here is drawn as the question mark. */
static const char characters[] = "?0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ+-.,=/ ";
static const uint16_t glyphs[] = {
    071302, 075557, 026227, 071747, 071717, 055711, 074717, 074757, 071122, 075757, 075717,
    025755, 065656, 034443, 065556, 074647, 074644, 034553, 055755, 072227, 011152, 055655,
    044447, 057755, 065555, 025552, 065644, 025573, 065655, 034216, 072222, 055557, 055552,
    055775, 055255, 055222, 071247, 002720, 000700, 000002, 000024, 007070, 011244, 000000};
_Static_assert(sizeof glyphs / sizeof *glyphs == sizeof characters - 1, "a glyph a character");

static long larger(long a, long b) {
    return a > b ? a : b;
}

static void fill(const canvas *c, long left, long top, long width, long height,
                 const uint8_t *colour) {
    for (long y = larger(top, 0); y < top + height && y < c->height; y++)
        for (long x = larger(left, 0); x < left + width && x < c->width; x++)
            memcpy(c->pixels + 3 * (y * c->width + x), colour, 3);
}

static void draw_glyph(const canvas *c, long left, long top, long dot, char character) {
    const char *known = strchr(characters, toupper((unsigned char)character));
    unsigned bits = glyphs[known ? known - characters : 0];
    for (long i = 0; i < GLYPH_WIDTH * GLYPH_HEIGHT; i++)
        if (bits >> (GLYPH_WIDTH * GLYPH_HEIGHT - 1 - i) & 1)
            fill(c, left + i % GLYPH_WIDTH * dot, top + i / GLYPH_WIDTH * dot, dot, dot, white);
}

/* The tag stands on the box, or hangs inside it at the picture's top edge. */
static void draw_answer(const canvas *c, const kn_origin *box, const char *name) {
    const uint8_t *colour = name ? sure : unsure;
    long line = larger(box->height / 40, 1), dot = larger(box->height / 16, 1);
    long left = box->x - line, top = box->y - line;
    long width = box->width + 2 * line, height = box->height + 2 * line;
    fill(c, left, top, width, line, colour);
    fill(c, left, top + height - line, width, line, colour);
    fill(c, left, top, line, height, colour);
    fill(c, left + width - line, top, line, height, colour);
    const char *text = name ? name : "?";
    long length = (long)strnlen(text, LONGEST_TAG), tag_height = (GLYPH_HEIGHT + 2) * dot;
    left = larger(left, 0);
    top = larger(top - tag_height, 0);
    fill(c, left, top, (length * (GLYPH_WIDTH + 1) + 1) * dot, tag_height, colour);
    for (long i = 0; i < length; i++)
        draw_glyph(c, left + (i * (GLYPH_WIDTH + 1) + 1) * dot, top + dot, dot, text[i]);
}

uint8_t *drawing_of(const uint8_t *grey, uint32_t width, uint32_t height, const scene *answers) {
    size_t area = (size_t)width * height;
    canvas c = {malloc(3 * area), width, height};
    for (size_t i = 0; c.pixels && i < area; i++)
        memset(c.pixels + 3 * i, grey[i], 3);
    for (size_t i = 0; c.pixels && answers && i < answers->count; i++)
        draw_answer(&c, &answers->origins[i], answers->names[i]);
    return c.pixels;
}
