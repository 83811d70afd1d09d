/* Numbers and words, in print and by hand. */
#include <string.h>

#include "bench/detector/scenes.h"

writer choose_printer(canvas *on, float height) {
    dice *random = &on->random;
    writer by = {
        .font = any_font(&on->random, on->shapes, PRINTED), .height = height, .ink = full_ink};
    by.stretch = expf(around(random, 0.4F) - 0.04F);
    by.slant = chance(random, 0.1F) ? between(random, 0.1F, 0.3F) : around(random, 0.1F);
    float own = by.font[0].depth / DIGIT_HEIGHT;
    by.stroke = fmaxf(around(random, 0.035F), fminf(0.035F - own, 0.015F));
    by.stroke = fminf(by.stroke, 0.12F - own);
    by.gap = chance(random, 0.8F) ? between(random, 0.03F, 0.2F) : between(random, 0, 0.7F);
    return by;
}

writer choose_hand(canvas *on, float height) {
    dice *random = &on->random;
    writer by = {.is_hand = true, .height = height, .ink = full_ink};
    by.font = chance(random, 0.1F) ? any_font(&on->random, on->shapes, HANDWRITTEN) : NULL;
    by.is_bold = !by.font && chance(random, 0.12F);
    by.is_cursive = chance(random, 0.6F);
    by.stretch = expf(around(random, 0.5F));
    by.slant = 0.18F + around(random, 0.65F);
    by.stroke = scale_between(random, chance(random, 0.15F) ? 0.008F : 0.02F, 0.08F);
    by.gap =
        chance(random, 0.7F) ? between(random, -0.1F, 0.22F) : scale_between(random, 0.15F, 2.5F);
    by.unsteadiness = between(random, 0.3F, 1);
    return by;
}

/* --- Glyphs --- */

/* The placement's x is still to be set. */
typedef struct sized_glyph {
    placement at;
    float bolder, width, height;
} sized_glyph;

static sized_glyph size_glyph(canvas *on, const writer *by, const shape *glyph, bool in_font) {
    dice *random = &on->random;
    float own = in_font ? DIGIT_HEIGHT : fmaxf(glyph->bottom - glyph->top, 24);
    float shake = by->unsteadiness, down = by->height / own * expf(around(random, 0.36F * shake));
    /* A 1 often stands taller than its neighbours. */
    if (by->is_hand && !in_font && glyph->digit == 1)
        down *= 1 + between(random, 0, 0.3F * shake);
    float lower = in_font ? (glyph->top + glyph->bottom + DIGIT_HEIGHT) / 2 - BASELINE : 0;
    sized_glyph sized = {{.y = by->y + lower * down + around(random, 0.22F * shake) * by->height,
                          .across = down * by->stretch * expf(around(random, 0.25F * shake)),
                          .down = down,
                          .slant = by->slant + around(random, 0.25F * shake)}};
    bool is_outline = by->is_hand && glyph->depth > 0;
    sized.bolder =
        is_outline ? between(random, -0.25F, 0.15F) * glyph->depth : by->stroke * by->height / down;
    sized.width = (glyph->right - glyph->left + 2 * sized.bolder) * sized.at.across;
    sized.height = (glyph->bottom - glyph->top + 2 * sized.bolder) * down;
    return sized;
}

static paint ink_of(canvas *on, const writer *by) {
    paint ink = by->ink;
    ink.opacity *= 1 - between(&on->random, 0, 0.35F) * by->unsteadiness;
    return ink;
}

static float next_gap(canvas *on, const writer *by) {
    float shake = by->is_hand ? 0.16F + 0.4F * fmaxf(by->gap, 0) : 0.04F;
    return (by->gap + around(&on->random, shake)) * by->height;
}

static kn_glyph_box row_box(const writer *by, float x) {
    return (kn_glyph_box){x, by->y, 0.65F * by->stretch * by->height, by->height, by->slant};
}

static const shape *choose_digit(canvas *on, const writer *by, int digit) {
    const shapes *all = on->shapes;
    if (by->font)
        return &by->font[digit < 0 ? below(&on->random, 10) : (uint32_t)digit];
    bool is_penned = chance(&on->random, by->is_cursive ? 0.55F : 0.1F);
    const shape_set *set = by->is_bold ? &all->written_bold
                           : is_penned ? &all->penned
                                       : &all->written;
    for (;;) {
        const shape *glyph = any_of(&on->random, set);
        if (digit < 0 || glyph->digit == digit)
            return glyph;
    }
}

/* The stroke by which a quick hand goes on to the next digit. */
static void join_on(canvas *on, const writer *by, kn_glyph_box box, uint8_t digit) {
    dice *random = &on->random;
    float up = digit == 2 ? -0.4F : between(random, 0.25F, 0.48F);
    kn_point from = {box.x + 0.25F * box.width + box.slant * up * box.height,
                     box.y - up * box.height};
    kn_point to = {from.x + 0.25F * box.width + between(random, 0.15F, 0.5F) * box.height,
                   from.y + around(random, 0.2F) * box.height};
    paint_line(on, from, to, 0.8F * by->stroke * by->height, ink_of(on, by));
}

