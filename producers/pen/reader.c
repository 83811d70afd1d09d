/* `pen` as an endless part of a source. */
#include <stdlib.h>

#include "base/error.h"
#include "producers/pen/pen.h"
#include "producers/pen/strokes.h"
#include "producers/source/reader.h"

typedef struct pen_reader {
    kn_reader base;
    uint64_t seed, first;
    kn_workers *workers;
} pen_reader;

enum { DRAWN_AT_ONCE = 32 };

typedef struct drawing {
    const pen_reader *pen;
    uint64_t index;
    kn_room room;
} drawing;

static size_t draw_range(void *context, size_t first, size_t end) {
    const drawing *self = context;
    const pen_reader *pen = self->pen;
    uint32_t width = pen->base.width, height = pen->base.height;
    for (size_t i = first; i < end; i++) {
        uint32_t digit = kn_pen_draw(pen->seed, pen->first + self->index + i, width, height,
                                     self->room.frames + i * width * height);
        if (self->room.origins)
            self->room.origins[i].label = (int32_t)digit;
    }
    return end;
}

static kn_status draw_frames(kn_reader *reader, uint64_t index, kn_room room, size_t *count,
                             kn_error *error) {
    (void)error;
    const pen_reader *pen = (pen_reader *)reader;
    *count = kn_workers_spread(pen->workers, KN_WORK_DRAW, room.capacity, DRAWN_AT_ONCE, draw_range,
                               &(drawing){pen, index, room});
    return KN_OK;
}

static void close_pen(kn_reader *reader) {
    free(reader);
}

kn_status kn_pen_reader_open(const kn_context *context, uint64_t first, kn_reader **reader,
                             kn_error *error) {
    uint32_t width = context->width, height = context->height;
    KN_TRY(kn_reader_check_sides("pen", width, height, error));
    pen_reader *pen = malloc(sizeof *pen);
    if (!pen)
        return KN_FAIL_MEMORY(error, "pen");
    *pen = (pen_reader){.base = {.read = draw_frames,
                                 .close = close_pen,
                                 .name = "pen",
                                 .frames = KN_ENDLESS,
                                 .width = width,
                                 .height = height,
                                 .own_labels = KN_PEN_DIGITS,
                                 .access = KN_ACCESS_ANY,
                                 .kind = "drawn digits"},
                        .seed = context->settings->seed,
                        .first = first,
                        .workers = context->workers};
    *reader = &pen->base;
    return KN_OK;
}
