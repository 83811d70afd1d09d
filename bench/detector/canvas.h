/* A drawn picture, and the truth about it. Things are laid out about its centre, and the whole
 * layout is turned a little. Tones run from 0 for ink to 1 for paper, and may go beyond. */
#ifndef KN_BENCH_DETECTOR_CANVAS_H
#define KN_BENCH_DETECTOR_CANVAS_H

#include "bench/detector/dice.h"
#include "bench/detector/shapes.h"
#include "producers/numbers/windows.h"
#include "producers/pen/strokes.h"

enum { CANVAS_WIDTH = 288, CANVAS_HEIGHT = 128, CANVAS_PIXELS = CANVAS_WIDTH * CANVAS_HEIGHT };
enum { MOST_TRUTHS = 1024 };

/* An output for what could be read either way, and so teaches nothing. */
enum { UNCLEAR = KN_CLASSIFIER_KINDS };

/* A mark's or a letter's box is that of a digit in its place. */
typedef struct truth {
    kn_glyph_box box;
    uint8_t output;
} truth;

typedef struct canvas {
    const shapes *shapes;
    dice random;
    float cosine, sine;
    float size;   /* of the main digits */
    float finest; /* the narrowest gap or stroke that must survive blurring */
    float tones[CANVAS_PIXELS], spare[CANVAS_PIXELS];
    uint8_t pixels[CANVAS_PIXELS];
    kn_grey picture; /* all of those, or a crop */
    truth truths[MOST_TRUTHS];
    uint32_t truth_count;
} canvas;

/* Where a thing's own units lie in the layout. */
typedef struct placement {
    float x, y, across, down, slant;
} placement;

typedef struct paint {
    float tone, opacity;
    float softness; /* pixels that its edges are blurred by */
} paint;

static const paint full_ink = {0, 1, 0};

/* The rows, in the placement's units, outside which nothing is painted. */
typedef struct slot {
    float top, bottom;
} slot;

static const slot no_slot = {-1000, 1000};

/* The placement is of the shape's centre. Strokes grow by `bolder` on each side. */
void paint_shape(canvas *on, placement at, const shape *glyph, float bolder, slot within,
                 paint with);

/* A bar along x, whose ends are cut square at `pointed` 0, and to a point at 1. */
typedef struct bar {
    float x, y, half_length, half_width, pointed;
    bool is_upright;
} bar;

void paint_bar(canvas *on, placement at, bar stroke, paint with);

/* In the layout's pixels. */
void paint_box(canvas *on, float left, float top, float right, float bottom, paint with);
void paint_line(canvas *on, kn_point from, kn_point to, float radius, paint with);
void paint_blob(canvas *on, kn_point at, float half_width, float half_height, paint with);

/* `box` is in the layout. */
void add_truth(canvas *on, kn_glyph_box box, uint32_t output);

#endif
