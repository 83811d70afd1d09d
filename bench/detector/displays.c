/* Displays of seven segments, or of a matrix of dots. */
#include "bench/detector/scenes.h"

/* Bits 0 to 6: top, upper right, lower right, bottom, lower left, upper left, middle. Then the
 * other ways to show 6, 7 and 9. */
static const uint8_t segments_of[2][10] = {
    {0x3F, 0x06, 0x5B, 0x4F, 0x66, 0x6D, 0x7D, 0x07, 0x7F, 0x6F},
    {0x3F, 0x06, 0x5B, 0x4F, 0x66, 0x6D, 0x7C, 0x27, 0x7F, 0x67}};
enum { MIDDLE_SEGMENT = 0x40, ALL_SEGMENTS = 0x7F };

/* Seven rows of five dots. */
static const uint8_t dots_of[10][7] = {{14, 17, 19, 21, 25, 17, 14}, {4, 12, 4, 4, 4, 4, 14},
                                       {14, 17, 1, 2, 4, 8, 31},     {31, 2, 4, 2, 1, 17, 14},
                                       {2, 6, 10, 18, 31, 2, 2},     {31, 16, 30, 1, 1, 17, 14},
                                       {6, 8, 16, 30, 17, 17, 14},   {31, 1, 2, 4, 8, 8, 8},
                                       {14, 17, 17, 14, 17, 17, 14}, {14, 17, 17, 15, 1, 2, 12}};

/* Lengths are shares of a digit's height, before it is stretched. */
typedef struct display {
    float width, stroke, joint, pointed, gap;
    float stretch, slant;
    float thinning;          /* of the upright segments, or if negative of the level ones */
    float unevenness, ghost; /* of the segments' ink; the ink of those that are off */
    kn_point shadow;
    uint32_t other_forms; /* a bit for each digit */
    bool has_dots;
    const shape *font; /* or NULL */
} display;

static display choose_display(canvas *on) {
    dice *random = &on->random;
    display made = {.width = between(random, 0.36F, 0.62F),
                    .stroke = scale_between(random, 0.025F, 0.08F)};
    made.joint = between(random, -0.005F, 0.03F);
    made.pointed = chance(random, 0.7F) ? 1 : between(random, 0, 1);
    made.gap = scale_between(random, 0.09F, 0.45F);
    made.stretch = chance(random, 0.55F) ? expf(around(random, 0.3F)) : between(random, 1.2F, 2.9F);
    made.slant = made.stretch * (chance(random, 0.3F) ? 0 : between(random, 0.03F, 0.2F)) +
                 around(random, 0.12F);
    made.unevenness = chance(random, 0.5F) ? 0 : between(random, 0, 0.55F);
    made.thinning = chance(random, 0.4F) ? around(random, 0.6F) : 0;
    made.ghost = chance(random, 0.3F) ? between(random, 0.02F, 0.18F) : 0;
    if (chance(random, 0.2F))
        made.shadow = (kn_point){around(random, 0.1F), around(random, 0.1F)};
    made.other_forms = chance(random, 0.12F) * (1U << 6 | 1U << 9) | chance(random, 0.4F) << 7;
    made.has_dots = chance(random, 0.06F);
    if (!made.has_dots && chance(random, 0.08F))
        made.font = any_font(random, on->shapes, SEGMENTED);
    if (made.has_dots || made.font)
        made.width = made.has_dots ? 5.0F / 7 : 0.62F;
    made.stretch = fminf(made.stretch, 1.5F / made.width);
    return made;
}

static void paint_segments(canvas *on, const display *style, placement at, uint32_t lit,
                           paint with) {
    static const struct {
        float x, y;
    } places[7] = {{0, -1}, {1, -0.5F}, {1, 0.5F}, {0, 1}, {-1, 0.5F}, {-1, -0.5F}, {0, 0}};
    float across = style->width / 2 - style->stroke, down = 0.5F - style->stroke;
    for (uint32_t i = 0; i < 7; i++) {
        bool is_upright = places[i].x != 0;
        float half_length = (is_upright ? down / 2 : across) - style->joint;
        float stroke =
            style->stroke * (1 - fmaxf(is_upright ? style->thinning : -style->thinning, 0));
        paint ink = with;
        ink.opacity *= 1 - between(&on->random, 0, style->unevenness);
        if (lit >> i & 1)
            paint_bar(on, at,
                      (bar){places[i].x * across, places[i].y * down, half_length, stroke,
                            style->pointed, is_upright},
                      ink);
    }
}

