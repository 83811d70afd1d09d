/* Scenes on paper: handwriting, print and tables. */
#include "bench/detector/scenes.h"

#define BEYOND 60.0F /* the layout's edges, so that a turned one fills the canvas */

static void rule_across(canvas *on, float y, float radius, paint with) {
    paint_box(on, LEFT - BEYOND, y - radius, RIGHT + BEYOND, y + radius, with);
}

static void rule_down(canvas *on, float x, float radius, paint with) {
    paint_box(on, x - radius, TOP - BEYOND, x + radius, BOTTOM + BEYOND, with);
}

static void draw_ruling(canvas *on, bool is_squared) {
    dice *random = &on->random;
    float spacing = fmaxf(on->size * scale_between(random, is_squared ? 0.25F : 0.6F, 2), 6);
    float radius = fmaxf(on->size * between(random, 0.005F, 0.03F), 0.2F);
    paint with = {0, scale_between(random, 0.1F, 0.6F)};
    float start = between(random, 0, spacing) - BEYOND;
    bool is_upright = chance(random, 0.2F);
    for (int line = 0; start + (float)line * spacing < CANVAS_WIDTH + BEYOND; line++) {
        if (is_squared || !is_upright)
            rule_across(on, TOP + start + (float)line * spacing, radius, with);
        if (is_squared || is_upright)
            rule_down(on, LEFT + start + (float)line * spacing, radius, with);
    }
}

/* The fine wavy lines of cheques and certificates. */
static void draw_guilloche(canvas *on) {
    dice *random = &on->random;
    float angle = chance(random, 0.4F) ? around(random, 0.3F) : between(random, 0, 3.14F);
    float period = fmaxf(on->size * scale_between(random, 0.08F, 0.4F), 2.6F);
    float sway = between(random, 0, 0.5F) * on->size, wave = on->size * between(random, 0.3F, 2);
    float depth = scale_between(random, 0.06F, 0.4F), cosine = cosf(angle), sine = sinf(angle);
    for (int y = 0; y < CANVAS_HEIGHT; y++)
        for (int x = 0; x < CANVAS_WIDTH; x++) {
            float along = (float)x * cosine + (float)y * sine;
            float aside = (float)y * cosine - (float)x * sine + sway * sinf(along / wave);
            float phase = aside / period + 1000;
            float off = fabsf(phase - (float)(int)phase - 0.5F) * period;
            on->tones[y * CANVAS_WIDTH + x] -= depth * KN_MAX(1 - off, 0);
        }
}

static void draw_sheet(canvas *on, float share_plain) {
    dice *random = &on->random;
    if (chance(random, share_plain))
        return;
    uint32_t kind = below(random, 10);
    if (kind < 4)
        draw_ruling(on, kind < 2);
    else if (kind < 6)
        add_mottle(on, between(random, 1, 5), between(random, 0.04F, 0.2F));
    for (uint32_t layer = kind < 6 ? 2 : kind % 2; layer < 2; layer++)
        draw_guilloche(on);
}

/* A form's line under a row, and perhaps the rest of its box. */
static void draw_field(canvas *on, const writer *by) {
    dice *random = &on->random;
    float radius = fmaxf(by->height * between(random, 0.01F, 0.04F), 0.3F);
    paint with = {0, between(random, 0.3F, 1)};
    rule_across(on, by->y + by->height * between(random, 0.3F, 0.8F), radius, with);
    if (chance(random, 0.4F))
        rule_across(on, by->y - by->height * between(random, 0.45F, 1), radius, with);
    if (chance(random, 0.4F))
        rule_down(on, by->x - by->height * between(random, 0.05F, 0.6F), radius, with);
}

void draw_handwriting(canvas *on) {
    dice *random = &on->random;
    draw_sheet(on, 0.3F);
    float y = TOP + on->size * between(random, 0.5F, 1.5F);
    while (y < BOTTOM) {
        writer by = choose_hand(on, on->size * expf(around(random, 0.2F)));
        by.x = LEFT + between(random, 0, 2) * on->size;
        by.y = y;
        if (chance(random, 0.3F))
            draw_field(on, &by);
        write_row(on, &by, chance(random, 0.15F) ? 0.7F : 0);
        y += on->size * between(random, 1.35F, 2.6F);
    }
    if (chance(random, 0.15F))
        draw_clutter(on, below(random, 10), 0.25F);
    on->finest = 0.12F * on->size;
}

