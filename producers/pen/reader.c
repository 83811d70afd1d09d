/* `pen` as an endless part of a source. */
#include <stdlib.h>

#include "base/error.h"
#include "producers/pen/pen.h"
#include "producers/pen/strokes.h"
#include "producers/source/reader.h"

typedef struct pen_reader {
    kn_reader base;
    uint64_t seed, first;
} pen_reader;

static kn_status draw_frames(kn_reader *reader, uint64_t index, kn_room room, size_t *count,
                             kn_error *error) {
    (void)error;
    const pen_reader *pen = (pen_reader *)reader;
    size_t pixels = (size_t)reader->width * reader->height;
    for (size_t i = 0; i < room.capacity; i++) {
        uint32_t digit = kn_pen_draw(pen->seed, pen->first + index + i, reader->width,
                                     reader->height, room.frames + i * pixels);
        if (room.origins)
            room.origins[i].label = (int32_t)digit;
    }
    *count = room.capacity;
    return KN_OK;
}

static void close_pen(kn_reader *reader) {
    free(reader);
}

kn_status kn_pen_reader_open(uint64_t seed, uint64_t first, uint32_t width, uint32_t height,
                             kn_reader **reader, kn_error *error) {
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
                        .seed = seed,
                        .first = first};
    *reader = &pen->base;
    return KN_OK;
}