static void paint_dots(canvas *on, const display *style, placement at, uint32_t digit) {
    float half = 0.5F / 7 - fmaxf(style->joint, 0) / 2;
    for (int row = 0; row < 7; row++)
        for (int column = 0; column < 5; column++)
            paint_bar(on, at, (bar){(float)(2 - column) / 7, (float)(row - 3) / 7, half, half},
                      (paint){0, dots_of[digit][row] >> column & 1 ? 1 : style->ghost});
}

static void show_segments(canvas *on, const display *style, placement at, uint32_t lit) {
    placement behind = at;
    behind.x += style->shadow.x * at.down;
    behind.y += style->shadow.y * at.down;
    if (style->ghost > 0)
        paint_segments(on, style, at, ALL_SEGMENTS & ~lit, (paint){0, style->ghost});
    if (style->shadow.x != 0)
        paint_segments(on, style, behind, lit, (paint){0, 0.3F, 0.02F * at.down});
    paint_segments(on, style, at, lit, full_ink);
}

static kn_glyph_box box_at(const display *style, placement at) {
    return (kn_glyph_box){at.x, at.y, style->width * at.across, at.down, at.slant};
}

static void show_digit(canvas *on, const display *style, placement at, uint32_t digit) {
    kn_glyph_box box = box_at(style, at);
    if (style->has_dots) {
        paint_dots(on, style, at, digit);
        box.width *= digit == 1 ? 0.6F : 1;
    } else if (style->font) {
        const shape *glyph = &style->font[digit];
        at.across /= DIGIT_HEIGHT;
        at.down /= DIGIT_HEIGHT;
        paint_shape(on, at, glyph, 0, no_slot, full_ink);
        box.width = (glyph->right - glyph->left) * at.across;
    } else {
        show_segments(on, style, at, segments_of[style->other_forms >> digit & 1][digit]);
        if (digit == 1) {
            box.x += (style->width / 2 - style->stroke) * at.across;
            box.width = 2 * style->stroke * at.across;
        }
    }
    add_truth(on, box, KN_ZERO + digit);
}

/* In the gap before the digit at `at`. */
static void show_point(canvas *on, const display *style, placement at, float gap) {
    dice *random = &on->random;
    float half = fmaxf(style->stroke * between(random, 0.8F, 1.4F), 0.035F);
    bar dot = {-(style->width + gap) / 2, 0.5F - half + between(random, -0.01F, 0.07F), half, half};
    paint_bar(on, at, dot, full_ink);
    if (chance(random, 0.15F))
        paint_bar(on, at, (bar){dot.x - half / 2, dot.y + 2 * half, 1.5F * half, half / 2, 0, true},
                  full_ink);
    at.x += dot.x * at.across;
    add_truth(on, box_at(style, at), KN_POINT);
}

/* Returns the right edge. */
static float show_reading(canvas *on, const display *style, placement at, float end) {
    dice *random = &on->random;
    float pitch = style->width + style->gap, wider = chance(random, 0.5F) ? 0 : 2 * style->stroke;
    uint32_t places = (uint32_t)fmaxf((end - at.x) / (pitch * at.across), 1);
    uint32_t first = chance(random, 0.5F) ? 0 : below(random, (places + 1) / 2);
    uint32_t point = chance(random, 0.7F) ? places - 1 - below(random, KN_MIN(places, 3)) : 0;
    bool has_small_end = chance(random, 0.25F), is_negative = first && chance(random, 0.5F);
    for (uint32_t place = 0; place < places; place++) {
        bool has_point = place == point && place > first;
        if (has_point && has_small_end) {
            float smaller = between(random, 0.42F, 0.8F), lower = (1 - smaller) * at.down / 2;
            at = (placement){at.x - at.slant * lower, at.y + lower, at.across * smaller,
                             at.down * smaller, at.slant};
        }
        at.x += (style->width / 2 + (has_point ? wider : 0)) * at.across;
        if (has_point)
            show_point(on, style, at, style->gap + wider);
        bool is_sign = is_negative && place + 1 == first;
        if (place >= first)
            show_digit(on, style, at, chance(random, 0.2F) ? below(random, 2) : below(random, 10));
        else
            show_segments(on, style, at, is_sign ? MIDDLE_SEGMENT : 0);
        if (place < first && (is_sign || style->ghost > 0))
            add_truth(on, box_at(style, at), is_sign ? KN_MINUS : UNCLEAR);
        at.x += (style->width / 2 + style->gap) * at.across;
    }
    return at.x;
}

