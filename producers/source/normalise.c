/* A reader that makes another's frames anew: cropped, scaled and centred. */
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/source/reader.h"

#define BUFFER_BYTES ((size_t)1 << 17)

typedef struct normaliser {
    kn_reader base;
    kn_reader *inner;
    kn_finder *finder;
    uint8_t frames[BUFFER_BYTES];
} normaliser;

static kn_status read_frames(kn_reader *reader, uint64_t index, kn_room room, size_t *count,
                             kn_error *error) {
    normaliser *self = (normaliser *)reader;
    kn_reader *inner = self->inner;
    size_t pixels = (size_t)inner->width * inner->height;
    kn_room theirs = {self->frames, room.origins, KN_MIN(room.capacity, BUFFER_BYTES / pixels)};
    kn_status status = inner->read(inner, index, theirs, count, error);
    reader->frames = inner->frames;
    for (size_t i = 0; status == KN_OK && i < *count; i++) {
        kn_grey digit = {self->frames + i * pixels, inner->width, inner->height, inner->width};
        status = kn_finder_normalise(self->finder, &digit,
                                     room.frames + i * reader->width * reader->height, error);
    }
    return status;
}

static void close_reader(kn_reader *reader) {
    normaliser *self = (normaliser *)reader;
    self->inner->close(self->inner);
    kn_finder_close(self->finder);
    free(self);
}

kn_status kn_reader_normalise(kn_reader **reader, uint32_t width, uint32_t height,
                              kn_error *error) {
    normaliser *self = malloc(sizeof *self);
    kn_status status = self ? kn_finder_open(width, height, &self->finder, error)
                            : KN_FAIL_MEMORY(error, "a reader");
    if (status != KN_OK) {
        free(self);
        return status;
    }
    self->inner = *reader;
    self->base = **reader;
    self->base.read = read_frames;
    self->base.close = close_reader;
    self->base.width = width;
    self->base.height = height;
    *reader = &self->base;
    return KN_OK;
}
