/* Mechanical counters: a wheel for each digit, behind openings in a plate. */
#include "bench/detector/scenes.h"

/* The scale on the rim of a counter's fastest wheel. */
static void draw_ticks(canvas *on, const writer *by, float pitch, float opening) {
    dice *random = &on->random;
    float spacing = by->height * between(random, 0.12F, 0.3F), right = by->x + pitch / 2;
    float left = fmaxf(right - by->height * between(random, 0.1F, 0.3F),
                       by->x + 0.36F * by->stretch * by->height);
    float top = by->y - opening * by->height / 2 + between(random, 0, spacing);
    for (int tick = 0; (float)(tick + 1) * spacing < opening * by->height; tick++) {
        float y = top + (float)tick * spacing;
        paint_box(on, left, y - spacing / 5, right + 1, y + spacing / 5, full_ink);
    }
}

static void draw_counter(canvas *on, float y) {
    dice *random = &on->random;
    writer by = choose_printer(on, on->size);
    by.y = y;
    by.stretch = expf(around(random, 0.45F) - 0.15F);
    by.slant = around(random, 0.08F);
    float size = on->size,
          wide = by.stretch * size * (by.font[0].right - by.font[0].left) / DIGIT_HEIGHT;
    float pitch = wide + size * between(random, 0.2F, 0.9F),
          half = wide / 2 + between(random, 0.25F, 0.5F) * (pitch - wide);
    float opening = between(random, 1.15F, 2.1F), spacing = between(random, 1.12F, 1.7F);
    float shade = between(random, 0, 0.8F), rise = opening * size / 2;
    paint plate = {between(random, -0.6F, 1.9F), 1};
    paint_box(on, 2 * LEFT, y - rise - 0.4F * size, 2 * RIGHT, y + rise + 0.4F * size, plate);
    for (int wheel = 0; (float)(wheel + 1) * pitch < CANVAS_WIDTH; wheel++) {
        by.x = LEFT + ((float)wheel + 0.7F) * pitch;
        paint_box(on, by.x - half, y - rise, by.x + half, y + rise,
                  (paint){1 + around(random, 0.3F), 1});
        float turned = chance(random, 0.7F) ? around(random, 0.2F) : between(random, -0.5F, 0.5F);
        write_wheel(on, &by, opening, spacing, turned);
        if (chance(random, 0.15F))
            draw_ticks(on, &by, 2 * half, opening);
        for (int end = -1; end <= 1; end += 2)
            paint_blob(on, (kn_point){by.x, y + (float)end * rise}, half, 0.2F * size,
                       (paint){plate.tone, shade, 0.15F * size});
    }
    /* A streak of light along the wheels. */
    if (chance(random, 0.25F)) {
        float at = y + around(random, 0.6F) * size, radius = size * between(random, 0.02F, 0.1F);
        paint_box(on, 2 * LEFT, at - radius, 2 * RIGHT, at + radius,
                  (paint){between(random, -0.2F, 1.5F), between(random, 0.2F, 0.8F), radius});
    }
}

void draw_wheels(canvas *on) {
    dice *random = &on->random;
    float spacing = 3 * on->size, y = around(random, 0.5F) * on->size;
    for (int row = -2; row <= 2; row++)
        if (fabsf(y + (float)row * spacing) < BOTTOM)
            draw_counter(on, y + (float)row * spacing);
    if (chance(random, 0.4F))
        draw_clutter(on, below(random, 12), 0.35F);
    on->finest = 0.15F * on->size;
}
