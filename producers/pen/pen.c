/* Shapes a digit: a form, jittered, warped, and fitted to the frame. Only IEEE + - * / and sqrt are
 * used, so that every machine gives the same pixels. */
#include "producers/pen/pen.h"

#include <math.h>

#include "base/arith.h"
#include "producers/pen/strokes.h"

#define MAX_KNOTS (KN_PEN_FORM_BYTES / 2)
#define STEPS 3 /* straight lines from one knot to the next */
#define MAX_LINES (MAX_KNOTS * STEPS)
#define FILL (20.0f / 28.0f) /* of the frame's side, as in MNIST */
#define JITTER 0.06f         /* of the digit's height */
#define PRINT_FREEDOM 0.4f
#define FRINGE 0.8f /* pixels that the soft edges add to a digit */

enum {
    DRAW_DIGIT,
    DRAW_FORM,
    DRAW_ASPECT,
    DRAW_SLANT,
    DRAW_TURN,
    DRAW_TAPER,
    DRAW_BOW,
    DRAW_WAIST,
    DRAW_WIDTH,
    DRAW_SHIFT_X,
    DRAW_SHIFT_Y,
    DRAW_KNOTS
};

/* One writer's habits. */
typedef struct hand {
    uint64_t key;
    float aspect, slant, taper, bow, waist, jitter;
    float sine, cosine;
} hand;

typedef struct drawing {
    kn_line lines[MAX_LINES];
    uint32_t count;
} drawing;

/* From -1 to 1, most often near 0. */
static float vary(uint64_t key, uint32_t index) {
    uint32_t bits = kn_draw(key, index);
    return (float)((int32_t)(bits >> 16) - (int32_t)(bits & 0xFFFF)) / 65536;
}

/* `freedom` is 1 for handwriting, and less for print. */
static hand choose_hand(uint64_t key, float freedom) {
    float half_turn = freedom * 0.11f * vary(key, DRAW_TURN); /* the tangent of half the angle */
    float square = half_turn * half_turn;
    return (hand){.key = key,
                  .aspect = 1.02f + 0.38f * vary(key, DRAW_ASPECT),
                  .slant = freedom * (0.14f + 0.5f * vary(key, DRAW_SLANT)),
                  .taper = freedom * 0.5f * vary(key, DRAW_TAPER),
                  .bow = freedom * 0.3f * vary(key, DRAW_BOW),
                  .waist = freedom * 0.4f * vary(key, DRAW_WAIST),
                  .jitter = freedom * JITTER,
                  .sine = 2 * half_turn / (1 + square),
                  .cosine = (1 - square) / (1 + square)};
}

/* The jitter is keyed by the knot's place in the form, so strokes that meet there still meet. */
static kn_point place_knot(const hand *writer, const uint8_t *knot) {
    uint32_t draw = DRAW_KNOTS + 2 * (knot[0] * 100u + knot[1]);
    float x = (float)(knot[0] - 50) / 100 + writer->jitter * vary(writer->key, draw);
    float y = (float)(knot[1] - 50) / 100 + writer->jitter * vary(writer->key, draw + 1);
    float middle = 0.25f - y * y;
    x = x * writer->aspect * (1 + writer->taper * y) + writer->bow * middle - writer->slant * y;
    y += writer->waist * middle;
    return (kn_point){x * writer->cosine - y * writer->sine, x * writer->sine + y * writer->cosine};
}

/* The Catmull-Rom curve from b to c. */
static float curve(float a, float b, float c, float d, float t) {
    return b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)));
}

static void add_stroke(drawing *digit, const kn_point *knots, uint32_t count) {
    for (uint32_t i = 0; i + 1 < count; i++) {
        kn_point a = knots[i ? i - 1 : 0], b = knots[i], c = knots[i + 1];
        kn_point d = knots[KN_MIN(i + 2, count - 1)], from = b;
        for (int step = 1; step <= STEPS; step++) {
            float t = (float)step / STEPS;
            kn_point to = {curve(a.x, b.x, c.x, d.x, t), curve(a.y, b.y, c.y, d.y, t)};
            digit->lines[digit->count++] = (kn_line){from, to};
            from = to;
        }
    }
}

static void trace_form(drawing *digit, const hand *writer, const uint8_t *form) {
    digit->count = 0;
    while (*form) {
        kn_point knots[MAX_KNOTS];
        uint32_t count = 0;
        for (; *form && *form != KN_PEN_LIFT; form += 2)
            knots[count++] = place_knot(writer, form);
        add_stroke(digit, knots, count);
        form += *form == KN_PEN_LIFT;
    }
}