void write_digit(canvas *on, writer *by, int digit) {
    const shape *glyph = choose_digit(on, by, digit);
    sized_glyph sized = size_glyph(on, by, glyph, by->font);
    float room = by->is_hand ? sized.width : fmaxf(sized.width, 0.5F * by->stretch * by->height);
    sized.at.x = by->x + room / 2;
    paint_shape(on, sized.at, glyph, sized.bolder, no_slot, ink_of(on, by));
    kn_glyph_box box = {sized.at.x, sized.at.y, sized.width, sized.height, sized.at.slant};
    add_truth(on, box, KN_ZERO + glyph->digit);
    bool may_join = glyph->digit == 0 || glyph->digit == 2 || glyph->digit == 5;
    if (by->is_cursive && !by->is_bold && may_join && by->gap < 0.25F && chance(&on->random, 0.3F))
        join_on(on, by, box, glyph->digit);
    by->x += room + next_gap(on, by);
}

/* By hand, only the rest of the word tells these from digits. */
static bool has_twin(const writer *by, const shape *glyph) {
    static const char twins[] = "OISZJGBDoijlszgqby";
    for (const char *twin = twins; by->is_hand && by->font && *twin; twin++)
        if (glyph == &by->font[character_index(*twin)])
            return true;
    /* So are a slash and a bracket, which look like a 1. */
    return by->is_hand && glyph->right - glyph->left < 0.4F * (glyph->bottom - glyph->top);
}

static void write_letter(canvas *on, writer *by, const shape *glyph, bool in_font) {
    if (glyph->right <= glyph->left)
        return;
    sized_glyph sized = size_glyph(on, by, glyph, in_font);
    sized.at.x = by->x + sized.width / 2;
    paint_shape(on, sized.at, glyph, sized.bolder, no_slot, ink_of(on, by));
    add_truth(on, row_box(by, sized.at.x), KN_LETTER);
    if (has_twin(by, glyph))
        add_truth(on,
                  (kn_glyph_box){sized.at.x, sized.at.y, sized.width, sized.height, sized.at.slant,
                                 false},
                  UNCLEAR);
    by->x += sized.width + fminf(0.7F * next_gap(on, by), 0.25F * by->height);
}

/* --- Marks --- */

static float pen_radius(const writer *by) {
    float own = by->is_hand ? 0 : by->font[0].depth / DIGIT_HEIGHT;
    return (own + by->stroke) * by->height;
}

static void write_point(canvas *on, writer *by, bool is_comma) {
    dice *random = &on->random;
    float radius = fmaxf(pen_radius(by) * between(random, 1, 1.6F), 0.045F * by->height);
    float room = (between(random, 0, 0.14F) + fmaxf(-by->gap, 0)) * by->height;
    float x = by->x + room + radius;
    float lower = by->height * (0.5F + around(random, 0.2F * by->unsteadiness)) - radius;
    kn_point at = {x - by->slant * lower, by->y + lower};
    paint_blob(on, at, radius * between(random, 1, 1.3F), radius, by->ink);
    if (is_comma)
        paint_line(on, at,
                   (kn_point){at.x - between(random, 0.03F, 0.14F) * by->height,
                              at.y + between(random, 0.14F, 0.3F) * by->height},
                   0.65F * radius, by->ink);
    add_truth(on, row_box(by, x), KN_POINT);
    by->x = x + radius + room + fmaxf(by->gap, 0.03F) * by->height;
}

static void write_dash(canvas *on, writer *by, float length, float lower, uint32_t output) {
    float rise = around(&on->random, 0.25F * by->unsteadiness) * length;
    by->x += 0.05F * by->height;
    kn_point from = {by->x, by->y + lower * by->height}, to = {by->x + length, from.y + rise};
    if (by->is_hand)
        paint_line(on, from, to, pen_radius(by), by->ink);
    else
        paint_box(on, from.x, from.y - 0.8F * pen_radius(by), to.x, from.y + 0.8F * pen_radius(by),
                  by->ink);
    add_truth(on, row_box(by, by->x + length / 2), output);
    by->x += length + (fmaxf(by->gap, 0) + between(&on->random, 0.05F, 0.2F)) * by->height;
}

static void write_minus(canvas *on, writer *by) {
    float length = between(&on->random, 0.28F, 0.75F) * by->height;
    write_dash(on, by, length, 0.07F + around(&on->random, 0.14F), KN_MINUS);
}

static void write_sign(canvas *on, writer *by) {
    const shape *font = by->font ? by->font : any_font(&on->random, on->shapes, HANDWRITTEN);
    write_letter(on, by, &font[FIRST_SIGN + below(&on->random, CHARACTERS - FIRST_SIGN)], true);
}

