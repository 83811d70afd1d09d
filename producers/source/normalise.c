/* A reader that makes another's frames anew: cropped, scaled and centred. */
#include <stdlib.h>

#include "base/arith.h"
#include "base/error.h"
#include "producers/arrays/reader.h"

#define BUFFER_BYTES ((size_t)1 << 19)

enum { NORMALISED_AT_ONCE = 16 };

typedef struct normaliser {
    kn_reader base;
    kn_reader *inner;
    kn_workers *workers;
    kn_finder *finder; /* for the first run of each read */
    uint8_t *normalised;
    uint8_t frames[BUFFER_BYTES];
} normaliser;

/* Only memory can fail it. */
static size_t normalise_range(void *context, size_t first, size_t end) {
    const normaliser *self = context;
    const kn_reader *inner = self->inner, *reader = &self->base;
    kn_finder *finder = self->finder;
    if (first > 0 && kn_finder_open(reader->width, reader->height, &finder, NULL) != KN_OK)
        return first;
    for (; first < end; first++) {
        kn_grey digit = {self->frames + first * inner->width * inner->height, inner->width,
                         inner->height, inner->width};
        uint8_t *frame = self->normalised + first * reader->width * reader->height;
        if (kn_finder_normalise(finder, &digit, frame, NULL) != KN_OK)
            break;
    }
    if (finder != self->finder)
        kn_finder_close(finder);
    return first;
}

static kn_status read_frames(kn_reader *reader, uint64_t index, kn_room room, size_t *count,
                             kn_error *error) {
    normaliser *self = (normaliser *)reader;
    kn_reader *inner = self->inner;
    size_t pixels = (size_t)inner->width * inner->height;
    kn_room theirs = {self->frames, room.origins, KN_MIN(room.capacity, BUFFER_BYTES / pixels)};
    kn_status status = inner->read(inner, index, theirs, count, error);
    reader->frames = inner->frames;
    KN_TRY(status);
    self->normalised = room.frames;
    size_t done = kn_workers_spread(self->workers, KN_WORK_CONVERT, *count, NORMALISED_AT_ONCE,
                                    normalise_range, self);
    return done == *count ? KN_OK : KN_FAIL_MEMORY(error, "a digit finder");
}

static void close_reader(kn_reader *reader) {
    normaliser *self = (normaliser *)reader;
    self->inner->close(self->inner);
    kn_finder_close(self->finder);
    free(self);
}

kn_status kn_reader_normalise(const kn_context *context, kn_reader **reader, kn_error *error) {
    uint32_t width = context->width, height = context->height;
    normaliser *self = malloc(sizeof *self);
    kn_status status = self ? kn_finder_open(width, height, &self->finder, error)
                            : KN_FAIL_MEMORY(error, "a reader");
    if (status != KN_OK) {
        free(self);
        return status;
    }
    self->inner = *reader;
    self->workers = context->workers;
    self->base = **reader;
    self->base.read = read_frames;
    self->base.close = close_reader;
    self->base.width = width;
    self->base.height = height;
    *reader = &self->base;
    return KN_OK;
}

static bool needs_normalising(const kn_context *context, const kn_reader *file) {
    uint32_t asked = context->settings->normalise;
    bool swaps = context->settings->transpose == KN_TRANSPOSE_YES;
    bool differs = (swaps ? file->height : file->width) != context->width ||
                   (swaps ? file->width : file->height) != context->height;
    bool is_unfit = kn_reader_check_sides("", file->width, file->height, NULL) != KN_OK;
    return is_unfit || asked == KN_NORMALISE_ALWAYS || (asked && differs);
}

kn_status kn_reader_fit(kn_context *context, kn_reader **reader, kn_error *error) {
    if ((*reader)->has_pictures)
        return kn_warn_of_unused_settings(context, *reader, error);
    bool is_normalised = needs_normalising(context, *reader);
    KN_TRY(kn_reader_convert(context, reader, is_normalised, error));
    if (!is_normalised)
        return KN_OK;
    const kn_reader *file = *reader;
    kn_notify(context, KN_NOTICE_CHOICE, "%s: its frames of %ux%u are normalised to %ux%u",
              file->name, file->width, file->height, context->width, context->height);
    return kn_reader_normalise(context, reader, error);
}