/* The lines' reach and centre of mass along one axis. */
typedef struct extent {
    float low, high, centre;
} extent;

static void include_line(extent *axis, float from, float to, float length) {
    axis->low = KN_MIN(axis->low, KN_MIN(from, to));
    axis->high = KN_MAX(axis->high, KN_MAX(from, to));
    axis->centre += length * (from + to) / 2;
}

static void measure(const drawing *digit, extent *across, extent *down) {
    *across = *down = (extent){INFINITY, -INFINITY, 0};
    float total = 0;
    for (uint32_t i = 0; i < digit->count; i++) {
        kn_line line = digit->lines[i];
        float x = line.to.x - line.from.x, y = line.to.y - line.from.y;
        float length = sqrtf(x * x + y * y);
        include_line(across, line.from.x, line.to.x, length);
        include_line(down, line.from.y, line.to.y, length);
        total += length;
    }
    across->centre /= total;
    down->centre /= total;
}

/* The shift that brings the centre of mass to `target`, or as near as keeps the ink in view. */
static float centring(extent axis, float scale, float radius, uint32_t side, float target) {
    float least = radius - 0.5f - axis.low * scale;
    float most = (float)side - 0.5f - radius - axis.high * scale;
    return KN_MIN(KN_MAX(target - axis.centre * scale, least), most);
}

/* MNIST's digits were moved by whole pixels, so their centres lie within half a pixel of 14. */
static void fit(drawing *digit, uint64_t key, float radius, uint32_t width, uint32_t height) {
    extent across, down;
    measure(digit, &across, &down);
    float room = FILL * (float)KN_MIN(width, height) - 2 * radius - FRINGE;
    float scale = room / KN_MAX(across.high - across.low, down.high - down.low);
    float x = centring(across, scale, radius, width, ((float)width + vary(key, DRAW_SHIFT_X)) / 2);
    float y = centring(down, scale, radius, height, ((float)height + vary(key, DRAW_SHIFT_Y)) / 2);
    for (uint32_t i = 0; i < digit->count; i++) {
        kn_line *line = &digit->lines[i];
        line->from = (kn_point){line->from.x * scale + x, line->from.y * scale + y};
        line->to = (kn_point){line->to.x * scale + x, line->to.y * scale + y};
    }
}

static float choose_radius(uint64_t key, uint32_t side) {
    float radius = (1.2f + 0.65f * vary(key, DRAW_WIDTH)) * (float)side / 28;
    return KN_MAX(radius, 0.55f); /* a thinner stroke fades between pixels */
}

static void draw_form(uint64_t key, const uint8_t *form, float freedom, uint32_t width,
                      uint32_t height, uint8_t *frame) {
    hand writer = choose_hand(key, freedom);
    float radius = choose_radius(key, KN_MIN(width, height));
    drawing digit;
    trace_form(&digit, &writer, form);
    fit(&digit, key, radius, width, height);
    kn_pen_ink(digit.lines, digit.count, radius, width, height, frame);
}

uint32_t kn_pen_draw(uint64_t seed, uint64_t index, uint32_t width, uint32_t height,
                     uint8_t *frame) {
    uint64_t key = kn_key(seed, KN_FOR_PEN, index);
    uint32_t value = kn_draw_below(key, DRAW_DIGIT, KN_PEN_DIGITS);
    const uint8_t *form = kn_pen_forms[value][kn_draw_below(key, DRAW_FORM, KN_PEN_FORMS)];
    draw_form(key, form, 1, width, height, frame);
    return value;
}

uint32_t kn_pen_draw_rare(uint64_t seed, uint64_t index, uint32_t width, uint32_t height,
                          uint8_t *frame) {
    uint64_t key = kn_key(seed, KN_FOR_PEN, index);
    const kn_rare_form *form = &kn_rare_forms[kn_draw_below(key, DRAW_FORM, kn_rare_form_count)];
    draw_form(key, form->points, form->printed ? PRINT_FREEDOM : 1, width, height, frame);
    return form->digit;
}

void kn_pen_draw_letter(uint64_t seed, uint64_t index, uint32_t width, uint32_t height,
                        uint8_t *frame) {
    uint64_t key = kn_key(seed, KN_FOR_PEN, index);
    const uint8_t *form = kn_letter_forms[kn_draw_below(key, DRAW_FORM, kn_letter_form_count)];
    draw_form(key, form, 1, width, height, frame);
}

void kn_pen_draw_form(uint64_t seed, uint64_t index, const uint8_t *form, uint32_t width,
                      uint32_t height, uint8_t *frame) {
    draw_form(kn_key(seed, KN_FOR_PEN, index), form, 1, width, height, frame);
}