/* --- Numbers, words and rows --- */

static void write_ending(canvas *on, writer *by) {
    dice *random = &on->random;
    if (chance(random, 0.2F))
        write_point(on, by, chance(random, 0.4F));
    if (by->is_hand && chance(random, 0.2F))
        write_dash(on, by, scale_between(random, 0.4F, 3) * by->height,
                   between(random, -0.1F, 0.45F), UNCLEAR);
    else if (chance(random, 0.08F))
        write_sign(on, by);
    else if (!by->is_hand && chance(random, 0.12F))
        write_word(on, by, 1 + below(random, 3));
}

void write_number(canvas *on, writer *by, uint32_t digits) {
    dice *random = &on->random;
    uint32_t point = chance(random, 0.5F) ? below(random, digits) : 0;
    uint32_t zeros = chance(random, 0.2F) ? 1 + below(random, digits) : digits;
    float height = by->height, y = by->y, fading = by->is_hand ? between(random, 0.75F, 1.02F) : 1;
    if (chance(random, by->is_hand ? 0.1F : 0.25F))
        write_minus(on, by);
    else if (chance(random, 0.06F))
        write_sign(on, by);
    for (uint32_t place = 0; place < digits; place++) {
        if (place && place == point)
            write_point(on, by, chance(random, 0.3F));
        else if (place && chance(random, 0.015F))
            (chance(random, 0.4F) ? write_minus : write_sign)(on, by);
        if (place >= zeros) {
            by->y += by->height * (1 - fading) * between(random, 0, 0.5F);
            by->height = fmaxf(by->height * fading, 0.5F * height);
        }
        write_digit(on, by, place >= zeros ? 0 : place == 0 && chance(random, 0.3F) ? 1 : -1);
    }
    by->height = height;
    by->y = y;
    write_ending(on, by);
}

void write_word(canvas *on, writer *by, uint32_t letters) {
    static const char often[] = "eeeeeetttaaaaoooiiiinnnsssrrrhhlllddcuummfpgwybvkxjqz";
    static const char no_twin[] = "ACEFHKMNPRUVWXYacdefhkmnprtuvwxy";
    dice *random = &on->random;
    const shape *own = by->font,
                *font = by->font = own ? own : any_font(&on->random, on->shapes, HANDWRITTEN);
    bool is_penned = !own && chance(random, 0.3F);
    uint32_t capitals = chance(random, 0.3F) ? letters : chance(random, 0.3F);
    for (uint32_t place = 0; place < letters; place++) {
        int letter = often[below(random, sizeof often - 1)] - 'a';
        int index = letter + (place < capitals ? FIRST_CAPITAL : FIRST_SMALL);
        if (letters == 1)
            index = character_index(no_twin[below(random, sizeof no_twin - 1)]);
        write_letter(on, by,
                     is_penned ? any_of(&on->random, &on->shapes->penned_letters) : &font[index],
                     !is_penned);
    }
    by->font = own;
}

void write_row(canvas *on, writer *by, float share_of_words) {
    dice *random = &on->random;
    while (by->x < RIGHT) {
        bool is_word = chance(random, share_of_words);
        if (is_word)
            write_word(on, by, 1 + below(random, 4) + below(random, 6));
        else
            write_number(on, by, 1 + below(random, 3) + below(random, 6));
        by->x +=
            by->height * (is_word ? between(random, 0.3F, 0.7F) : scale_between(random, 0.4F, 4));
    }
}

/* --- Wheels --- */

void write_wheel(canvas *on, const writer *by, float opening, float spacing, float turned) {
    uint32_t digit = below(&on->random, 10);
    bool is_between = fabsf(turned) > 0.3F;
    for (int step = -1; step <= 1; step++) {
        const shape *glyph = &by->font[(digit + 10 + (uint32_t)step) % 10];
        sized_glyph sized = size_glyph(on, by, glyph, true);
        float lower = ((float)step - turned) * spacing * by->height;
        sized.at.x = by->x - by->slant * lower;
        sized.at.y += lower;
        float half = opening * by->height / 2;
        slot within = {(-half - lower) / sized.at.down, (half - lower) / sized.at.down};
        paint_shape(on, sized.at, glyph, sized.bolder, within, by->ink);
        kn_glyph_box box = {sized.at.x, sized.at.y, sized.width, sized.height, by->slant};
        if (step == 0 && !is_between)
            add_truth(on, box, KN_ZERO + digit);
        else if (fabsf(lower) < half)
            add_truth(on, box, UNCLEAR);
    }
    /* Between two digits, a wheel still counts as the lower one. */
    if (is_between)
        add_truth(on, row_box(by, by->x), KN_ZERO + (digit + (turned < 0 ? 9 : 0)) % 10);
}
