/* Drawn scenes: what the detector learns from. No real picture is among them. */
#ifndef KN_BENCH_DETECTOR_SCENES_H
#define KN_BENCH_DETECTOR_SCENES_H

#include "bench/detector/canvas.h"

/* The edges of the layout that show. */
#define LEFT (-CANVAS_WIDTH / 2.0F)
#define RIGHT (CANVAS_WIDTH / 2.0F)
#define TOP (-CANVAS_HEIGHT / 2.0F)
#define BOTTOM (CANVAS_HEIGHT / 2.0F)

/* Draws the index-th scene of a stream. `on` has its shapes. */
void draw_scene(canvas *on, uint64_t stream, uint64_t index);

/* --- writing.c --- */

/* A font or a hand, and where its next glyph goes. */
typedef struct writer {
    const shape *font; /* NULL for a hand that writes as MNIST's writers and `pen` do */
    bool is_hand, is_bold, is_cursive;
    float x, y;           /* of the row's middle */
    float height;         /* of a digit */
    float stretch, slant; /* across */
    float stroke, gap;    /* shares of the height; a font's own strokes grow by `stroke` */
    float unsteadiness;
    paint ink;
} writer;

writer choose_printer(canvas *on, float height);
writer choose_hand(canvas *on, float height);

/* Each moves the writer on. */
void write_digit(canvas *on, writer *by, int digit); /* any, if that is negative */
void write_number(canvas *on, writer *by, uint32_t digits);
void write_word(canvas *on, writer *by, uint32_t letters);
void write_row(canvas *on, writer *by, float share_of_words);

/* A digit on a counter's wheel, `turned` of the way to the next one. */
void write_wheel(canvas *on, const writer *by, float opening, float spacing, float turned);

/* --- paper.c, displays.c, wheels.c --- */

void draw_handwriting(canvas *on);
void draw_print(canvas *on);
void draw_table(canvas *on);
void draw_clutter(canvas *on, uint32_t things, float opacity);
void draw_display(canvas *on);
void draw_wheels(canvas *on);

/* --- camera.c: light, lens and sensor, which turn the tones into pixels --- */

void add_mottle(canvas *on, float grain, float strength);
void photograph(canvas *on, bool is_light);

#endif
