#include "producers/numbers/view.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "producers/numbers/cuts.h"

kn_turn kn_quarter_turn(uint32_t quarters) {
    static const kn_turn turns[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};
    return turns[quarters % 4];
}

kn_turn kn_levelling_turn(float slope) {
    float length = sqrtf(1 + slope * slope);
    return (kn_turn){1 / length, -slope / length};
}

uint8_t kn_quarters_of(kn_turn turn) {
    if (fabsf(turn.sine) > 0.8F)
        return turn.sine > 0 ? 1 : 3;
    return turn.cosine > 0 ? 0 : 2;
}

kn_status kn_view_open(kn_picture_view *view, const kn_grey *picture, kn_error *error) {
    view->original = view->upright = *picture;
    view->factor = kn_shrink_factor(picture, KN_WORKING_PIXELS);
    if (view->factor > 1) {
        KN_TRY(kn_plane_shrink(picture, view->factor, &view->shrunk, error));
        view->upright = kn_plane_view(&view->shrunk);
    }
    return kn_view_turn(view, kn_quarter_turn(0), error);
}

void kn_view_free(kn_picture_view *view) {
    free(view->shrunk.pixels);
    free(view->turned.pixels);
}

typedef struct point {
    float x, y;
} point;

static point in_upright(const kn_picture_view *view, float x, float y) {
    kn_turn turn = view->turn;
    x -= (float)view->grey.width / 2;
    y -= (float)view->grey.height / 2;
    return (point){x * turn.cosine + y * turn.sine + (float)view->upright.width / 2,
                   y * turn.cosine - x * turn.sine + (float)view->upright.height / 2};
}

static void fill_row(const kn_picture_view *view, int32_t y, uint8_t *row) {
    const kn_grey *from = &view->upright;
    kn_turn turn = view->turn;
    if (turn.cosine != 0 && turn.sine != 0) {
        for (uint32_t x = 0; x < view->grey.width; x++) {
            point at = in_upright(view, (float)x + 0.5F, (float)y + 0.5F);
            row[x] = kn_grey_at(from, at.x, at.y);
        }
        return;
    }
    point start = in_upright(view, 0.5F, (float)y + 0.5F);
    const uint8_t *first = from->pixels + (size_t)start.y * from->stride + (size_t)start.x;
    ptrdiff_t step = (ptrdiff_t)turn.cosine - (ptrdiff_t)turn.sine * (ptrdiff_t)from->stride;
    for (ptrdiff_t x = 0, width = view->grey.width; x < width; x++)
        row[x] = first[x * step];
}

kn_status kn_view_turn(kn_picture_view *view, kn_turn turn, kn_error *error) {
    float width = (float)view->upright.width, height = (float)view->upright.height;
    view->turn = turn;
    view->grey = view->upright;
    if (turn.cosine == 1)
        return KN_OK;
    float along = fabsf(turn.cosine), aside = fabsf(turn.sine);
    KN_TRY(kn_plane_resize(&view->turned, (int32_t)(along * width + aside * height),
                           (int32_t)(aside * width + along * height), error));
    view->grey = kn_plane_view(&view->turned);
    for (int32_t y = 0; y < view->turned.height; y++)
        fill_row(view, y, kn_plane_row(&view->turned, y));
    return KN_OK;
}

/* At least one pixel, within `size`. */
static void span(float centre, float half, uint32_t size, uint32_t *start, uint32_t *length) {
    int32_t first = kn_clamp((int32_t)lroundf(centre - half), 0, (int32_t)size - 1);
    *start = (uint32_t)first;
    *length =
        (uint32_t)(kn_clamp((int32_t)lroundf(centre + half), first + 1, (int32_t)size) - first);
}

kn_box kn_view_locate(const kn_picture_view *view, const kn_glyph_box *glyph) {
    kn_glyph_box own = kn_upright_box(glyph);
    point centre = in_upright(view, own.x, own.y);
    float factor = (float)view->factor, along = view->turn.cosine, aside = view->turn.sine;
    kn_box box = {0};
    span(centre.x * factor, hypotf(along * own.width, aside * own.height) * factor / 2,
         view->original.width, &box.x, &box.width);
    span(centre.y * factor, hypotf(aside * own.width, along * own.height) * factor / 2,
         view->original.height, &box.y, &box.height);
    return box;
}
