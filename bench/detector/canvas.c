#include "bench/detector/canvas.h"

/* How far a point is outside a thing, in its own units. */
typedef float distance_to(const void *thing, float x, float y);

/* A rectangle in a placement's units. */
typedef struct extent {
    float left, top, right, bottom;
} extent;

static kn_point on_canvas(const canvas *on, float x, float y) {
    return (kn_point){x * on->cosine - y * on->sine + CANVAS_WIDTH / 2.0F,
                      x * on->sine + y * on->cosine + CANVAS_HEIGHT / 2.0F};
}

static extent pixels_under(const canvas *on, placement at, extent own, float margin) {
    extent all = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (int corner = 0; corner < 4; corner++) {
        float y = (corner / 2 ? own.bottom : own.top) * at.down;
        float x = (corner % 2 ? own.right : own.left) * at.across - at.slant * y;
        kn_point point = on_canvas(on, at.x + x, at.y + y);
        all = (extent){fminf(all.left, point.x), fminf(all.top, point.y), fmaxf(all.right, point.x),
                       fmaxf(all.bottom, point.y)};
    }
    return (extent){fmaxf(all.left - margin, 0), fmaxf(all.top - margin, 0),
                    fminf(all.right + margin, CANVAS_WIDTH),
                    fminf(all.bottom + margin, CANVAS_HEIGHT)};
}

static inline void fill(canvas *on, placement at, extent own, distance_to *distance,
                        const void *thing, paint with) {
    extent area = pixels_under(on, at, own, 1.5F + with.softness);
    kn_point centre = on_canvas(on, at.x, at.y);
    float sharpness = sqrtf(at.across * at.down) / (1 + 2 * with.softness);
    for (int y = (int)area.top; y < (int)area.bottom; y++)
        for (int x = (int)area.left; x < (int)area.right; x++) {
            float right = (float)x + 0.5F - centre.x, lower = (float)y + 0.5F - centre.y;
            float down = lower * on->cosine - right * on->sine;
            float across = right * on->cosine + lower * on->sine + at.slant * down;
            float cover = 0.5F - distance(thing, across / at.across, down / at.down) * sharpness;
            float *tone = &on->tones[y * CANVAS_WIDTH + x];
            *tone += KN_MIN(KN_MAX(cover, 0), 1) * with.opacity * (with.tone - *tone);
        }
}

typedef struct shown_shape {
    const shape *glyph;
    float bolder;
    slot within;
} shown_shape;

static float distance_to_shape(const void *thing, float x, float y) {
    const shown_shape *shown = thing;
    const shape *glyph = shown->glyph;
    float row = y + (glyph->top + glyph->bottom) / 2;
    float column = x + (glyph->left + glyph->right) / 2 - glyph->slant * (row - SHAPE_SIDE / 2.0F);
    if (row < 0 || column < 0 || row >= SHAPE_SIDE - 1 || column >= SHAPE_SIDE - 1)
        return SHAPE_SIDE;
    const int8_t *near = &glyph->distance[(int)row * SHAPE_SIDE + (int)column];
    float right = column - (float)(int)column, lower = row - (float)(int)row;
    float above = (float)near[0] + right * (float)(near[1] - near[0]);
    float under =
        (float)near[SHAPE_SIDE] + right * (float)(near[SHAPE_SIDE + 1] - near[SHAPE_SIDE]);
    float distance = (above + lower * (under - above)) / STEPS_A_PIXEL - shown->bolder;
    return KN_MAX(distance, KN_MAX(shown->within.top - y, y - shown->within.bottom));
}

void paint_shape(canvas *on, placement at, const shape *glyph, float bolder, slot within,
                 paint with) {
    float across = (glyph->right - glyph->left) / 2 + bolder + 1;
    float down = (glyph->bottom - glyph->top) / 2 + bolder + 1;
    if (glyph->right > glyph->left)
        fill(on, at, (extent){-across, -down, across, down}, distance_to_shape,
             &(shown_shape){glyph, bolder, within}, with);
}

static float distance_to_bar(const void *thing, float x, float y) {
    const bar *stroke = thing;
    float along = fabsf(stroke->is_upright ? y - stroke->y : x - stroke->x) - stroke->half_length;
    float aside = fabsf(stroke->is_upright ? x - stroke->x : y - stroke->y);
    return KN_MAX(aside - stroke->half_width, along + stroke->pointed * aside);
}

void paint_bar(canvas *on, placement at, bar stroke, paint with) {
    float across = stroke.is_upright ? stroke.half_width : stroke.half_length;
    float down = stroke.is_upright ? stroke.half_length : stroke.half_width;
    fill(on, at, (extent){stroke.x - across, stroke.y - down, stroke.x + across, stroke.y + down},
         distance_to_bar, &stroke, with);
}

void paint_box(canvas *on, float left, float top, float right, float bottom, paint with) {
    paint_bar(on, (placement){(left + right) / 2, (top + bottom) / 2, 1, 1, 0},
              (bar){.half_length = (right - left) / 2, .half_width = (bottom - top) / 2}, with);
}

typedef struct capsule {
    kn_point end;
    float radius;
} capsule;

static float distance_to_capsule(const void *thing, float x, float y) {
    const capsule *line = thing;
    kn_point end = line->end;
    float along = (x * end.x + y * end.y) / (end.x * end.x + end.y * end.y + 1e-6F);
    along = KN_MIN(KN_MAX(along, 0), 1);
    x -= along * end.x;
    y -= along * end.y;
    return sqrtf(x * x + y * y) - line->radius;
}

void paint_line(canvas *on, kn_point from, kn_point to, float radius, paint with) {
    capsule line = {{to.x - from.x, to.y - from.y}, radius};
    extent own = {fminf(line.end.x, 0) - radius, fminf(line.end.y, 0) - radius,
                  fmaxf(line.end.x, 0) + radius, fmaxf(line.end.y, 0) + radius};
    fill(on, (placement){from.x, from.y, 1, 1, 0}, own, distance_to_capsule, &line, with);
}

void paint_blob(canvas *on, kn_point at, float half_width, float half_height, paint with) {
    fill(on, (placement){at.x, at.y, half_width, half_height, 0}, (extent){-1, -1, 1, 1},
         distance_to_capsule, &(capsule){.radius = 1}, with);
}

void add_truth(canvas *on, kn_glyph_box box, uint32_t output) {
    kn_point centre = on_canvas(on, box.x, box.y);
    box.x = centre.x;
    box.y = centre.y;
    box.slant += on->sine;
    bool is_near = fabsf(box.x - CANVAS_WIDTH / 2.0F) < CANVAS_WIDTH / 2.0F + box.height &&
                   fabsf(box.y - CANVAS_HEIGHT / 2.0F) < CANVAS_HEIGHT / 2.0F + box.height;
    if (is_near && on->truth_count < MOST_TRUTHS)
        on->truths[on->truth_count++] = (truth){box, (uint8_t)output};
}