static void write_label(canvas *on, float x, float y, float height, float stretch) {
    writer by = choose_printer(on, height);
    by.x = x;
    by.y = y;
    by.stretch *= stretch;
    write_word(on, &by, 2 + below(&on->random, 5));
}

/* The case around the glass, whose edge often runs close to the digits. */
static void draw_bezel(canvas *on, float left, float top, float right, float bottom) {
    dice *random = &on->random;
    for (uint32_t rings = 1 + below(random, 3); rings > 0; rings--) {
        paint with = {chance(random, 0.45F) ? between(random, -1.5F, 0.6F)
                                            : scale_between(random, 1.2F, 9),
                      1, chance(random, 0.6F) ? 0 : between(random, 0, 0.1F) * on->size};
        paint_box(on, 2 * LEFT, 3 * TOP, 2 * RIGHT, top, with);
        paint_box(on, 2 * LEFT, bottom, 2 * RIGHT, 3 * BOTTOM, with);
        paint_box(on, 2 * LEFT, 3 * TOP, left, 3 * BOTTOM, with);
        paint_box(on, right, 3 * TOP, 2 * RIGHT, 3 * BOTTOM, with);
        float rim = scale_between(random, 0.04F, 0.3F) * on->size;
        left -= rim * between(random, 0.5F, 3);
        right += rim * between(random, 0.5F, 3);
        top -= rim;
        bottom += rim;
    }
}

/* Windows and lamps, mirrored in the glass. */
static void draw_reflections(canvas *on, float y) {
    dice *random = &on->random;
    for (uint32_t count = 1 + below(random, 5); count > 0; count--) {
        kn_point at = {between(random, LEFT, RIGHT), y + around(random, 0.8F) * on->size};
        float wide = on->size * scale_between(random, 0.03F, 0.8F),
              high = on->size * scale_between(random, 0.03F, 0.8F);
        paint with = {12, scale_between(random, 0.02F, 0.25F),
                      on->size * between(random, 0, 0.06F)};
        paint_bar(on, (placement){at.x, at.y, 1, 1, around(random, 1)},
                  (bar){0, 0, wide, high, 0, false}, with);
    }
}

void draw_display(canvas *on) {
    dice *random = &on->random;
    display style = choose_display(on);
    float size = on->size, left = LEFT + between(random, 0.2F, 1.5F) * size;
    placement at = {left, around(random, 0.5F) * size, size * style.stretch, size, style.slant};
    float right = show_reading(on, &style, at, RIGHT - between(random, 0.3F, 2) * size);
    float above = at.y - size * (0.5F + scale_between(random, 0.05F, 0.9F));
    float under = at.y + size * (0.5F + scale_between(random, 0.05F, 0.9F));
    if (chance(random, 0.4F)) {
        write_label(on, right, at.y + around(random, 0.5F) * size,
                    size * between(random, 0.25F, 0.6F), style.stretch);
        right += 2 * size;
    }
    for (uint32_t labels = below(random, 4); labels > 0; labels--) {
        float height = size * between(random, 0.18F, 0.45F), away = 0.56F * size + 0.65F * height;
        write_label(on, between(random, LEFT, RIGHT), at.y + either_sign(random) * away, height,
                    style.stretch);
    }
    if (chance(random, 0.75F))
        draw_bezel(on, left - size * scale_between(random, 0.1F, 1), above,
                   right + size * between(random, 0, 0.6F), under);
    if (chance(random, 0.5F)) {
        float height = size * between(random, 0.4F, 0.9F);
        write_label(on, between(random, LEFT, 0), under + 0.35F * size + 0.7F * height, height, 1);
    }
    if (chance(random, 0.5F))
        draw_clutter(on, below(random, 10), 0.4F);
    if (chance(random, 0.25F))
        draw_reflections(on, at.y);
    on->finest = fminf(0.19F, 0.4F * (style.width - 2 * style.stroke) * style.stretch) * size;
}