void draw_print(canvas *on) {
    dice *random = &on->random;
    bool is_prose = chance(random, 0.45F);
    draw_sheet(on, 0.85F);
    writer by = choose_printer(on, on->size * (is_prose ? between(random, 0.6F, 1) : 1));
    by.y = TOP + between(random, 0, 1) * on->size;
    while (by.y < BOTTOM + on->size) {
        by.x = LEFT + between(random, -1, 2) * on->size;
        if (!is_prose && chance(random, 0.15F))
            draw_field(on, &by);
        write_row(on, &by, is_prose ? 0.93F : 0.4F);
        writer next = is_prose ? by : choose_printer(on, on->size * expf(around(random, 0.6F)));
        next.y =
            by.y + (by.height + next.height) / 2 * between(random, 1.35F, is_prose ? 1.9F : 2.4F);
        by = next;
    }
    on->finest = on->size * between(random, 0.1F, 0.2F);
}

/* Puzzles, and forms with a box for each digit. */
void draw_table(canvas *on) {
    dice *random = &on->random;
    writer by = chance(random, 0.3F) ? choose_hand(on, on->size) : choose_printer(on, on->size);
    float high = on->size * between(random, 1.3F, 2.8F);
    float wide = fmaxf(high * between(random, 0.7F, 1.15F), 1.1F * by.stretch * on->size);
    float left = LEFT - between(random, 0, wide), top = TOP - between(random, 0, high);
    float radius = fmaxf(on->size * between(random, 0.01F, 0.06F), 0.3F),
          bold = between(random, 1, 3);
    float filled = between(random, 0.2F, 0.9F), lettered = chance(random, 0.2F) ? 0.8F : 0;
    paint with = {0, between(random, 0.3F, 1)};
    for (int column = 0; left + (float)column * wide < RIGHT + wide; column++) {
        rule_down(on, left + (float)column * wide, column % 3 ? radius : bold * radius, with);
        rule_across(on, top + (float)column * high, column % 3 ? radius : bold * radius, with);
        for (int row = 0; top + (float)row * high < BOTTOM; row++) {
            by.x = left + ((float)column + 0.5F + around(random, 0.08F)) * wide -
                   0.32F * by.stretch * by.height;
            by.y = top + ((float)row + 0.5F + around(random, 0.08F)) * high;
            if (chance(random, filled * lettered))
                write_word(on, &by, 1);
            else if (chance(random, filled))
                write_digit(on, &by, -1);
        }
    }
    on->finest = on->size * (by.is_hand ? 0.14F : between(random, 0.15F, 0.3F));
}

static void draw_scribble(canvas *on, kn_point at, float size, paint with) {
    dice *random = &on->random;
    float heading = between(random, 0, 6.3F), bend = around(random, 0.3F);
    float radius = fmaxf(size * between(random, 0.01F, 0.06F), 0.3F);
    for (uint32_t steps = 4 + below(random, 30); steps > 0; steps--) {
        kn_point next = {at.x + 0.2F * size * cosf(heading), at.y + 0.2F * size * sinf(heading)};
        paint_line(on, at, next, radius, with);
        at = next;
        bend = 0.8F * bend + around(random, 0.5F);
        heading += bend;
    }
}

void draw_clutter(canvas *on, uint32_t things, float opacity) {
    dice *random = &on->random;
    for (; things > 0; things--) {
        kn_point at = {between(random, LEFT, RIGHT), between(random, TOP, BOTTOM)};
        float wide = on->size * scale_between(random, 0.05F, 3),
              high = on->size * scale_between(random, 0.05F, 3);
        paint with = {between(random, -0.3F, 1.8F), opacity * between(random, 0.3F, 1),
                      chance(random, 0.6F) ? 0 : between(random, 0, 0.15F) * on->size};
        uint32_t kind = below(random, 4);
        /* A lone upright stroke would be a 1. */
        if (high > 2.5F * wide && high < 14 * wide)
            high *= 4;
        if (kind == 0)
            paint_box(on, at.x - wide, at.y - high, at.x + wide, at.y + high, with);
        else if (kind == 1)
            paint_blob(on, at, wide, fminf(high, 2 * wide), with);
        else if (kind == 2)
            paint_line(on, at, (kn_point){at.x + around(random, 250), at.y + around(random, 150)},
                       scale_between(random, 0.2F, 2), with);
        else
            draw_scribble(on, at, on->size, with);
    }
}
