/* The glyphs that scenes are drawn with, as distance fields, so that strokes can have any width. */
#ifndef KN_BENCH_DETECTOR_SHAPES_H
#define KN_BENCH_DETECTOR_SHAPES_H

#include "bench/detector/dice.h"
#include "bench/finder/mnist.h"

enum { SHAPE_SIDE = 64, SHAPE_PIXELS = SHAPE_SIDE * SHAPE_SIDE, STEPS_A_PIXEL = 12 };

/* As glyphs.py draws them. */
enum { FIRST_CAPITAL = 10, FIRST_SMALL = 36, FIRST_SIGN = 62, CHARACTERS = 78 };
enum { BASELINE = 49, DIGIT_HEIGHT = 36 };
typedef enum font_style { PRINTED, HANDWRITTEN, SEGMENTED, FONT_STYLES } font_style;

typedef struct shape {
    int8_t distance[SHAPE_PIXELS]; /* to the outline, or to a pen's path; negative inside */
    float slant;
    float left, right, top, bottom; /* of the ink, with the slant taken out about the middle row */
    float depth;                    /* half a stroke's width; 0 for a pen's path */
    uint8_t digit;
} shape;

typedef struct shape_set {
    shape *at;
    uint32_t count;
} shape_set;

typedef struct shapes {
    shape_set fonts[FONT_STYLES]; /* CHARACTERS for each font */
    shape_set written, written_bold, penned, penned_letters;
} shapes;

static inline const shape *any_of(dice *random, const shape_set *set) {
    return &set->at[below(random, set->count)];
}

static inline const shape *any_font(dice *random, const shapes *all, font_style style) {
    const shape_set *fonts = &all->fonts[style];
    return fonts->at + (size_t)below(random, fonts->count / CHARACTERS) * CHARACTERS;
}

/* In a font. */
static inline int character_index(char letter) {
    return letter < 'a' ? FIRST_CAPITAL + letter - 'A' : FIRST_SMALL + letter - 'a';
}

kn_status shapes_load(shapes *all, const char *glyph_path, const mnist *digits, kn_error *error);
void shapes_free(shapes *all);

#endif
