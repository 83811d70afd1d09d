/* Boxes around glyphs, and the windows through which the detector sees them. */
#ifndef KN_PRODUCERS_NUMBERS_WINDOWS_H
#define KN_PRODUCERS_NUMBERS_WINDOWS_H

#include "producers/numbers/pyramid.h"
#include "stages/detector.h"

/* A parallelogram around the ink, in the picture's pixels. */
typedef struct kn_glyph_box {
    float x, y; /* its centre */
    float width, height;
    float slant;   /* how far right it leans for each pixel up */
    bool is_light; /* the ink */
} kn_glyph_box;

static inline kn_glyph_box kn_glyph_box_of(const kn_box *box, bool is_light) {
    float width = (float)box->width, height = (float)box->height;
    return (kn_glyph_box){
        (float)box->x + width / 2, (float)box->y + height / 2, width, height, 0, is_light};
}

/* A glyph fills so much of its window, but a narrow one is widened by a quarter at most. */
#define KN_GLYPH_WIDTH 16.0F
#define KN_GLYPH_HEIGHT 20.0F

/* The picture's pixels along one of the window's. */
static inline float kn_step_down(const kn_glyph_box *box) {
    return box->height / KN_GLYPH_HEIGHT;
}

static inline float kn_step_across(const kn_glyph_box *box) {
    return KN_MAX(box->width / KN_GLYPH_WIDTH, 0.8F * kn_step_down(box));
}

/* How far right of the box's leaning axis another's centre lies. */
static inline float kn_offset_across(const kn_glyph_box *box, const kn_glyph_box *other) {
    return other->x - box->x + box->slant * (other->y - box->y);
}

/* The grey levels in the middle of a window. They are stretched over most of its range, so that a
 * bright frame beside a faint digit does not drown the digit's edges. */
typedef struct kn_grey_range {
    float darkest, brightest;
} kn_grey_range;

/* Light on dark, and upright. Beyond the picture, its border repeats. */
kn_grey_range kn_cut_window(const kn_pyramid *pyramid, const kn_glyph_box *box,
                            uint8_t window[KN_WINDOW_PIXELS]);

/* What an aligner should say of `box` to reach `goal`, and the box that it reaches. */
void kn_moves_toward(const kn_glyph_box *box, const kn_glyph_box *goal, float moves[KN_MOVES]);
kn_glyph_box kn_moved(const kn_glyph_box *box, const int32_t scores[KN_MOVES]);

/* --- The proposer's grid: a window for each tile of a level --- */

/* The height of the digits that a level is searched for, to within a quarter. */
#define KN_GRID_GLYPH 11.75F

/* A zeroed one is empty. */
typedef struct kn_grid {
    const kn_grey *level;
    float scale;
    kn_plane darkest, brightest, spare; /* in the middle of each window */
    int32_t least_range;                /* below it there is only noise */
} kn_grid;

kn_status kn_grid_lay(kn_grid *grid, const kn_pyramid *pyramid, uint32_t level, kn_error *error);
void kn_grid_free(kn_grid *grid);

static inline bool kn_grid_is_flat(const kn_grid *grid, size_t tile) {
    return grid->brightest.pixels[tile] - grid->darkest.pixels[tile] < grid->least_range;
}

kn_glyph_box kn_grid_box(const kn_grid *grid, size_t tile);
void kn_grid_cut(const kn_grid *grid, size_t tile, uint8_t *window);

#endif
