#include "bench/detector/scenes.h"

static bool is_digit(const truth *known) {
    return known->output >= KN_ZERO && known->output < KN_POINT;
}

static void draw_junk(canvas *on) {
    dice *random = &on->random;
    for (uint32_t layers = below(random, 3); layers > 0; layers--)
        add_mottle(on, scale_between(random, 2, 20), between(random, 0.1F, 0.6F));
    draw_clutter(on, 5 + below(random, 50), 1);
    on->finest = 0.15F * on->size;
}

static const struct {
    void (*draw)(canvas *on);
    uint32_t share;    /* of a hundred */
    float light, crop; /* the chances of light ink, and of a crop */
    bool may_be_turned;
} kinds[] = {{draw_handwriting, 36, 0.1F, 0.4F, true}, {draw_print, 13, 0.2F, 0.15F, true},
             {draw_table, 6, 0.1F, 0.05F, true},       {draw_display, 33, 0.2F, 0.45F, false},
             {draw_wheels, 9, 0.65F, 0.5F, false},     {draw_junk, 3, 0.5F, 0, false}};

/* On its side or upside down a glyph is nothing, unless it then looks like a digit. */
static void forget_turned(canvas *on, uint32_t quarters) {
    uint32_t kept = 0;
    for (truth *known = on->truths; known < on->truths + on->truth_count; known++) {
        uint32_t digit = known->output - KN_ZERO;
        bool has_twin = quarters == 2 ? digit != 3 && digit != 4 && digit != 7
                                      : digit == 0 || known->output == KN_MINUS;
        known->output = known->output == KN_LETTER ? KN_LETTER : UNCLEAR;
        known->box.slant = 0;
        if (has_twin)
            on->truths[kept++] = *known;
    }
    on->truth_count = kept;
}

/* To one digit, or to its row, with little margin or none. */
static void crop(canvas *on) {
    dice *random = &on->random;
    const truth *chosen = &on->truths[below(random, on->truth_count)];
    if (!is_digit(chosen))
        return;
    float size = chosen->box.height,
          reach = chance(random, 0.2F) ? 1 : size * between(random, 2, 9);
    float left = CANVAS_WIDTH, top = CANVAS_HEIGHT, right = 0, bottom = 0;
    for (const truth *known = on->truths; known < on->truths + on->truth_count; known++) {
        const kn_glyph_box *box = &known->box;
        float across = box->x - chosen->box.x, down = box->y - chosen->box.y;
        if (!is_digit(known) || fabsf(across) > reach ||
            fabsf(down - on->sine * across) > 0.5F * size)
            continue;
        float half = (box->width + 0.6F * fabsf(box->slant) * box->height) / 2;
        left = fminf(left, box->x - half);
        right = fmaxf(right, box->x + half);
        top = fminf(top, box->y - box->height / 2);
        bottom = fmaxf(bottom, box->y + box->height / 2);
    }
    float margin = chance(random, 0.2F) ? 0.03F * size : 0.45F * size;
    float aside = chance(random, 0.3F) ? 3 * margin : margin;
    int32_t x = kn_clamp((int32_t)(left - between(random, 0, aside)), 0, CANVAS_WIDTH - 8);
    int32_t y = kn_clamp((int32_t)(top - between(random, 0, margin)), 0, CANVAS_HEIGHT - 8);
    int32_t x_end = kn_clamp((int32_t)(right + 1 + between(random, 0, aside)), x + 8, CANVAS_WIDTH);
    int32_t y_end =
        kn_clamp((int32_t)(bottom + 1 + between(random, 0, margin)), y + 8, CANVAS_HEIGHT);
    on->picture = (kn_grey){on->pixels + (ptrdiff_t)y * CANVAS_WIDTH + x, (uint32_t)(x_end - x),
                            (uint32_t)(y_end - y), CANVAS_WIDTH};
    for (truth *known = on->truths; known < on->truths + on->truth_count; known++) {
        known->box.x -= (float)x;
        known->box.y -= (float)y;
    }
}

/* A digit that the border cuts a little is still that digit, and one that it cuts in half is none.
 */
static void judge_borders(canvas *on, bool is_light) {
    uint32_t kept = 0;
    for (truth *known = on->truths; known < on->truths + on->truth_count; known++) {
        kn_glyph_box *box = &known->box;
        float across = fminf(box->x, (float)on->picture.width - box->x) / box->width;
        float down = fminf(box->y, (float)on->picture.height - box->y) / box->height;
        box->is_light = is_light;
        if ((is_digit(known) && (across < 0.36F || down < 0.4F || box->height < 8)) ||
            (known->output == KN_POINT && (float)on->picture.height - box->y < 0.45F * box->height))
            known->output = UNCLEAR;
        if (across > 0 && down > 0.1F)
            on->truths[kept++] = *known;
    }
    on->truth_count = kept;
}

void draw_scene(canvas *on, uint64_t stream, uint64_t index) {
    dice *random = &on->random;
    *random = dice_for(stream, index);
    size_t kind = 0;
    for (uint32_t draw = below(random, 100); draw >= kinds[kind].share; kind++)
        draw -= kinds[kind].share;
    uint32_t quarters =
        kinds[kind].may_be_turned && chance(random, 0.07F) ? 1 + below(random, 3) : 0;
    float angle = around(random, chance(random, 0.75F) ? 0.1F : 0.3F) + (float)quarters * 1.5708F;
    on->cosine = cosf(angle);
    on->sine = sinf(angle);
    on->size = chance(random, 0.15F) ? between(random, 10, 16) : scale_between(random, 15, 42);
    on->truth_count = 0;
    on->picture = (kn_grey){on->pixels, CANVAS_WIDTH, CANVAS_HEIGHT, CANVAS_WIDTH};
    for (int at = 0; at < CANVAS_PIXELS; at++)
        on->tones[at] = 1;
    kinds[kind].draw(on);
    bool is_light = chance(random, kinds[kind].light);
    photograph(on, is_light);
    if (quarters)
        forget_turned(on, quarters);
    if (on->truth_count && chance(random, kinds[kind].crop))
        crop(on);
    judge_borders(on, is_light);
}
